package rules

import (
	"sync/atomic"
	"time"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/internal/remote"
	"github.com/flyball-go/flyball/signals"
)

// Stats is a snapshot of a set.
type Stats struct {
	// Rules are in the config's order.
	Rules   []RuleStats
	Reloads Reloads
}

// RuleStats is a snapshot of one rule. Its counts last for as long as a rule has that name.
type RuleStats struct {
	Name string
	// Kind is the limit's key in a file, such as "token_bucket", or empty if there is no limit.
	Kind string
	Mode adaptive.Mode
	// ByPriority counts the calls that the rule matched and the set admitted, and
	// those that ended at this rule. A refused call counts at one rule only.
	ByPriority adaptive.ByPriority
	// Keys is the number remembered. Evictions counts those forgotten to make room,
	// but for a static limit's that had spent nothing.
	Keys      int
	Evictions uint64
	// Adaptive is an adaptive limit's own stats, summed over its keys, or nil.
	Adaptive *adaptive.Stats
	// Fleet is set for a limit that many nodes share, but for a lease whose rule is off.
	Fleet *FleetStats
}

// FleetStats is one node's view of a limit that many share through Redis.
type FleetStats struct {
	// Name is the limit's, and the same on every node.
	Name string
	// Exact is set where Redis decides each call, and not where a node leases a share.
	Exact bool
	// Degraded is set while this node cannot use Redis for the limit.
	Degraded bool
	// Limit is the whole fleet's rate, in units of cost, for each key if there are keys.
	Limit signals.QPS
	// Share is the rate that this node may admit by itself: its lease, or its fallback.
	// For an exact limit it is zero unless the node is falling back.
	Share signals.QPS
	// Nodes is the number that held a lease at the last sync. It is zero before the
	// first, and for an exact limit.
	Nodes int
	// ExpectedNodes is the number by which the limit is divided without Redis.
	ExpectedNodes int
	// RedisCalls counts the scripts that this node sent, or tried to send.
	RedisCalls uint64
	// RedisErrors counts those of them that failed or were not answered in time.
	RedisErrors uint64
	// Fallbacks counts the calls that were decided locally because Redis could not decide them.
	Fallbacks uint64
}

// Reloads says what became of the attempts to replace a set's first rules.
type Reloads struct {
	Succeeded, Failed uint64
	// Err is that of the latest attempt, so it is nil unless the rules are stale.
	Err error
	// Loaded is when the rules in force were applied.
	Loaded time.Time
}

// Stats returns a snapshot. It takes each limit's locks briefly, one at a time.
func (s *Set) Stats() Stats {
	rules := s.plan.Load().rules
	stats := Stats{Rules: make([]RuleStats, len(rules)), Reloads: *s.reloads.Load()}
	for i, r := range rules {
		r.snapshot(&stats.Rules[i])
	}
	return stats
}

func (r *rule) snapshot(stats *RuleStats) {
	stats.Name, stats.Kind, stats.Mode = r.name, r.kind, r.mode
	switch {
	case r.limiters != nil:
		stats.Adaptive = new(r.limiters.gate.Stats())
		if group := r.limiters.group; group != nil {
			stats.Keys, stats.Evictions = group.Len(), group.Evictions()
		}
	case r.key != "":
		stats.Keys, stats.Evictions = r.static.Keys()
	}
	if r.static != nil && r.static.IsExact() {
		stats.Fleet = new(FleetStats(r.static.FleetStats()))
	} else if r.lease != nil {
		stats.Fleet = new(FleetStats(r.lease.Stats()))
	}
	stats.ByPriority = r.shadowRefusals(stats.Adaptive)
	for priority, verdicts := range stats.ByPriority.All() {
		r.record.of(priority).addTo(verdicts)
	}
}

// shadowRefusals sums what the rule's adaptive limits, which count their own, would have
// refused. The current one's stats are nil if there is none.
func (r *rule) shadowRefusals(current *adaptive.Stats) (sum adaptive.ByPriority) {
	if r.retired != nil {
		sum = *r.retired
	}
	if current == nil {
		return sum
	}
	for priority, verdicts := range sum.All() {
		for reason, count := range current.Total.ByPriority.Of(priority).WouldRefuse {
			verdicts.WouldRefuse[reason] += count
		}
	}
	return sum
}

// A record is what a rule has decided, under every plan that has had its name.
type record struct {
	byPriority [len(adaptive.ByPriority{})]counters
	sampler    sampler
	exact      remote.Counts
}

func newRecord() *record {
	return &record{sampler: sampler{shares: newShares(ruleLogRate, ruleLogBurst)}}
}

func (r *record) of(priority adaptive.Priority) *counters {
	return &r.byPriority[min(max(priority, adaptive.Low), adaptive.Critical)-adaptive.Low]
}

// counters are [adaptive.Verdicts] that calls add to without a lock.
type counters struct {
	admitted, gaveUp     atomic.Uint64
	refused, wouldRefuse [len(adaptive.Refusals{})]atomic.Uint64
}

func (c *counters) addTo(verdicts *adaptive.Verdicts) {
	verdicts.Admitted += c.admitted.Load()
	verdicts.GaveUp += c.gaveUp.Load()
	for reason := range c.refused {
		verdicts.Refused[reason] += c.refused[reason].Load()
		verdicts.WouldRefuse[reason] += c.wouldRefuse[reason].Load()
	}
}
