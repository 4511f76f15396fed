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
	// firstProven is the share of the calls in flight at the first success that
	// count as proven. They piled up in under a round trip, so they are few.
	firstProven = 0.75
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
	// provenHalfLife, in round trips and in calls, outlasts the gaps between bursts.
	provenHalfLife = 512
)

// The headroom is the allowance while the backend is healthy. It follows the
// concurrency that the backend has proven it can serve promptly, and not what
// is merely in flight, which would feed an overload.
type headroom struct{ proven float64 }

func (h *headroom) update(m *signals.Meter, roundTrip time.Duration) {
	if roundTrip == 0 {
		return
	}
	if h.proven == 0 {
		h.proven = firstProven * float64(m.InFlight()+1)
	}
	age := min(over(m.Batch.Elapsed(), roundTrip), m.Batch.Successes())
	most := (h.proven + headroomCalls) * math.Exp2(min(over(m.Batch.Elapsed(), roundTrip)/provenDoubling, 16))
	h.proven = max(h.proven*math.Exp2(-age/provenHalfLife), min(float64(m.PromptDepth), most), 1)
}

func (h *headroom) allowance() float64 {
	if h.proven == 0 {
		return blindAllowance
	}
	return headroomFactor*h.proven + headroomCalls
}
