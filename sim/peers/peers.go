// Package peers lets the simulator play other limiters on Flyball's traffic: a
// static token bucket, and the laws of go-concurrency-limits.
package peers

import (
	"slices"
	"time"

	"github.com/flyball-go/flyball/bucket"
	"github.com/flyball-go/flyball/signals"
	"github.com/flyball-go/flyball/sim"
	"github.com/flyball-go/flyball/sim/scenario"
)

// The peers' names.
const (
	Static    sim.Policy = "static bucket"
	Vegas     sim.Policy = "vegas"
	Gradient2 sim.Policy = "gradient2"
	AIMD      sim.Policy = "aimd"
)

// All returns the options that play each peer.
func All() []sim.Options {
	return []sim.Options{
		{Policy: Static, NewGate: newStatic},
		{Policy: Vegas, NewGate: newVegas},
		{Policy: Gradient2, NewGate: newGradient2},
		{Policy: AIMD, NewGate: newAIMD},
	}
}

// staticShare of the true capacity is what a careful load test would lead to.
const staticShare = 0.95

// A static bucket is told the truth about the first phase in which the backend
// is up, and is never retuned.
type static struct{ tokens bucket.Ledger }

func newStatic(s *scenario.Scenario, now time.Duration, _ uint64) (sim.Gate, error) {
	p := &s.Phases[max(slices.IndexFunc(s.Phases, func(p scenario.Phase) bool { return p.Capacity() > 0 }), 0)]
	rate := p.Capacity() * staticShare / signals.QPS(p.Instances)
	if hits := p.CacheHits.Share; hits < 1 { // they take tokens, and none of the capacity
		rate /= signals.QPS(1 - hits)
	}
	const burstRoundTrips, smallestBurst = 2, 2
	tokens, err := bucket.NewLedger(now, float64(rate), max(rate.Over(burstRoundTrips*p.RoundTrip()), smallestBurst))
	return &static{tokens}, err
}

func (s *static) Admit(now time.Duration) (int, bool) { return 0, s.tokens.Take(now, 1) }

func (*static) Finish(int, sim.Attempt) {}
