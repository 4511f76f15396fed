package static

import (
	"math"
	"time"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/internal/remote"
	"github.com/flyball-go/flyball/bucket"
)

// A Decision is the answer of all the static limits that a call meets. Start with At alone.
type Decision struct {
	At time.Duration
	// Quota is that of the refuser, or else of the limit with the fewest tokens left.
	Quota adaptive.Quota
	// The Refuser, if any, is the limit that will be short for longest. Otherwise
	// the Pacer, if any, is the leaky bucket that holds the call for longest.
	Refuser, Pacer *Limit
	Delay          time.Duration

	hash      uint64 // of the key at the refuser
	reason    adaptive.Reason
	abandoned bool // the call's context ended before Redis answered
}

// Examine locks the claim's key in a local limit, until [Limit.Commit]. A call examines
// all its limits before it commits any, so it takes tokens from all or none, and no
// other call is ever refused over tokens that this one does not keep.
func (l *Limit) Examine(c *Claim, d *Decision) {
	s := l.table.shard(c.hash)
	s.Lock()
	c.slot = s.find(c.hash)
	ledger := s.ledgers.at(c.slot)
	tokens, cost := ledger.Tokens(d.At), c.charge()
	if tokens >= l.terms.capacity {
		s.entries[c.slot].refused = false
	}
	if c.Short = cost > tokens; !c.Short {
		return
	}
	if cost <= l.terms.capacity { // a larger cost takes no spending, so it earns no place in the table
		s.entries[c.slot].refused = true
	}
	if delay := ledger.Delay(d.At, cost); !l.shadow && (d.Refuser == nil || delay > d.Delay) {
		d.refuse(l, c, delay)
		d.describe(l, ledger, tokens)
	}
}

// Commit takes the claim's tokens unless the call is refused, and unlocks its key.
func (l *Limit) Commit(c *Claim, d *Decision) {
	s := l.table.shard(c.hash)
	if d.Refuser == nil && !c.Short {
		l.spend(s, c, d)
	}
	s.Unlock()
}

func (l *Limit) spend(s *shard, c *Claim, d *Decision) {
	if c.slot == 0 {
		c.slot = s.insert(d.At, c.hash)
	}
	ledger := s.ledgers.at(c.slot)
	if l.terms.algorithm == LeakyBucket && !l.shadow {
		_, capacity := ledger.Limits()
		if delay := ledger.Delay(d.At, capacity); delay > d.Delay {
			d.Pacer, d.Delay = l, delay
		}
	}
	ledger.Spend(d.At, c.charge())
	if tokens := ledger.Tokens(d.At); !l.shadow && d.isNearest(tokens) {
		d.describe(l, ledger, tokens)
	}
}

func (d *Decision) refuse(l *Limit, c *Claim, delay time.Duration) {
	d.Refuser, d.hash, d.Delay, d.reason = l, c.hash, delay, l.Reason(c)
}

// isNearest reports whether a limit with so many tokens left is the nearest to being spent.
func (d *Decision) isNearest(tokens float64) bool {
	return d.Quota.Limit == 0 || tokens < d.Quota.Remaining
}

func (d *Decision) describe(l *Limit, ledger bucket.Algorithm, tokens float64) {
	next := min(math.Floor(max(tokens, 0))+1, l.terms.capacity)
	d.Quota = l.quota(tokens, ledger.Delay(d.At, next))
}

func (d *Decision) rejection() *adaptive.Rejection {
	rejection := &adaptive.Rejection{Reason: d.reason, Name: d.Refuser.name, Quota: d.Quota}
	if d.reason != adaptive.CostTooLarge {
		rejection.RetryAfter = min(d.Delay, remote.MaxPer)
	}
	return rejection
}
