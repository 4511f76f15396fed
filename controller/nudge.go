package controller

import (
	"math"
	"time"

	"github.com/flyball-go/flyball/signals"
)

const (
	// A nudge adds delay, so a latency target must leave nudgeBudget round trips to spare.
	nudgeBudget = 4
	// Below leastNudged, the other limiters' noise drowns a nudge.
	leastNudged = 14
	// nudgeFactor is the rise in the allowance; the depth must follow by leastFollow, as a logarithm.
	nudgeFactor = 1.5
	leastFollow = 0.2
	// A nudge comes after nudgeRoundTrips and up to nudgeJitter more, so that limiters seldom overlap.
	nudgeRoundTrips = 16
	nudgeJitter     = 80
	// A leg starts after nudgeSettle round trips, in which even a mild overload fills the new slots.
	nudgeSettle = 2
	// Each leg takes enough calls to measure the delay to one part in nudgePrecision.
	nudgePrecision = 18
	fewestNudged   = 24
	mostNudged     = 256

	// The response is 1 for a limiter that is alone, and near 0 in a fleet. The weaker
	// leg of each nudge votes by how far it is from evenResponse, by at most mostVote.
	evenResponse = 0.45
	mostVote     = 0.35
	aloneVotes   = 0.2
	// A nudge is repeated at once while the votes are above this, up to mostTries in all.
	undecidedVotes = -0.2
	mostTries      = 4
	// Few fleets give a limiter more than presumedAllowance for long.
	presumedAllowance = 16
	// responseMemory is how many nudges the response is averaged over.
	responseMemory = 3
	// Contention is taken to set in between these responses.
	noContention   = 1.1
	fullContention = 1.35
)

// The nudge asks whether the queue is this limiter's own. It raises the
// allowance, lowers it again, and sees how latency responds; that loses no
// throughput. A limiter that is alone may believe its own probes. One whose
// latency rises more than in proportion has a backend that queueing slows down.
type nudge struct {
	due time.Duration // zero if none is

	raised bool // in the first leg
	before signals.Latency
	depth  float64
	upward float64 // the first leg's response

	large    bool // the allowance has settled above presumedAllowance
	alone    bool
	votes    float64
	tries    int
	response float64
}

// presumedAlone is true of a limiter that has had a large allowance, with no nudge against it.
func (n *nudge) presumedAlone() bool { return n.large && n.votes >= 0 }

// contention is from 0, for a backend that a queue does no harm, to 1.
func (n *nudge) contention() float64 {
	return clamp((n.response-noContention)/(fullContention-noContention), 0, 1)
}

// scheduleNudge takes its jitter from the low bits of the time, which differ between limiters.
func (c *Controller) scheduleNudge(stretch float64) {
	if c.nudge.due != 0 {
		return
	}
	const goldenRatio = 0x9E3779B97F4A7C15
	jitter := float64(uint64(c.now)*goldenRatio) / math.MaxUint64
	c.nudge.due = c.now + c.roundTrips(stretch*(nudgeRoundTrips+nudgeJitter*jitter))
}

func (c *Controller) nudgeIsDue(target float64) bool {
	return c.nudge.due != 0 && c.now >= c.nudge.due && c.regulator.allowance > leastNudged && c.shedding() &&
		c.config.delayBudget(c.baseline.mean()) > nudgeBudget && c.baseline.delay(c.meter.Long.Latency().Level) > target/2
}

func (c *Controller) startNudge() {
	c.phase, c.nudge.due = nudging, 0
	c.startLeg(true, &c.meter.Long.Reading)
}

func (c *Controller) startLeg(raised bool, before *signals.Reading) {
	n := &c.nudge
	n.raised, n.before, n.depth = raised, before.Latency(), before.Depth()
	root := nudgePrecision * c.baseline.noise()
	from := c.now + c.roundTrips(nudgeSettle)
	c.meter.Follow(signals.Plan{
		From:    from,
		Until:   from + c.roundTrips(nudgeRoundTrips),
		Calls:   int(clamp(root*root, fewestNudged, mostNudged)),
		MinSpan: c.roundTrips(1),
	})
}

func (c *Controller) nudged() float64 {
	if c.nudge.raised && !c.meter.Cohort.Sealed(c.now) {
		return c.regulator.allowance * nudgeFactor
	}
	return c.regulator.allowance
}

func (c *Controller) judgeNudge() {
	reading, ok := c.matured()
	if !ok {
		return
	}
	n, l := &c.nudge, reading.Latency()
	direction := -1.0
	if n.raised {
		direction = 1
	}
	if l.Samples < fewestNudged/2 || !(direction*math.Log(reading.Depth()/n.depth) > leastFollow) { // too few calls to fill it
		c.scheduleNudge(2)
		c.enter(limiting)
		return
	}
	growth := over(l.Level.Typical()+c.baseline.tail, n.before.Level.Typical()+c.baseline.tail)
	response := direction * math.Log(growth) / math.Log(nudgeFactor)
	if n.raised {
		n.upward = response
		c.startLeg(false, &reading)
		return
	}

	n.tries++
	n.response += ((n.upward+response)/2 - n.response) / float64(min(n.tries, responseMemory))
	n.votes = clamp(n.votes+min(min(n.upward, response)-evenResponse, mostVote), -evenResponse, 1)
	n.alone = n.votes > aloneVotes
	if response > evenResponse { // there is a queue, so the allowance is not too low
		c.regulator.accustomed = c.regulator.allowance
	}
	if !n.alone && n.votes > undecidedVotes && n.tries < mostTries {
		c.scheduleNudge(1)
	}
	c.enter(limiting)
	c.scheduleBeat()
}
