package controller

import (
	"time"

	"github.com/flyball-go/flyball/signals"
)

const (
	// A trickle has a call in flight for under trickleLoad of the time, and its calls seldom meet.
	trickleLoad  = 0.05
	trickleDepth = 2
	// Other traffic has come when unlikeCalls are in flight, and none has ended for unlikeRoundTrips.
	// More of the same would have had its first answers by then, even in an overload.
	unlikeCalls      = 4
	unlikeRoundTrips = 3
)

// A trickle is traffic so light that it may be health checks alone. Measured against
// those, any real work would look like a queue.
type trickle struct {
	gaveBaseline bool
	unanswered   time.Duration // the mean wait of the calls in flight, since one last ended
}

func (c *Controller) inTrickle() bool {
	return c.phase == open && c.meter.Long.Offered().Over(c.baseline.mean()) < trickleLoad && c.meter.Long.Depth() < trickleDepth
}

// watchTrickle starts afresh when other traffic follows a baseline that a trickle gave.
func (c *Controller) watchTrickle() {
	t, m := &c.trickle, c.meter
	if m.Batch.Finished() > 0 || m.InFlight() == 0 {
		t.unanswered = 0
	} else {
		t.unanswered += scale(m.Batch.Elapsed(), m.Batch.InFlight()/float64(m.InFlight()))
	}
	switch {
	case t.gaveBaseline && m.InFlight() >= unlikeCalls && t.unanswered > c.roundTrips(unlikeRoundTrips):
		c.baseline, c.headroom, c.pileup, c.trickle, c.phase = baseline{}, headroom{}, pileup{}, trickle{}, open
		c.forgetWindows()
		m.Follow(signals.Plan{From: c.now, Calls: firstCohort})
	case m.Batch.Successes() > 0 && m.InFlight() == 0 || c.phase != open:
		t.gaveBaseline = (t.gaveBaseline || !c.baseline.known()) && c.inTrickle()
	}
}
