package keyed

import (
	"sync"
	"time"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/breaker"
)

// A member is one key's place in the table.
type member struct {
	key     shortKey
	limiter *adaptive.Limiter

	mu    sync.Mutex
	final *adaptive.Counts // set on eviction
}

// retire returns the member's final counts, or nil if it is in use and may be spared.
func (m *member) retire(evenInUse bool) *adaptive.Counts {
	m.mu.Lock()
	defer m.mu.Unlock()
	stats := m.limiter.Stats()
	inUse := stats.InFlight+stats.Waiting+stats.Streams+stats.Overdue > 0 || stats.PausedFor > 0 ||
		stats.Tokens < 0 || stats.Breaker != breaker.Closed
	if evenInUse || !inUse {
		m.final = new(stats.Total)
	}
	return m.final
}

// stats stops at eviction, so that a sum in progress counts nothing that the next would lack.
func (m *member) stats() adaptive.Stats {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.final != nil {
		return adaptive.Stats{Total: *m.final}
	}
	return m.limiter.Stats()
}

// Stats sums the keys' stats. Total includes the evicted keys, so it does not fall
// when one goes. Latency, Baseline and ErrorRate are means weighted by traffic,
// and State and PausedFor are those of the worst-off keys.
func (g *Group) Stats() adaptive.Stats {
	g.mu.Lock()
	members, sum := g.table.Values(), adaptive.Stats{Total: g.evicted}
	g.mu.Unlock()

	sum.Mode = g.config.Load().Mode
	var latency, baseline, errorRate mean
	for _, m := range members {
		stats := m.stats()
		add(&sum, &stats)
		worsen(&sum.State, stats.State)
		latency.add(float64(stats.Latency), float64(stats.Succeeded))
		baseline.add(float64(stats.Baseline), float64(stats.Succeeded))
		errorRate.add(stats.ErrorRate, float64(stats.Admitted))
	}
	sum.Latency, sum.Baseline, sum.ErrorRate = time.Duration(latency.value), time.Duration(baseline.value), errorRate.value
	return sum
}

func add(sum, stats *adaptive.Stats) {
	sum.Total.Add(&stats.Total)
	sum.Rate += stats.Rate
	sum.Capacity += stats.Capacity
	sum.Tokens += stats.Tokens
	sum.InFlight += stats.InFlight
	sum.InFlightCap += stats.InFlightCap
	sum.Waiting += stats.Waiting
	sum.Streams += stats.Streams
	sum.Overdue += stats.Overdue
	sum.PausedFor = max(sum.PausedFor, stats.PausedFor)
	sum.Offered += stats.Offered
	sum.Admitted += stats.Admitted
	sum.Succeeded += stats.Succeeded
}

func worsen(worst *adaptive.State, state adaptive.State) {
	if worst.Breaker != breaker.Open && state.Breaker != breaker.Closed {
		worst.Breaker = state.Breaker
	}
	if !worst.Control.Overloaded() {
		worst.Control = state.Control
	}
	worst.TargetUnmet = worst.TargetUnmet || state.TargetUnmet
}

type mean struct{ value, weight float64 }

func (m *mean) add(value, weight float64) {
	if weight > 0 {
		m.weight += weight
		m.value += (value - m.value) * (weight / m.weight)
	}
}
