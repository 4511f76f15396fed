package sim

import (
	"math"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/flyball-go/flyball/sim/scenario"
)

// wouldServeWell is the oracle, which sees inside the backend but not a call's size.
// No delay counts until graceEnd, so it also admits what can be worked off by then.
func (b *backend) wouldServeWell(now time.Duration, kind CallKind, graceEnd time.Duration) bool {
	if _, refused := b.refusal(now, kind); refused || kind != Ordinary {
		return !refused
	}
	if graceEnd <= now {
		return b.server.hasRoom(0)
	}
	p := b.phase
	if b.runsFrom(now)+p.RoundTrip() > now+b.scenario.Timeout {
		return false
	}
	deadline := min(graceEnd, now+b.scenario.Timeout-(1+lateRoundTrips)*p.RoundTrip())
	perWorker := float64(deadline-b.runsFrom(now)) / float64(p.MeanService())
	if p.Contention > 0 { // a queue that took all the spare capacity would never drain
		perWorker = min(perWorker, (1/b.load()-1)/p.Contention/2)
	}
	return b.server.hasRoom(max(perWorker, 0) * float64(max(p.Workers, 1)))
}

// hasRoom lets the queue reach half the delay that is late, or a tenth of the workers under contention.
func (p *workerPool) hasRoom(extra float64) bool {
	phase := p.phase
	depth := float64(phase.Workers) * lateRoundTrips / 2 * float64(phase.RoundTrip()) / float64(phase.MeanService())
	if phase.Contention > 0 {
		depth = float64(phase.Workers) / 10
	}
	return float64(p.queued()) < max(depth, 1)+extra
}

func (s *sharedServer) hasRoom(extra float64) bool {
	if s.oraclePhase != s.phase {
		s.oraclePhase, s.oracleLimit = s.phase, s.bestLimit()
	}
	return float64(s.calls) < float64(s.oracleLimit)+extra
}

// bestLimit is the concurrency limit with the highest expected score. Under a limit,
// the number of calls is a birth-death process whatever the service times' shape. The
// score is then a weighted mean over that number, so the limit should rise for as
// long as the next number scores above the mean so far.
func (s *sharedServer) bestLimit() int {
	if s.phase.Workers == 0 {
		return 0
	}
	offered := s.load() * float64(s.phase.Workers) // in calls for each mean service time
	atLimit, mean := 1.0, 0.0                      // the share of time at the limit, and the score
	for calls := 1; ; calls++ {
		slowdown := s.slowdown(calls)
		throughput := float64(calls) / slowdown
		score := throughput * (1 - 2*s.badShare(slowdown))
		if score <= mean || calls > maxUnderWay {
			return calls - 1
		}
		atLimit = offered * atLimit / (throughput + offered*atLimit)
		mean += atLimit * (score - mean)
	}
}

// badShare is the share of calls that are late or time out at a slowdown.
func (s *sharedServer) badShare(slowdown float64) float64 {
	p := s.phase
	longest := min(lateRoundTrips*float64(p.RoundTrip())/(slowdown-1), float64(s.scenario.Timeout-p.Network)/slowdown)
	share := (1 - p.SlowShare) * shareAbove(p, longest/float64(p.Service))
	if p.SlowShare > 0 {
		share += p.SlowShare * shareAbove(p, longest/float64(p.Slow))
	}
	return share
}

// shareAbove is the share of service times that exceed a multiple of their mean.
func shareAbove(p *scenario.Phase, multiple float64) float64 {
	switch {
	case multiple <= 0:
		return 1
	case p.Shape == scenario.Exponential:
		return math.Exp(-multiple)
	case p.Shape == scenario.Pareto:
		return distuv.Pareto{Xm: 1 - p.Spread, Alpha: 1 / p.Spread}.Survival(multiple)
	case p.Spread > 0:
		return distuv.LogNormal{Mu: -p.Spread * p.Spread / 2, Sigma: p.Spread}.Survival(multiple)
	case multiple < 1:
		return 1
	}
	return 0
}

// load is the share of the workers that the phase's traffic asks for. A trace states
// no rate, and is taken to ask for half.
func (s *backendState) load() float64 {
	if s.scenario.Trace != nil {
		return 0.5
	}
	return s.phase.Load()
}
