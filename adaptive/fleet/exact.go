package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/internal/remote"
	"github.com/flyball-go/flyball/adaptive/internal/static"
	"github.com/flyball-go/flyball/adaptive/rules"
	"github.com/flyball-go/flyball/internal/yamlfile"
)

// ExactConfig describes a limit on each key that Redis counts. Give every node the same.
type ExactConfig struct {
	// Name ties the nodes together. It is spelled as a rule's is.
	Name string
	// Limit is a [rules.TokenBucket] or a [rules.SlidingWindow].
	Limit rules.Limit
	// Nodes is the number expected. Without Redis, each allows a key Limit divided by it,
	// and at least one call.
	Nodes int
	// Fallback can have calls refused instead.
	Fallback rules.Fallback
	// MaxKeys bounds the keys that the fallback remembers. The default is [rules.DefaultMaxKeys].
	MaxKeys int
}

// spec checks the config, and returns its limit's numbers.
func (c ExactConfig) spec() (static.Spec, error) {
	var spec static.Spec
	switch limit := c.Limit.(type) {
	case rules.TokenBucket:
		spec = static.Spec{Algorithm: static.TokenBucket, Limit: limit.Limit, Per: limit.Per, Burst: limit.Burst}
	case rules.SlidingWindow:
		spec = static.Spec{Algorithm: static.SlidingWindow, Limit: limit.Limit, Per: limit.Per}
	default:
		return spec, errors.New("the Limit must be a rules.TokenBucket or a rules.SlidingWindow")
	}
	c.Fallback = cmp.Or(c.Fallback, rules.Divide)
	return spec, cmp.Or(yamlfile.CheckWord("Name", c.Name), spec.Check(1), yamlfile.CheckAll([]yamlfile.Field{
		yamlfile.Count("Nodes", &c.Nodes, 1, remote.MaxNodes),
		yamlfile.Choice("Fallback", &c.Fallback, rules.Divide, rules.Refuse),
		yamlfile.Count("MaxKeys", &c.MaxKeys, 0, static.MaxKeys),
	}))
}

// exactKeyKind is hashed into each Redis key, so it is part of the stored layout.
const exactKeyKind = "route"

// An Exact limit asks Redis about each call. It is safe for concurrent use, and needs
// no closing. To guard a wrapper with one, write it as a rule, which says what the key is.
type Exact struct {
	limit  *static.Limit
	origin time.Time
	// payee stands for the limit in [adaptive.Demand.OnSettle], which only compares gates.
	payee struct{ adaptive.Gate }
}

// Exact returns a limit, whether or not Redis is up.
func (n *Node) Exact(config ExactConfig) (*Exact, error) {
	spec, err := config.spec()
	if err != nil {
		return nil, fmt.Errorf("fleet: %w", err)
	}
	if n == nil {
		return nil, errors.New("fleet: the node is nil")
	}
	origin := time.Now()
	return &Exact{origin: origin, limit: static.New(static.Config{
		Name: config.Name, Spec: spec, KeyKind: exactKeyKind, MaxKeys: config.MaxKeys, Origin: origin,
		Fleet: &static.Fleet{Store: n.store, Nodes: config.Nodes, Refuse: config.Fallback == rules.Refuse, Counts: new(remote.Counts)},
	}, nil)}, nil
}

// Take charges one call to a key, which may be any text, and returns where the key
// stands. The cost is that of ctx, and [adaptive.Settle] corrects it. A refusal is an
// [*adaptive.Rejection]. A failure of Redis is never an error, but leads to the fallback.
func (e *Exact) Take(ctx context.Context, key string) (adaptive.Quota, error) {
	return e.take(ctx, key, static.Retry{})
}

// Wait is [Exact.Take] for a caller who would rather wait for tokens than be refused.
func (e *Exact) Wait(ctx context.Context, key string) (adaptive.Quota, error) {
	return e.take(ctx, key, static.Retry{Wait: true})
}

func (e *Exact) take(ctx context.Context, key string, retry static.Retry) (adaptive.Quota, error) {
	demand := adaptive.DemandOf(ctx)
	cost, err := demand.Charge()
	defer retry.End()
	for err = cmp.Or(ctx.Err(), err); err == nil; {
		claim, decision := static.Claim{Cost: cost}, static.Decision{At: time.Since(e.origin)}
		e.limit.Identify(&claim, static.Key{Text: key})
		if e.limit.TakeExactly(ctx, &claim, &decision); decision.Refuser == nil {
			if demand.Settles() {
				e.awaitSettling(demand, claim, decision.At)
			}
			return decision.Quota, nil
		}
		err = retry.After(ctx, &decision)
	}
	if rejection, ok := errors.AsType[*adaptive.Rejection](err); ok {
		return rejection.Quota, err
	}
	return adaptive.Quota{}, err
}

func (e *Exact) awaitSettling(demand adaptive.Demand, claim static.Claim, taken time.Duration) {
	demand.OnSettle(&e.payee, func(cost float64) { e.limit.Settle(&claim, time.Since(e.origin), taken, cost) })
}

// FleetStats returns a snapshot.
func (e *Exact) FleetStats() rules.FleetStats { return rules.FleetStats(e.limit.FleetStats()) }
