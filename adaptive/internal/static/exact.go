package static

import (
	"context"
	"crypto/sha256"
	"time"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/internal/remote"
	"github.com/flyball-go/flyball/signals"
)

// unreachableDelay is the retry delay of a call that was refused for want of Redis.
const unreachableDelay = time.Second

// Fleet makes a token bucket or a sliding window exact: Redis counts it for many nodes.
type Fleet struct {
	Store remote.Store
	// Without Redis, each node takes the limit divided by Nodes, unless it must Refuse.
	Nodes  int
	Refuse bool
	// Counts may outlast the limit.
	Counts *remote.Counts
}

type exact struct {
	Fleet
	ledger   remote.Ledger
	fallback Limit // this node's part, counted locally
}

func newExact(l *Limit, local terms, fleet *Fleet) *exact {
	e := &exact{Fleet: *fleet, fallback: *l}
	e.fallback.terms = local
	e.ledger = fleet.Store.Ledger(remote.Terms{
		Name: l.name, Limit: l.terms.limit, Per: l.terms.per, Capacity: l.terms.capacity,
		Nodes: fleet.Nodes, Sliding: l.terms.algorithm == SlidingWindow,
	}, fleet.Counts)
	return e
}

// A debit is a claim's place in Redis.
type debit struct {
	key remote.Key
	at  time.Duration // of the take, on Redis's clock
}

// digest is the same on every node, and gives away no key that is a credential.
func (l *Limit) digest(key Key) remote.Key {
	text := append(append(append(make([]byte, 0, 256), l.name...), ' '), l.keyKind...)
	if key.Address.IsValid() {
		return sha256.Sum256(key.Address.AppendTo(append(text, '@')))
	}
	return sha256.Sum256(append(append(text, '='), key.Text...))
}

// IsExact reports whether the limit is asked with [Limit.TakeExactly].
func (l *Limit) IsExact() bool { return l.exact != nil }

// TakeExactly asks Redis, or the fallback, about a call that no limit has refused so far.
func (l *Limit) TakeExactly(ctx context.Context, c *Claim, d *Decision) {
	answer, ok := l.exact.ledger.Take(ctx, &c.debit.key, c.charge())
	switch {
	case ok:
		c.Short, c.debit.at = !answer.Taken, answer.At
	case ctx.Err() != nil:
		c.Short, d.Refuser, d.abandoned = true, l, true
		return
	default:
		l.fallBack(c, d)
		return
	}
	if l.shadow {
		return
	}
	if c.Short {
		d.refuse(l, c, answer.Delay)
	}
	if c.Short || d.isNearest(answer.Tokens) {
		d.Quota = l.quota(answer.Tokens, answer.Reset)
	}
}

// fallBack decides a claim without Redis.
func (l *Limit) fallBack(c *Claim, d *Decision) {
	l.exact.Counts.Fallbacks.Add(1)
	c.debit = nil
	cost := c.charge()
	if l.exact.Refuse || cost > l.terms.capacity {
		c.Short, c.unreachable = true, true
		if !l.shadow {
			d.refuse(l, c, unreachableDelay)
			d.Quota = adaptive.Quota{}
		}
		return
	}
	// A call that the whole limit could cover borrows what this node's part lacks.
	fallback := &l.exact.fallback
	c.Cost = min(cost, fallback.terms.capacity)
	fallback.Examine(c, d)
	fallback.Commit(c, d)
	fallback.Settle(c, d.At, d.At, cost)
	c.Cost = cost
	if d.Refuser != nil {
		d.Refuser = l
	}
}

// settleExactly leaves a debt that Redis did not hear of with the fallback.
func (l *Limit) settleExactly(c *Claim, now time.Duration, extra float64) {
	if !l.exact.ledger.Settle(context.Background(), &c.debit.key, c.debit.at, extra) && extra > 0 {
		l.table.settle(c.hash, now, now, extra)
	}
}

// FleetStats is a snapshot of an exact limit.
func (l *Limit) FleetStats() remote.Stats {
	e := l.exact
	stats := remote.Stats{
		Name: l.name, Exact: true, Degraded: e.ledger.Degraded(), Limit: signals.QPS(l.terms.rate()), ExpectedNodes: e.Nodes,
		RedisCalls: e.Counts.Sent.Load(), RedisErrors: e.Counts.Failed.Load(), Fallbacks: e.Counts.Fallbacks.Load(),
	}
	if stats.Degraded && !e.Refuse {
		stats.Share = signals.QPS(e.fallback.terms.rate())
	}
	return stats
}
