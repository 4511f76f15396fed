package scenario

import (
	"fmt"
	"slices"
	"time"

	"github.com/flyball-go/flyball/signals"
)

// This file draws what goes on around a random scenario's incidents, whatever they are.

func (g *generator) drawCacheHits() CacheHits {
	if !g.chance(0.15) {
		return CacheHits{}
	}
	hits := CacheHits{Share: g.between(0.1, 0.8), Latency: times(g.calm.Service, g.logBetween(0.005, 0.2)) + g.calm.Network}
	g.note(fmt.Sprintf("%.0f%% cache hits", 100*hits.Share))
	return hits
}

// addCacheHits adds to the traffic, so that the load on the workers stays as it was drawn.
func (g *generator) addCacheHits(hits CacheHits) {
	growth := 1 / (1 - hits.Share)
	for i := range g.Phases {
		p := &g.Phases[i]
		p.CacheHits, p.Rate, p.RampTo = hits, min(p.Rate*signals.QPS(growth), maxRate), min(p.RampTo*signals.QPS(growth), maxRate)
		p.Clumps.Size = int(float64(p.Clumps.Size) * growth)
	}
}

func (g *generator) drawLoops() {
	roundTrip, longest := g.calm.RoundTrip(), g.Length()/10
	if g.chance(0.08) {
		latency := min(times(roundTrip, g.logBetween(20, 500)), longest)
		polls := g.loop("long polls", g.logBetween(0.01, 1), 2000, latency, times(latency, g.logBetween(0.02, 0.2)))
		g.fromSomePhaseOn(func(p *Phase) { p.LongPolls = polls })
	}
	if g.chance(0.08) {
		latency := min(times(roundTrip, g.logBetween(0.5, 20)), longest)
		calls := g.loop("callers who give up", g.logBetween(0.02, 2), 50, latency, times(latency, g.logBetween(0.1, 1)))
		g.fromSomePhaseOn(func(p *Phase) { p.EndlessCalls = calls })
	}
	if g.chance(0.08) {
		// Rejecting an input takes less than serving one.
		cycle := times(g.calm.Rate.Interval(), 1/g.logBetween(0.1, 10))
		latency := min(times(roundTrip, g.logBetween(0.02, 1)), cycle/2)
		retries := Loop{Callers: 1, Latency: loopSpan(latency), Think: loopSpan(cycle - latency)}
		g.note("retry loop")
		g.fromSomePhaseOn(func(p *Phase) { p.BadInputs = retries })
	}
}

// loop has as many callers as it takes to make a multiple of the calm rate, up to a limit.
func (g *generator) loop(name string, multiple float64, maxCallers int, latency, think time.Duration) Loop {
	callers := min(1+int(multiple*g.calm.Rate.Over(latency+think)), maxCallers)
	g.note(fmt.Sprintf("%s (%d)", name, callers))
	return Loop{Callers: callers, Latency: loopSpan(latency), Think: loopSpan(think)}
}

func loopSpan(d time.Duration) time.Duration { return min(max(d, time.Microsecond), maxSpan) }

// fromSomePhaseOn changes the whole run half of the time.
func (g *generator) fromSomePhaseOn(change func(*Phase)) {
	first := 0
	if g.chance(0.5) {
		first = g.IntN(len(g.Phases) - 1)
	}
	for i := first; i < len(g.Phases); i++ {
		change(&g.Phases[i])
	}
}

// drawQuietSpells inserts phases that have no ordinary traffic.
func (g *generator) drawQuietSpells() {
	quiet := func(before int, duration time.Duration) *Phase {
		p := g.calm
		p.Duration, p.Rate, p.Batch, p.Instances = duration, 0, 1, g.Phases[max(before-1, 0)].Instances
		g.Phases = slices.Insert(g.Phases, before, p)
		return &g.Phases[before]
	}
	if g.chance(0.08) {
		duration := times(time.Minute, g.logBetween(5, 3*24*60))
		quiet(1+g.IntN(len(g.Phases)-1), duration)
		g.note(fmt.Sprintf("idle for %v", duration.Round(time.Minute)))
	}
	if g.chance(0.12) {
		p := quiet(0, times(time.Second, g.logBetween(10, 300)))
		p.Rate = signals.QPS(g.logBetween(0.1, 2) * float64(p.Instances))
		if g.chance(0.75) {
			p.CacheHits = CacheHits{Share: 1, Latency: min(times(time.Microsecond, g.logBetween(100, 2000)), p.Service/2)}
			g.note("health checks first")
		} else {
			p.Rate = min(p.Rate, g.calm.Rate/10)
			g.note("trickle first")
		}
	}
}
