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

// An Attempt is one try at a request. Times are offsets from the run's start.
type Attempt struct {
	Start, End time.Duration
	Instance   int
	Waited     time.Duration // in the limiter
	Admitted   bool
	Outcome    signals.Outcome // if admitted
	Reason     adaptive.Reason // if not
}

// Counts sorts attempts by how they ended.
type Counts struct {
	// Good attempts succeeded, delayed by at most three mean unloaded latencies.
	Good int
	// Late ones succeeded or were refused, but later than that.
	Late int
	// Failed ones were admitted, and failed, were throttled or timed out.
	Failed int
	// Refused ones were turned away in good time.
	Refused int
	// Unscored ones were cancelled, or would have failed at any load.
	Unscored int
}

// Attempts adds the counts up.
func (c Counts) Attempts() int { return c.Good + c.Late + c.Failed + c.Refused + c.Unscored }

// score lets a bad answer cancel a good one.
func (c Counts) score() int { return c.Good - c.Late - c.Failed }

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
	Timeline [Steps]Step
	// Shares counts each instance's good attempts in the second half of the run.
	Shares []int

	sampled int
	latency histogram // of successes, in seconds
	delay   histogram // of successes, in round trips
}

func newResult(policy Policy, length time.Duration) *Result {
	return &Result{Policy: policy, Length: length}
}

// Latency returns a quantile, from 0 to 1, of the latency of successes, waiting included.
func (r *Result) Latency(quantile float64) time.Duration {
	return time.Duration(r.latency.quantile(quantile) * float64(time.Second))
}

// Delay returns a quantile of the delay added to successes, in mean unloaded latencies.
func (r *Result) Delay(quantile float64) float64 { return r.delay.quantile(quantile) }

func (r *Result) record(a *attempt) {
	step := &r.Timeline[min(int(float64(a.Start)/float64(r.Length)*Steps), Steps-1)]
	delay := a.End - a.Start
	if a.Admitted {
		delay -= a.unloaded
	}
	switch {
	case a.doomed || a.impatient:
		step.Unscored++
		return
	case a.Admitted && a.Outcome != signals.Succeeded:
		step.Failed++
		return
	case delay > lateRoundTrips*a.roundTrip:
		step.Late++
	case !a.Admitted:
		step.Refused++
	default:
		step.Good++
		if a.Start > r.Length/2 {
			r.growShares(a.Instance + 1)
			r.Shares[a.Instance]++
		}
	}
	if a.Admitted {
		r.latency.add((a.End - a.Start).Seconds())
		r.delay.add(float64(delay) / float64(a.roundTrip))
	}
}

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
	for _, in := range w.instances[:min(w.phase.Instances, maxSampled)] {
		if in.engine != nil {
			step.Limiters = append(step.Limiters, in.engine.Stats(epoch+w.now))
		}
	}
}

func (r *Result) finish(w *world) {
	r.growShares(w.phase.Instances)
	r.Counts = Sum(r.Timeline[:])
}

// Sum adds up the counts of some steps.
func Sum(steps []Step) (sum Counts) {
	for i := range steps {
		step := &steps[i]
		sum.Good += step.Good
		sum.Late += step.Late
		sum.Failed += step.Failed
		sum.Refused += step.Refused
		sum.Unscored += step.Unscored
	}
	return sum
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
