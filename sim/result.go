package sim

import (
	"time"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/signals"
)

const (
	// lateRoundTrips is the delay, in mean unloaded latencies, past which an answer is late.
	lateRoundTrips = 3
	// Steps is the length of every timeline, so that memory does not grow with a run.
	Steps = 120
)

// A Step is one part of a run's timeline.
type Step struct {
	// Counts are of the attempts that began in the step.
	Counts
	// The rest are as of End.
	End      time.Duration
	Capacity signals.QPS // the backend's true one
	// Limiters has the stats of up to the first hundred limiters.
	Limiters []adaptive.Stats
}

// maxSampled bounds the limiters whose stats a step keeps.
const maxSampled = 100

// A Result is what happened in one run.
type Result struct {
	Policy Policy
	Length time.Duration
	// Requests counts what callers wanted done; with retries there are more attempts.
	Requests int
	Counts
	ByPriority ByPriority
	Timeline   [Steps]Step
	// Shares counts each instance's good attempts in the second half of the run.
	Shares []int

	sampled int
	latency histogram // of successes, in seconds
	delay   histogram // of successes, in round trips
}

// Latency returns a quantile, from 0 to 1, of the latency of successes, waiting included.
func (r *Result) Latency(quantile float64) time.Duration {
	return r.latency.duration(quantile)
}

// Delay returns a quantile of the delay added to successes, in mean unloaded latencies.
func (r *Result) Delay(quantile float64) float64 { return r.delay.quantile(quantile) }

// record scores an attempt, so much of whose time fell in grace periods.
func (r *Result) record(a *attempt, grace time.Duration) {
	step := &r.Timeline[min(int(float64(a.Start)/float64(r.Length)*Steps), Steps-1)]
	class := &r.ByPriority[a.Priority-adaptive.Low]
	delay := a.End - a.Start
	if a.Admitted {
		delay -= a.unloaded
	}
	switch {
	case a.doomed || a.impatient || a.Kind != Ordinary:
		step.Unscored, class.Unscored = step.Unscored+1, class.Unscored+1
		return
	case a.Admitted && a.Outcome != signals.Succeeded:
		step.Failed, class.Failed = step.Failed+1, class.Failed+1
		return
	case delay-grace > lateRoundTrips*a.roundTrip:
		step.Late, class.Late = step.Late+1, class.Late+1
	case !a.Admitted:
		step.Refused, class.Refused = step.Refused+1, class.Refused+1
	default:
		step.Good, class.Good = step.Good+1, class.Good+1
		if a.Start > r.Length/2 {
			r.growShares(a.Instance + 1)
			r.Shares[a.Instance]++
		}
	}
	if a.Admitted {
		r.latency.add(seconds(a.End - a.Start))
		r.delay.add(float64(delay) / float64(a.roundTrip))
	}
}

// seconds is cheaper than [time.Duration.Seconds], which divides three times.
func seconds(d time.Duration) float64 { return float64(d) * 1e-9 }

func (r *Result) growShares(instances int) {
	for len(r.Shares) < instances {
		r.Shares = append(r.Shares, 0)
	}
}

func (r *Result) sampling() bool { return r.sampled < Steps }

func (r *Result) nextSample() time.Duration {
	return stretch(r.Length, float64(r.sampled+1)/Steps) - min(r.Length/Steps, 1) // within the step's own phase
}

func (r *Result) sample(w *world) {
	step := &r.Timeline[r.sampled]
	r.sampled++
	step.End, step.Capacity = stretch(r.Length, float64(r.sampled)/Steps), w.phase.Capacity()
	step.Limiters = w.stats(maxSampled)
}

func (r *Result) finish(w *world) {
	r.growShares(w.phase.Instances)
	r.Counts = Sum(r.Timeline[:])
}

// Regret is the share of the oracle's good answers that this run lost, where a
// late or failed answer cancels a good one. Each tenth of the run is judged
// alone, so that a lead in one cannot hide a loss in another.
func (r *Result) Regret(oracle *Result) float64 {
	const part = Steps / 10
	lost := 0
	for from := 0; from < Steps; from += part {
		lost += max(Sum(oracle.Timeline[from:from+part]).score()-Sum(r.Timeline[from:from+part]).score(), 0)
	}
	return float64(lost) / float64(max(oracle.Good, 1))
}

// Fairness is Jain's index of the shares: 1 when they are equal, and 1/n when
// one of n instances has everything.
func (r *Result) Fairness() float64 {
	var sum, squares float64
	for _, share := range r.Shares {
		sum += float64(share)
		squares += float64(share) * float64(share)
	}
	if squares == 0 {
		return 1
	}
	return sum * sum / (float64(len(r.Shares)) * squares)
}
