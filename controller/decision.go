package controller

import (
	"time"

	"github.com/flyball-go/flyball/signals"
)

// A Decision is the limits to apply until the next one, and the reason for them.
type Decision struct {
	// Rate and Capacity are the token bucket's, in units of cost.
	Rate     signals.QPS
	Capacity float64
	// Pace is the rate at which the backend is expected to serve a backlog.
	Pace signals.QPS
	// UsualCost is the mean cost of a call.
	UsualCost float64
	// Reserve is the part of the capacity kept for calls that can start at once.
	Reserve float64
	// Overloaded is set while the backend is at its limit, whatever bound decides.
	Overloaded bool
	// Overdraft lets calls through an empty bucket. A healthy backend is guarded by
	// the cap alone, since no burst should be refused before it has been tried.
	Overdraft bool
	// InFlight caps the calls at the backend.
	InFlight int
	// Surge, if larger, is the cap until the next decision. It lets a sudden burst
	// reach a backend that has never been seen overloaded.
	Surge int
	// A call that finds the cap reached may wait for MaxWait, among at most
	// MaxWaiting others. Under overload the newest goes first.
	MaxWait     time.Duration
	MaxWaiting  int
	NewestFirst bool
	// Grace is how long a line may stand before MaxWait applies to it.
	Grace time.Duration

	// Until RestUntil, no decision is needed for calls that succeed within RestLatency
	// at a depth of up to RestDepth. It is zero unless the backend is at ease.
	RestUntil, RestLatency time.Duration
	RestDepth              int

	// Baseline is the backend's unloaded mean latency, or zero if none is known.
	Baseline time.Duration
	// TargetUnmet is set when the baseline alone is above the latency target.
	TargetUnmet bool
	Reason      Reason
}

// A Reason says why the limits are what they are.
type Reason uint8

const (
	// Starting means that the backend's latency is not yet known.
	Starting Reason = iota
	// Healthy means that the limits stand well above the traffic.
	Healthy
	// Queueing means that the limits hold the backend's queue at its target.
	Queueing
	// Growing means that the limits are rising, since latency stays flat.
	Growing
	// Probing means that the limits are cut briefly, to see if shedding helps.
	Probing
	// Failing means that the cap sits just below where calls begin to fail, or that the breaker is open.
	Failing
	// Throttled means that the rate follows a quota of the backend's.
	Throttled
	// Bounded means that a configured rate or in-flight bound decides.
	Bounded
)

func (r Reason) String() string {
	names := [...]string{"starting", "healthy", "queueing", "growing", "probing", "failing", "throttled", "bounded"}
	if int(r) >= len(names) {
		return "unknown"
	}
	return names[r]
}

// MarshalText returns the reason's name.
func (r Reason) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// Overloaded reports whether the reason is one of a backend at its limit.
func (r Reason) Overloaded() bool { return r >= Queueing && r <= Throttled }
