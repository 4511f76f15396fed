package controller

import (
	"math"
	"time"

	"github.com/flyball-go/flyball/signals"
)

const (
	// blindAllowance serves until a call has succeeded: enough for most wide
	// backends, and a bounded loss if the backend hangs from the start.
	blindAllowance = 384
	// firstProven times the calls in flight at the first success count as
	// proven. They piled up in under a round trip, so they are few.
	firstProven = 1.25
	// promptRoundTrips is the latency up to which a success shows that its depth was no burden.
	promptRoundTrips = 1.25
	// The allowance is headroomFactor times the proven depth, which lets traffic
	// double each round trip, plus headroomCalls for the smallest.
	headroomFactor = 2
	headroomCalls  = 2
	// After an outage, restartShare of the proven depth still counts.
	restartShare = 0.25
	// The proven depth doubles in provenDoubling round trips at most: the first calls back are the short ones.
	provenDoubling = 1.5
	// A surge is let in for surgeRoundTrips, at allowances under surgeBelow: larger ones have a line to match.
	surgeRoundTrips = 0.1
	surgeBelow      = 32
	// waryFor is how long after an overload a surge is taken for its return.
	waryFor = time.Hour
	// provenHalfLife, in round trips and in calls, outlasts the gaps between bursts.
	provenHalfLife = 512
)

// The headroom is the allowance while the backend is healthy. It follows the
// concurrency that the backend has proven it can serve promptly, and not what
// is merely in flight, which would feed an overload.
//
// Light traffic proves little. So unless there has lately been an overload, a surge
// is let in blind for a moment, as at start-up.
type headroom struct {
	proven float64

	wary       time.Duration // how much longer surges are held back
	surgingFor time.Duration
	surging    bool // at the last update
	surgeOpen  bool
}

func (h *headroom) update(m *signals.Meter, roundTrip time.Duration, known bool) {
	if roundTrip == 0 {
		return
	}
	if h.proven == 0 {
		h.proven = firstProven * float64(m.InFlight()+1)
	}
	elapsed, shown := over(m.Batch.Elapsed(), roundTrip), float64(m.PromptDepth)
	if known && shown <= h.allowance() { // anything deeper was let in blind, and has earned it
		shown = min(shown, (h.proven+headroomCalls)*math.Exp2(elapsed/provenDoubling))
	}
	h.proven = max(h.proven*math.Exp2(-min(elapsed, m.Batch.Successes())/provenHalfLife), shown, 1)
	h.watchSurge(m, roundTrip)
}

func (h *headroom) watchSurge(m *signals.Meter, roundTrip time.Duration) {
	if h.surgingFor += m.Batch.Elapsed(); !h.surging {
		h.surgingFor = 0
	}
	h.wary = max(h.wary-m.Batch.Elapsed(), 0)
	h.surging = float64(m.InFlight()) > h.allowance()
	moment := scale(roundTrip, surgeRoundTrips)
	if m.Long.InFlight() < thinAllowance {
		moment = max(moment, hiccup)
	}
	h.surgeOpen = h.wary == 0 && (!h.surging || h.surgingFor < moment) && h.allowance() < surgeBelow
}

func (h *headroom) allowance() float64 {
	if h.proven == 0 {
		return blindAllowance
	}
	return headroomFactor*h.proven + headroomCalls
}
