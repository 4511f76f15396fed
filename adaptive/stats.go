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

	// Rate, Capacity and Tokens are the token bucket's, in units of cost. Tokens are
	// those left for the lowest priority seen, and are negative in debt.
	Rate             signals.QPS
	Capacity, Tokens float64

	// InFlight can pass the cap for a moment: after a cut, in a sudden burst, and
	// while a silent backend is tested. It never passes [Config.MaxInFlight].
	InFlight, InFlightCap, Waiting int
	// Streams are open, and past their first answer or quiet. They are not part of InFlight.
	Streams int
	// Overdue permits have been out for so long that they may be forgotten. They
	// are not part of InFlight, and count only against [Config.MaxInFlight].
	Overdue int

	// PausedFor is what is left of a pause that the backend asked for.
	PausedFor time.Duration

	// Baseline is the backend's unloaded mean latency, or zero if none is known.
	Baseline time.Duration
	// The rest are smoothed over the long EWMA window.
	Latency                      time.Duration
	ErrorRate                    float64
	Offered, Admitted, Succeeded signals.QPS
}

// State returns what the engine is doing.
func (e *Engine) State() State {
	return State{Mode: e.mode, Breaker: e.breaker.State(), Control: e.limits.Reason, TargetUnmet: e.limits.TargetUnmet}
}

// Stats returns a snapshot. Taking one changes no decision.
func (e *Engine) Stats(now time.Duration) Stats {
	now = max(now, e.now)
	meter := e.meter
	meter.Roll(now)
	state := e.State()
	if e.law.Expired(now) && state.Breaker == breaker.Closed && state.Control != controller.Throttled {
		state.Control = controller.Healthy
	}
	return Stats{
		State:       state,
		Total:       e.counts.total(e.breaker.Transitions()),
		Rate:        e.limits.Rate,
		Capacity:    e.limits.Capacity,
		Tokens:      e.tokens.ledgers[e.tokens.lowest].Tokens(now),
		InFlight:    e.meter.InFlight(),
		Streams:     e.slots.count[silent] + e.slots.count[streaming],
		InFlightCap: e.limits.InFlight,
		Waiting:     e.line.length - e.line.enlisted + e.line.blocked,
		Overdue:     e.slots.count[overdue],
		PausedFor:   max(e.paused.until-now, 0),
		Baseline:    e.limits.Baseline,
		Latency:     meter.Long.Latency().Mean,
		ErrorRate:   meter.Long.ErrorRate(),
		Offered:     meter.Long.Offered(),
		Admitted:    meter.Long.Admitted(),
		Succeeded:   meter.Long.Succeeded(),
	}
}
