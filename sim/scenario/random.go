package scenario

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/flyball-go/flyball/signals"
)

// A random run is long enough in round trips for a loop to settle, and in calls
// for its score to mean something; it is otherwise as short as can be.
const (
	fewestRoundTrips, mostRoundTrips = 600, 3000
	fewestCalls, mostCalls           = 25_000, 90_000
	widestRoundTrips                 = 200 // for backends so wide that mostCalls would give fewer
)

// Random draws a scenario: a backend, a kind of traffic, and one or two
// incidents. The same seed gives the same scenario, and About says what was drawn.
func Random(seed uint64) *Scenario {
	s := &Scenario{Name: fmt.Sprintf("random:%d", seed)}
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 4)), Scenario: s}
	g.drawBackend()
	g.drawDiscipline()
	g.drawTraffic()
	hits := g.drawCacheHits()

	roundTrips := g.logBetween(fewestRoundTrips, mostRoundTrips)
	callsPerRoundTrip := g.calm.Capacity().Over(g.calm.RoundTrip())
	roundTrips = max(min(roundTrips, mostCalls*(1-hits.Share)/callsPerRoundTrip), widestRoundTrips, fewestCalls/callsPerRoundTrip)
	g.drawStory(times(g.calm.RoundTrip(), roundTrips))

	g.addCacheHits(hits)
	g.drawLoops()
	g.drawQuietSpells()
	g.drawTimeout()
	if g.chance(0.15) {
		s.Retries, s.Backoff = 1+g.IntN(3), min(times(g.calm.RoundTrip(), g.logBetween(1, 10)), time.Hour)
		g.note("retries")
	}
	s.About = strings.Join(g.notes, ", ")
	return s
}

type generator struct {
	*rand.Rand
	*Scenario
	calm  Phase // the backend and the traffic when nothing is wrong
	notes []string
}

func (g *generator) note(text string) { g.notes = append(g.notes, text) }

func (g *generator) chance(probability float64) bool { return g.Float64() < probability }

func (g *generator) between(least, most float64) float64 { return least + (most-least)*g.Float64() }

func (g *generator) logBetween(least, most float64) float64 {
	return least * math.Pow(most/least, g.Float64())
}

// load returns a rate that is some multiple of the calm backend's capacity.
func (g *generator) load(least, most float64) signals.QPS {
	return min(g.calm.Capacity()*signals.QPS(g.logBetween(least, most)), maxRate)
}

func times(d time.Duration, factor float64) time.Duration { return time.Duration(float64(d) * factor) }

func (g *generator) drawBackend() {
	p := DefaultPhase()
	p.Workers = int(g.logBetween(4, 200))
	if g.chance(0.25) {
		p.Workers = int(g.logBetween(1, 3000))
	}
	p.Service = times(time.Microsecond, g.logBetween(200, 10e6))
	p.Spread = g.between(0.1, 0.9)
	g.note(fmt.Sprintf("%d workers of %v", p.Workers, p.Service.Round(10*time.Microsecond)))
	switch kind := g.Float64(); {
	case kind < 0.15:
		p.Spread = g.between(1, 1.6)
		g.note("heavy tail")
	case kind < 0.2:
		p.Shape, p.Spread = Pareto, g.between(0.3, 0.65)
		g.note("pareto tail")
	case kind < 0.25:
		p.Shape = Exponential
		g.note("exponential")
	case kind < 0.4:
		p.SlowShare, p.Slow = g.logBetween(0.02, 0.4), times(p.Service, g.logBetween(5, 80))
		g.note("slow calls mixed in")
	}
	if g.chance(0.25) {
		p.Network = times(p.MeanService(), g.logBetween(0.1, 2))
		g.note("network")
	}
	switch kind := g.Float64(); {
	case kind < 0.15:
		p.Contention = g.logBetween(0.1, 1)
		g.note("contention")
	case kind < 0.3:
		p.MaxQueue = 1 + int(float64(p.Workers)*g.logBetween(0.05, 3))
		g.note("bounded queue")
	}
	g.calm = p
}

func (g *generator) drawDiscipline() {
	switch kind := g.Float64(); {
	case kind < 0.2:
		g.Discipline = TimeShared
		g.note("time-shared")
	case kind < 0.3:
		g.Discipline = Batching
		g.note("batching backend")
	}
	if g.DropsAbandoned = g.chance(0.25); g.DropsAbandoned {
		g.note("drops abandoned work")
	}
}

func (g *generator) drawTraffic() {
	p := &g.calm
	p.Rate = p.Capacity() * signals.QPS(g.between(0.15, 0.8))
	if g.Discipline == Batching { // at half its capacity, its latency has already doubled
		p.Rate *= 0.6
	}
	if g.chance(0.15) {
		p.Batch = 2 + int(float64(p.Workers)*g.logBetween(0.05, 0.6))
		g.note("batches")
	}
	if g.chance(0.15) {
		p.Instances = int(g.logBetween(2, 40))
		g.note(fmt.Sprintf("%d instances", p.Instances))
	}
	if g.chance(0.08) {
		p.Errors = g.logBetween(0.005, 0.3)
		g.note("errors")
	}
	if g.chance(0.05) {
		p.Cancels = g.between(0.05, 0.4)
		g.note("cancels")
	}
}

func (g *generator) drawStory(length time.Duration) {
	count := 1 + g.IntN(2)
	part := length / time.Duration(2*count+1)
	if g.chance(0.85) {
		g.add(g.calm, part)
	} else {
		g.note("from the start")
	}
	for range count {
		incident := incidents[g.IntN(len(incidents))]
		g.note(incident.name)
		p := g.calm
		p.Duration = times(part, g.between(0.8, 2))
		incident.apply(g, &p)
		g.add(p, p.Duration)
		g.add(g.calm, times(part, g.between(0.5, 1)))
	}
}

func (g *generator) add(p Phase, duration time.Duration) {
	p.Duration = duration
	g.Phases = append(g.Phases, p)
}

// drawTimeout leaves room to wait out a pause or a clump: one that callers could
// not wait out would be an outage or an overload.
func (g *generator) drawTimeout() {
	var latency, backlog time.Duration
	for i := range g.Phases {
		p := &g.Phases[i]
		latency = max(latency, p.RoundTrip(), p.Slow)
		clump := times(p.MeanService(), float64(p.Clumps.Size)*(1-p.CacheHits.Share)/float64(p.Workers))
		backlog = max(backlog, p.BackendPauses.Length, p.LimiterPauses.Length, clump)
	}
	g.Timeout = min(max(times(latency, g.logBetween(8, 50)), 4*(latency+backlog)), maxSpan)
}
