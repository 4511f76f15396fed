// Package static counts a fixed limit for each of many keys, in this process or exactly
// in Redis. Package rules layers such limits, and package fleet offers one alone.
package static

import (
	"cmp"
	"math"
	"net/netip"
	"time"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/internal/remote"
)

// Config has been checked.
type Config struct {
	Name string
	Spec Spec
	// KeyKind says what the keys are, as in "client". With none, all calls share one.
	KeyKind string
	MaxKeys int
	// Shadow has the limit count, and refuse or delay nothing.
	Shadow bool
	// Origin is the instant from which the times that are passed in count.
	Origin time.Time
	// Fleet is set for an exact limit.
	Fleet *Fleet
}

// A Limit never changes. New numbers make another, which takes over its table.
type Limit struct {
	name, keyKind string
	terms         terms
	shadow        bool
	table         *table // of an exact limit, its fallback's
	exact         *exact // nil for a local limit
}

// New returns a limit. What was spent still counts if there is a previous one, which
// must have the same algorithm, keys and origin.
func New(config Config, previous *Limit) *Limit {
	l := &Limit{name: config.Name, keyKind: config.KeyKind, terms: config.Spec.terms(), shadow: config.Shadow}
	local, now := l.terms, time.Since(config.Origin)
	if config.Fleet != nil {
		local = local.divided(config.Fleet.Nodes)
	}
	switch {
	case previous != nil:
		l.table = previous.table
		l.table.retune(now, local)
	case config.KeyKind == "":
		l.table = newTable(now, 1, local)
	default:
		l.table = newTable(now, cmp.Or(config.MaxKeys, DefaultMaxKeys), local)
	}
	if config.Fleet != nil {
		l.exact = newExact(l, local, config.Fleet)
	}
	return l
}

// Keys returns the number of keys remembered, and of those in use that were forgotten to make room.
func (l *Limit) Keys() (remembered int, evictions uint64) {
	l.table.each(func(s *shard) {
		remembered += s.keys()
		evictions += s.evictions
	})
	return remembered, evictions
}

// A Key tells one caller from another: by some text, or else by an address.
type Key struct {
	Text    string
	Address netip.Addr
}

// A Claim is one call's part in one limit.
type Claim struct {
	// Cost is zero for one token.
	Cost float64
	// Short is set where the limit had no room, and took nothing.
	Short bool

	unreachable bool   // it is short because Redis gave no answer
	slot        int32  // in the table, while its lock is held
	hash        uint64 // of the key
	debit       *debit // nil unless Redis counts the claim
}

func (c *Claim) charge() float64 { return cmp.Or(c.Cost, 1) }

// Identify gives a new claim its key.
func (l *Limit) Identify(c *Claim, key Key) {
	if l.keyKind != "" {
		c.hash = l.table.hash(key)
	}
	if l.exact != nil {
		c.debit = &debit{key: l.digest(key)}
	}
}

// Reason says why a claim is short.
func (l *Limit) Reason(c *Claim) adaptive.Reason {
	switch {
	case c.charge() > l.terms.capacity:
		return adaptive.CostTooLarge
	case c.unreachable:
		return adaptive.BreakerOpen
	}
	return adaptive.QuotaSpent
}

func (l *Limit) quota(tokens float64, reset time.Duration) adaptive.Quota {
	// A delay's spare nanosecond would round a header up by a whole second.
	reset = min(reset, remote.MaxPer).Truncate(time.Microsecond)
	return adaptive.Quota{Name: l.name, Limit: l.terms.limit, Window: l.terms.per, Remaining: math.Floor(max(tokens, 0)), Reset: reset}
}

// Settle corrects what a claim took to the call's true cost, which is zero if it was never made.
func (l *Limit) Settle(c *Claim, now, taken time.Duration, cost float64) {
	switch extra := cost - c.charge(); {
	case c.Short || extra == 0:
	case c.debit != nil:
		l.settleExactly(c, now, extra)
	default:
		l.table.settle(c.hash, now, taken, extra)
	}
}
