package rules

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"slices"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/internal/static"
	"github.com/flyball-go/flyball/internal/yamlfile"
)

// Config is what a rules file holds.
type Config struct {
	// Rules all apply to the calls that they match. Where several set a priority
	// or a cost, the last one wins.
	Rules []Rule
	// TrustedProxies are the peers whose X-Forwarded-For is believed.
	TrustedProxies []netip.Prefix
}

// A Rule applies a limit, a priority or a cost to the calls that it matches.
type Rule struct {
	// Name is unique, and ties the rule to its state from one reload to the next.
	// It has up to 64 letters, digits, dots, dashes and underscores.
	Name string
	// Mode says whether the rule is carried out. The default is [adaptive.Enforce].
	Mode adaptive.Mode

	// Methods are HTTP's, and GET includes HEAD. With none, every call matches.
	Methods []string
	// Paths are patterns such as /login, /users/{id}/posts or /api/*. A gRPC
	// method's path is /package.Service/Method. With none, every call matches.
	Paths []string
	// Headers gives the values, in any letter case, of which each named header or gRPC
	// metadata must have one. "*" stands for any value, and "" for none.
	Headers map[string][]string

	// Priority, if set, replaces that of the call.
	Priority *adaptive.Priority
	// Cost, if set, is that of a call which has no estimate of its own.
	Cost float64

	// Limit may be nil in a rule that sets a priority or a cost.
	Limit Limit
	// Key gives each caller a limit of its own. With none, all share one.
	Key Key
	// MaxKeys bounds the keys that are remembered. The default is [DefaultMaxKeys]
	// for a static limit, and that of package keyed for an adaptive one.
	MaxKeys int
	// Fleet, if set, shares the limit with other processes.
	Fleet *Fleet

	line int // in the file that it came from
}

// Options are the parts of a [Set] that only code can give. They outlast reloads.
type Options struct {
	// Logger gets a sample of the decisions, each reload, and the changes of state
	// of adaptive limits. With none, nothing is logged.
	Logger *slog.Logger
	// Keys are the functions that rules name with [ByFunc]. They must be safe for
	// concurrent use. What they return may be logged.
	Keys map[string]func(context.Context, *adaptive.Request) string
	// Fleet is the node through which rules share their limits. The set does not close it.
	Fleet FleetNode
}

// DefaultMaxKeys keeps a static limit's table to 7.5 MB, or 35 MB for a sliding window.
const DefaultMaxKeys = static.DefaultMaxKeys

const (
	maxRules = 10_000
	// maxMatchBytes bounds all paths, methods and headers together, which YAML's aliases could multiply.
	maxMatchBytes = 1 << 20
)

func (c *Config) check(options *Options) error {
	for i, proxy := range c.TrustedProxies {
		if !proxy.IsValid() {
			return fmt.Errorf("trusted proxy %d is not a valid network", i+1)
		}
	}
	var size size
	named := make(map[string]bool)
	for i := range c.Rules {
		r := &c.Rules[i]
		if named[r.Name] {
			return r.blame(errors.New("an earlier rule has that name"))
		}
		named[r.Name] = true
		if err := size.add(r); err != nil {
			return r.blame(err)
		}
		err := r.check(options)
		if err == nil && r.Fleet != nil {
			err = r.Fleet.check(r, options)
		}
		if err != nil {
			return r.blame(err)
		}
	}
	return nil
}

// size is that of the rules so far.
type size struct{ rules, matchBytes int }

func (s *size) add(r *Rule) error {
	for _, text := range slices.Concat(r.Paths, r.Methods) {
		s.matchBytes += len(text)
	}
	for name, values := range r.Headers {
		for _, value := range values {
			s.matchBytes += len(name) + len(value)
		}
	}
	switch s.rules++; {
	case s.rules > maxRules:
		return fmt.Errorf("it is past the limit of %d rules", maxRules)
	case s.matchBytes > maxMatchBytes:
		return fmt.Errorf("the paths, methods and headers so far are above the limit of %d MiB", maxMatchBytes>>20)
	}
	return nil
}

func (r *Rule) blame(err error) error {
	if r.line > 0 {
		return fmt.Errorf("line %d: rule %.64q: %w", r.line, r.Name, err)
	}
	return fmt.Errorf("rule %.64q: %w", r.Name, err)
}

func (r *Rule) check(options *Options) error {
	if err := yamlfile.CheckAll(r.fields()); err != nil {
		return err
	}
	switch name, isFunc := r.Key.funcName(); {
	case r.Mode > adaptive.Off:
		return fmt.Errorf("mode is %d: it must be enforce, shadow or off", r.Mode)
	case isFunc && options.Keys[name] == nil:
		return fmt.Errorf("key is %.80q: the program has no function of that name in Options.Keys", r.Key)
	case r.Key == "" && r.MaxKeys > 0:
		return errors.New("max_keys needs a key")
	case r.Limit != nil:
		return r.Limit.check(max(r.Cost, 1))
	case r.Key != "":
		return errors.New("a key needs a limit")
	case r.Priority == nil && r.Cost == 0:
		return errors.New("it has no limit, priority or cost")
	}
	return nil
}

func (r *Rule) kind() string {
	if r.Limit == nil {
		return ""
	}
	return r.Limit.kind()
}

// fields ties the keys of a rule, but for its limit and its fleet, to their values and ranges.
func (r *Rule) fields() []yamlfile.Field {
	name := yamlfile.Text("name", &r.Name)
	name.Check = func() error { return yamlfile.CheckWord("name", r.Name) }
	return []yamlfile.Field{
		name,
		yamlfile.Named("mode", &r.Mode),
		yamlfile.Texts("method", &r.Methods, func(method string) error { return yamlfile.CheckWord("method", method) }),
		yamlfile.Texts("path", &r.Paths, func(pattern string) error {
			_, err := parsePattern(pattern)
			return err
		}),
		{Key: "header", Read: r.readHeaders, Check: r.checkHeaders},
		{Key: "priority", Set: func(text string) error {
			r.Priority = new(adaptive.Priority)
			return r.Priority.UnmarshalText([]byte(text))
		}},
		yamlfile.Number("cost", &r.Cost, 0, adaptive.MaxCost),
		{Key: "key", Set: r.Key.parse, Check: func() error { return r.Key.check() }},
		yamlfile.Count("max_keys", &r.MaxKeys, 0, static.MaxKeys),
	}
}
