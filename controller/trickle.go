package controller

import "github.com/flyball-go/flyball/signals"

const (
	// A trickle has a call in flight for under trickleLoad of the time.
	trickleLoad = 0.05
	// It is over when trickleEnd calls are in flight, or calls usually meet half as many.
	trickleEnd = 4
)

// inTrickle reports traffic so light that it may be health checks alone.
func (c *Controller) inTrickle() bool {
	return c.phase == open && c.meter.Long.Offered().Over(c.baseline.mean()) < trickleLoad && c.meter.Long.Depth() < trickleEnd/2
}

// watchTrickle starts afresh when real traffic follows a baseline that a trickle gave.
// Measured against health checks, any real work would look like a queue.
func (c *Controller) watchTrickle() {
	switch m := c.meter; {
	case c.baseline.fromTrickle && (m.InFlight() >= trickleEnd || m.Short.Depth() > trickleEnd/2):
		c.baseline, c.headroom, c.pileup, c.phase = baseline{}, headroom{}, pileup{}, open
		c.forgetWindows()
		m.Follow(signals.Plan{From: c.now, Calls: firstCohort})
	case m.Batch.Successes() > 0 && m.InFlight() == 0:
		c.baseline.fromTrickle = (c.baseline.fromTrickle || !c.baseline.known()) && c.inTrickle()
	}
}
