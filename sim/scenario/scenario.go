// Package scenario describes workloads for the simulator: who calls, and what
// the backend does over time. Scenarios come from YAML, from a built-in
// library, from a trace, or from a seeded generator.
package scenario

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/flyball-go/flyball/signals"
	"github.com/flyball-go/flyball/sim/trace"
)

// A Scenario is one workload.
type Scenario struct {
	Name  string
	About string
	// Timeout is how long a caller waits for one attempt.
	Timeout time.Duration
	// Retries is how often a caller tries again after a refusal or a failure.
	Retries int
	// Backoff is the longest pause before the first retry; it doubles with each.
	Backoff time.Duration
	// RestartEvery, if set, replaces each limiter with a new one this often, one after another.
	RestartEvery time.Duration
	Discipline   Discipline
	// DropsAbandoned makes the backend drop a call whose caller has left, unless it has a worker of its own.
	DropsAbandoned bool
	Phases         []Phase
	// Trace, if set, gives the arrivals in place of the phases' rates and
	// callers. The last phase lasts until the trace ends.
	Trace *trace.Trace
	// Assumptions say, in words, what was made up because a trace could not show it.
	Assumptions []string
}

// A Phase is the traffic and the backend for a stretch of time.
type Phase struct {
	Duration time.Duration

	// Rate is that of callers who arrive at random, whatever the answers.
	Rate signals.QPS
	// RampTo, if set, is the rate at the phase's end.
	RampTo signals.QPS
	// Batch is how many of those arrive together.
	Batch int
	// Clumps come on top of the rate.
	Clumps Clumps
	// Callers each make one request at a time, with a mean pause of Think.
	Callers int
	Think   time.Duration
	// Cancels is the share of callers who lose interest almost at once.
	Cancels float64
	// Priorities gives shares of the requests a priority other than normal.
	Priorities Priorities
	// Instances is the number of limiters that share the traffic and the backend.
	Instances int
	// LimiterPauses stop one instance's process, each in turn. It sees no arrival,
	// answer or timer until it resumes, and then sees them all.
	LimiterPauses Pauses

	CacheHits CacheHits
	// LongPolls succeed after their latency, and BadInputs fail after theirs.
	LongPolls, BadInputs Loop
	// EndlessCalls are never answered. Their latency is when the caller gives up.
	EndlessCalls Loop

	// Workers serve calls; the discipline says what becomes of the other calls.
	Workers int
	// Service is the mean time that a call holds a worker.
	Service time.Duration
	Shape   Shape
	// Spread is the standard deviation of the logarithm of a service time.
	Spread float64
	// SlowShare of the calls have Slow as their mean service time.
	SlowShare float64
	Slow      time.Duration
	// Network is latency that holds no worker.
	Network time.Duration
	// Contention stretches service by this share for each queued call per worker.
	Contention float64
	// MaxQueue, if set, is the queue length at which the backend fails calls at once.
	MaxQueue int
	// Quota, if set, is the rate above which the backend throttles.
	Quota signals.QPS
	// QuotaWindow, if set, counts the quota in fixed windows of this length.
	QuotaWindow time.Duration
	// Errors is the share of calls that fail whatever the load.
	Errors float64
	Outage Outage
	// BackendPauses stop all of the backend's work. Calls still queue.
	BackendPauses Pauses
}

// Shape is the distribution of service times.
type Shape string

// The shapes. An exponential one ignores the spread.
const (
	LogNormal   Shape = "lognormal"
	Exponential Shape = "exponential"
	Pareto      Shape = "pareto"
)

// Outage is a way for a backend to be down.
type Outage string

// A failing backend answers every call with an error at once; a hanging one never answers.
const (
	NoOutage Outage = "none"
	Fail     Outage = "fail"
	Hang     Outage = "hang"
)

// DefaultPhase returns the values that a first phase has unless it says otherwise.
func DefaultPhase() Phase {
	return Phase{Batch: 1, Instances: 1, Shape: LogNormal, Spread: 0.5, Outage: NoOutage}
}

// DefaultBackoff is the backoff of a scenario that states none.
const DefaultBackoff = 200 * time.Millisecond

// MeanService is the mean service time over fast and slow calls.
func (p *Phase) MeanService() time.Duration {
	return time.Duration(float64(p.Service)*(1-p.SlowShare) + float64(p.Slow)*p.SlowShare)
}

// RoundTrip is the mean latency of the unloaded backend.
func (p *Phase) RoundTrip() time.Duration { return p.MeanService() + p.Network }

// Load is the share of the workers' time that the traffic asks for at its peak rate.
func (p *Phase) Load() float64 {
	rate := max(p.Rate, p.RampTo) + p.Clumps.rate() + signals.Per(float64(p.Callers), p.Think+p.RoundTrip())
	if p.Workers == 0 {
		return math.Inf(1)
	}
	return rate.Over(p.MeanService()) * (1 - p.CacheHits.Share) / float64(p.Workers)
}

// Capacity is the most that the backend can serve, not counting calls that use no worker.
// A batching backend only approaches it.
func (p *Phase) Capacity() signals.QPS {
	if p.Outage != NoOutage {
		return 0
	}
	capacity := signals.Per(float64(p.Workers), p.MeanService())
	if p.Quota > 0 {
		return min(capacity, p.Quota)
	}
	return capacity
}

// Length is the time during which calls arrive.
func (s *Scenario) Length() time.Duration {
	if s.Trace != nil {
		return s.Trace.Span() + 1
	}
	var length time.Duration
	for i := range s.Phases {
		length += s.Phases[i].Duration
	}
	return length
}

// Requests estimates how many requests a run has. For closed-loop callers it is an upper bound.
func (s *Scenario) Requests() float64 {
	if s.Trace != nil {
		return float64(s.Trace.Count(0, s.Length()))
	}
	var requests float64
	for i := range s.Phases {
		p := &s.Phases[i]
		requests += ((p.Rate + cmp.Or(p.RampTo, p.Rate)) / 2).Over(p.Duration)
		requests += signals.Per(float64(p.Callers), p.Think+min(p.RoundTrip(), s.Timeout)).Over(p.Duration)
		requests += (p.Clumps.rate() + p.loopRate()).Over(p.Duration)
	}
	return requests
}

// HasTraffic reports whether anyone calls.
func (s *Scenario) HasTraffic() bool {
	return s.Trace != nil || slices.ContainsFunc(s.Phases, func(p Phase) bool {
		return p.Rate > 0 || p.RampTo > 0 || p.Callers > 0 || p.Clumps.Size > 0 || p.loopRate() > 0
	})
}

func (p *Phase) loopRate() signals.QPS {
	return p.LongPolls.maxRate() + p.BadInputs.maxRate() + p.EndlessCalls.maxRate()
}
