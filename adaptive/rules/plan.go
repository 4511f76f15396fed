package rules

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/internal/remote"
	"github.com/flyball-go/flyball/adaptive/internal/static"
)

// A plan is a config made ready for calls. It never changes: a reload makes
// another, whose rules share their state with the old one's.
type plan struct {
	rules      []*rule // in the config's order
	tree       node
	trusted    proxies
	setsDemand bool // some rule has a priority or a cost
}

// A rule is a [Rule] at work.
type rule struct {
	identity
	mode     adaptive.Mode
	methods  []string
	headers  []headerMatch
	priority *adaptive.Priority
	cost     float64
	identify func(context.Context, *adaptive.Request) static.Key // nil without a key
	position int                                                 // in the config
	rank     int                                                 // among the rules that a call meets

	origin time.Time
	record *record
	// retired has the shadow refusals of the adaptive limits that the rule had before. It may be nil.
	retired *adaptive.ByPriority
	// A rule with a limit has one of these.
	static   *static.Limit
	limiters *limiters
	// A fleet's limit is static and exact, or has a lease unless it is off.
	fleet *Fleet
	lease remote.Lease
}

// An identity is what must stay the same for a limit to keep its state.
type identity struct {
	name, kind string
	key        Key
	maxKeys    int
}

// newPlan takes a config that has been checked, and the state of the old plan's rules.
func newPlan(config *Config, options *Options, origin time.Time, old *plan) *plan {
	previous := make(map[string]*rule, len(old.rules))
	for _, r := range old.rules {
		previous[r.name] = r
	}
	p := &plan{trusted: slices.Clone(config.TrustedProxies)}
	for i := range config.Rules {
		spec := &config.Rules[i]
		r := newRule(spec, p.trusted, options)
		r.position, r.origin = i, origin
		if r.inherit(previous[r.name]) {
			delete(previous, r.name)
		}
		if spec.Limit != nil {
			spec.Limit.install(r, options)
		}
		p.add(r, spec.Paths)
	}
	p.rank()
	for _, r := range previous {
		if r.limiters != nil {
			r.limiters.retire()
		}
	}
	return p
}

func newRule(spec *Rule, trusted proxies, options *Options) *rule {
	r := &rule{identity: identity{name: spec.Name, kind: spec.kind(), key: spec.Key.canonical(), maxKeys: spec.MaxKeys}, mode: spec.Mode, cost: spec.Cost}
	r.headers = newHeaderMatches(spec.Headers)
	if spec.Fleet != nil {
		r.fleet = new(*spec.Fleet)
	}
	if spec.Priority != nil {
		r.priority = new(*spec.Priority)
	}
	if r.key != "" {
		r.identify = r.key.identifier(trusted, options)
	}
	for _, method := range spec.Methods {
		if r.methods = append(r.methods, method); strings.EqualFold(method, "GET") {
			r.methods = append(r.methods, "HEAD") // routers serve it with GET's handler
		}
	}
	return r
}

// inherit takes the counts of the old rule of this name, and reports whether it took its limit's state too.
func (r *rule) inherit(old *rule) bool {
	if old == nil {
		r.record = newRecord()
		return false
	}
	if r.record, r.retired = old.record, old.retired; r.identity != old.identity {
		if old.limiters != nil {
			r.retired = new(old.shadowRefusals(new(old.limiters.gate.Stats())))
		}
		return false
	}
	r.static, r.limiters = old.static, old.limiters
	return true
}

func (p *plan) add(r *rule, paths []string) {
	p.rules = append(p.rules, r)
	if r.mode == adaptive.Off {
		return
	}
	p.setsDemand = p.setsDemand || r.priority != nil || r.cost > 0
	if len(paths) == 0 {
		p.tree.add(pattern{subtree: true}, r)
	}
	for _, path := range paths {
		parsed, _ := parsePattern(path)
		p.tree.add(parsed, r)
	}
}

// rank puts static limits first, since their tokens can be given back, and a key's
// limiter before a shared one, so that the shared one never sees that key's flood.
// Within each, a fleet's limit comes last, so that calls refused here cost it nothing.
// Ties go by name, so calls under different plans still lock tables in one order.
func (p *plan) rank() {
	stage := func(r *rule) int {
		switch {
		case r.static != nil && r.static.IsExact():
			return 1
		case r.static != nil:
			return 0
		case r.key != "":
			return 2
		case r.lease == nil:
			return 3
		}
		return 4
	}
	for rank, r := range slices.SortedFunc(slices.Values(p.rules), func(a, b *rule) int {
		return cmp.Or(stage(a)-stage(b), strings.Compare(a.name, b.name))
	}) {
		r.rank = rank
	}
}

// matches takes a call whose path the rule matches.
func (r *rule) matches(request *adaptive.Request) bool {
	if len(r.methods) > 0 && !slices.ContainsFunc(r.methods, func(m string) bool { return strings.EqualFold(m, request.Method) }) {
		return false
	}
	for i := range r.headers {
		if !r.headers[i].matches(request) {
			return false
		}
	}
	return true
}

func (r *rule) enforces() bool { return r.mode == adaptive.Enforce }
