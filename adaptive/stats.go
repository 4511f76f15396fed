package adaptive

import (
	"time"

	"github.com/flyball-go/flyball/breaker"
	"github.com/flyball-go/flyball/controller"
	"github.com/flyball-go/flyball/signals"
)

// State is what a limiter is doing, in a few words.
type State struct {
	Mode    Mode
	Breaker breaker.State
	// Control is the controller's reason for the current limits.
	Control controller.Reason
	// TargetUnmet is set when the unloaded backend misses [Config.LatencyTarget].
	TargetUnmet bool
}

// Stats is a snapshot of a limiter.
type Stats struct {
	State
	// Total counts calls since the limiter was made.
	Total Counts

	// Rate, Capacity and Tokens are the token bucket's.
	Rate             signals.QPS
	Capacity, Tokens float64

	// InFlight can pass the cap for a moment: after a cut, in a sudden burst, and
	// while a silent backend is tested. It never passes [Config.MaxInFlight].
	InFlight, InFlightCap, Waiting int
	// Overdue permits have been out for so long that they may be forgotten. They
	// are not part of InFlight, and count only against [Config.MaxInFlight].
	Overdue int

	// Baseline is the backend's unloaded mean latency, or zero if none is known.
	Baseline time.Duration
	// The rest are smoothed over the long EWMA window.
	Latency                      time.Duration
	ErrorRate                    float64
	Offered, Admitted, Succeeded signals.QPS
}

// Counts says what became of calls. Each offered call is admitted, refused,
// given up or still waiting.
type Counts struct {
	Offered, Admitted uint64
	Refused           Refusals
	// GaveUp counts calls whose context ended while they waited.
	GaveUp uint64
	// WouldRefuse counts calls that only shadow mode admitted.
	WouldRefuse Refusals

	// These count admitted calls by how they ended.
	Succeeded, Failed, Throttled, TimedOut, Inconclusive uint64
	// Forgotten counts overdue permits that were dropped to bound memory.
	Forgotten uint64
}

// Refusals counts calls by their [Reason].
type Refusals struct {
	RateExceeded, BackendFull, BreakerOpen uint64
}

// Sum adds the reasons up.
func (r Refusals) Sum() uint64 { return r.RateExceeded + r.BackendFull + r.BreakerOpen }

func (r *Refusals) add(reason Reason) {
	switch reason {
	case RateExceeded:
		r.RateExceeded++
	case BackendFull:
		r.BackendFull++
	case BreakerOpen:
		r.BreakerOpen++
	case LimiterClosed:
	}
}

func (c *Counts) addOutcome(outcome signals.Outcome) {
	switch outcome {
	case signals.Succeeded:
		c.Succeeded++
	case signals.Failed:
		c.Failed++
	case signals.Throttled:
		c.Throttled++
	case signals.TimedOut:
		c.TimedOut++
	case signals.Withdrawn:
		c.Inconclusive++
	}
}

// State returns what the engine is doing.
func (e *Engine) State() State {
	return State{Mode: e.mode, Breaker: e.breaker.State(), Control: e.limits.Reason, TargetUnmet: e.limits.TargetUnmet}
}

// Stats returns a snapshot. Taking one changes no decision.
func (e *Engine) Stats(now time.Duration) Stats {
	now = max(now, e.now)
	meter := *e.meter
	meter.Roll(now)
	return Stats{
		State:       e.State(),
		Total:       e.counts,
		Rate:        e.limits.Rate,
		Capacity:    e.limits.Capacity,
		Tokens:      e.tokens.Tokens(now),
		InFlight:    e.slots.count[running],
		InFlightCap: e.limits.InFlight,
		Waiting:     e.slots.count[waiting],
		Overdue:     e.slots.count[overdue],
		Baseline:    e.limits.Baseline,
		Latency:     meter.Long.Latency().Mean,
		ErrorRate:   meter.Long.ErrorRate(),
		Offered:     meter.Long.Offered(),
		Admitted:    meter.Long.Admitted(),
		Succeeded:   meter.Long.Succeeded(),
	}
}
