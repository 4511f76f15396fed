package rules

import (
	"cmp"
	"time"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/internal/static"
	"github.com/flyball-go/flyball/internal/configkeys"
	"github.com/flyball-go/flyball/internal/yamlfile"
)

// A Limit is an [Adaptive] one, or a static one: a [TokenBucket], [LeakyBucket],
// [FixedWindow] or [SlidingWindow].
type Limit interface {
	// kind is the limit's key in a file.
	kind() string
	// check also says whether the limit could ever cover a call of that cost.
	check(cost float64) error
	// install cannot fail after check. The rule has the state that it inherits, if any.
	install(r *rule, options *Options)
}

// A fileLimit is a limit that is being read.
type fileLimit interface {
	Limit
	fields() (all []yamlfile.Field, required []string)
}

// fileLimits returns an empty limit of each kind.
func fileLimits() []fileLimit {
	return []fileLimit{new(Adaptive), new(TokenBucket), new(LeakyBucket), new(FixedWindow), new(SlidingWindow)}
}

// Adaptive gives the rule, or each of its keys, an [adaptive.Limiter]. The name is
// the rule's, and the mode is the more lenient of this one and the rule's.
type Adaptive adaptive.Config

// A TokenBucket refills at Limit tokens in each Per, and holds up to Burst, which
// is Limit by default.
type TokenBucket struct {
	Limit float64
	Per   time.Duration
	Burst float64
}

// A LeakyBucket holds calls back so that they go evenly, at Limit tokens in each
// Per. It refuses those that arrive beyond a Burst, which is a second's worth by default.
type LeakyBucket TokenBucket

// A FixedWindow allows Limit tokens in each Per. Twice that can pass around the
// edge between two windows.
type FixedWindow struct {
	Limit float64
	Per   time.Duration
}

// A SlidingWindow allows at most Limit tokens in any span as long as Per.
type SlidingWindow FixedWindow

func (Adaptive) kind() string      { return "adaptive" }
func (TokenBucket) kind() string   { return "token_bucket" }
func (LeakyBucket) kind() string   { return "leaky_bucket" }
func (FixedWindow) kind() string   { return "fixed_window" }
func (SlidingWindow) kind() string { return "sliding_window" }

// A config file's version is allowed, so that a whole one can be pasted in.
func (l *Adaptive) fields() ([]yamlfile.Field, []string) {
	return append(configkeys.Fields((*adaptive.Config)(l)), yamlfile.Version(1)), nil
}

func (l *TokenBucket) fields() ([]yamlfile.Field, []string) {
	return static.BucketFields(&l.Limit, &l.Per, &l.Burst), []string{"limit", "per"}
}

func (l *FixedWindow) fields() ([]yamlfile.Field, []string) {
	return static.RateFields(&l.Limit, &l.Per), []string{"limit", "per"}
}

func (l *LeakyBucket) fields() ([]yamlfile.Field, []string)   { return (*TokenBucket)(l).fields() }
func (l *SlidingWindow) fields() ([]yamlfile.Field, []string) { return (*FixedWindow)(l).fields() }

func (l TokenBucket) spec() static.Spec {
	return static.Spec{Algorithm: static.TokenBucket, Limit: l.Limit, Per: l.Per, Burst: l.Burst}
}

func (l LeakyBucket) spec() static.Spec {
	return static.Spec{Algorithm: static.LeakyBucket, Limit: l.Limit, Per: l.Per, Burst: l.Burst}
}

func (l FixedWindow) spec() static.Spec {
	return static.Spec{Algorithm: static.FixedWindow, Limit: l.Limit, Per: l.Per}
}

func (l SlidingWindow) spec() static.Spec {
	return static.Spec{Algorithm: static.SlidingWindow, Limit: l.Limit, Per: l.Per}
}

func (l Adaptive) check(float64) error           { return configkeys.Validate((*adaptive.Config)(&l)) }
func (l TokenBucket) check(cost float64) error   { return l.spec().Check(cost) }
func (l LeakyBucket) check(cost float64) error   { return l.spec().Check(cost) }
func (l FixedWindow) check(cost float64) error   { return l.spec().Check(cost) }
func (l SlidingWindow) check(cost float64) error { return l.spec().Check(cost) }

func (l Adaptive) install(r *rule, options *Options) {
	config := adaptive.Config(l)
	r.mode = max(r.mode, config.Mode)
	config.Name, config.Mode, config.Logger = r.name, r.mode, cmp.Or(config.Logger, options.Logger)
	if r.limiters == nil {
		r.limiters = newLimiters(config, r.key != "", r.maxKeys)
	} else {
		r.limiters.reconfigure(config)
	}
	r.limiters.followFleet(r, options.Fleet)
}

func (l TokenBucket) install(r *rule, options *Options)   { r.installStatic(l.spec(), options) }
func (l LeakyBucket) install(r *rule, options *Options)   { r.installStatic(l.spec(), options) }
func (l FixedWindow) install(r *rule, options *Options)   { r.installStatic(l.spec(), options) }
func (l SlidingWindow) install(r *rule, options *Options) { r.installStatic(l.spec(), options) }

func (r *rule) installStatic(spec static.Spec, options *Options) {
	config := static.Config{Name: r.name, Spec: spec, KeyKind: string(r.key), MaxKeys: r.maxKeys, Shadow: !r.enforces(), Origin: r.origin}
	if r.fleet != nil {
		config.Fleet = &static.Fleet{Store: options.Fleet.Store(), Nodes: r.fleet.Nodes, Refuse: r.fleet.Fallback == Refuse, Counts: &r.record.exact}
	}
	r.static = static.New(config, r.static)
}
