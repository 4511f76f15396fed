package controller

import (
	"github.com/flyball-go/flyball/signals"
)

const (
	// One step keeps at least deepestCut of the allowance, since a cut that turns
	// out needless is pure loss. Below a delay of mildDelay it keeps mildCut.
	deepestCut = 0.25
	mildCut    = 0.55
	mildDelay  = 1.2
	// mostSteps bounds a probe in time; after half as many it cuts no further on a doubt.
	mostSteps = 12

	// A look takes enough calls to see the delay vanish at lookSigmas, within these bounds.
	lookSigmas     = 5
	fewestLookedAt = 8
	mostLookedAt   = 48
	// After lookRoundTrips it makes do with hurriedLook calls.
	lookRoundTrips = 6
	hurriedLook    = 6
	// Once its calls are in, later ones cannot delay them, so the cut eases by this factor.
	easing = 1.4
	// idleRoundTrips without a call end a probe: there is no load to shed.
	idleRoundTrips = 64

	// Two looks differ at changeSigmas. A look is at the baseline within sameSigmas.
	changeSigmas = 1.5
	sameSigmas   = 2
	// A cut helped if latency fell by helpedShare of what a pure queue would give.
	helpedShare = 0.35
	// Above this share of timeouts, a look shows the timeout and not the latency.
	lookTimeouts = 0.25
	// Below an allowance of thinAllowance a cut may refuse nothing. It counts only
	// once admissions are down to thinShare of what the backend was serving.
	thinAllowance = 2
	thinShare     = 0.6
	// fleetDelay is the most that other limiters keep up once they are back.
	fleetDelay = 2
	// A limiter that cannot trust its own cut holds it for this many more looks, so
	// that the others' cuts have time to show.
	patientLooks = 3
)

// The probe asks whether shedding helps. It cuts the allowance and looks at the
// calls admitted next. If latency is back at the baseline, it was load. If it
// fell, the probe cuts again. If it did not move, it is the new baseline.
type probe struct {
	first     float64 // the allowance before any cut
	previous  float64 // before this cut
	allowance float64
	before    signals.Latency // before this cut
	served    signals.QPS     // before any cut

	steps     int
	fruitless int // looks in a row
	helped    bool
	fromOpen  bool
}

func (c *Controller) startProbe(from float64, latency signals.Latency) {
	if c.phase == open {
		c.beat.overloadBegan = c.now
	}
	c.probe = probe{first: from, allowance: from, served: c.meter.Long.Succeeded(), fromOpen: c.phase == open}
	c.phase = probing
	c.cut(latency)
}

// belowKnee returns an allowance at which the baseline predicts no queue.
func (c *Controller) belowKnee(allowance float64, latency signals.Latency) float64 {
	delay, least := max(c.baseline.delay(latency.Level), 0), deepestCut
	if c.nudge.alone && delay < mildDelay {
		least = mildCut
	}
	return max(allowance*max((1-c.gains.ProbeDepth)/(1+delay), least), leastAllowance)
}

func (c *Controller) cut(latency signals.Latency) {
	p := &c.probe
	p.previous, p.allowance, p.fruitless = p.allowance, c.belowKnee(p.allowance, latency), 0
	c.look(latency)
}

func (c *Controller) look(before signals.Latency) {
	c.probe.before = before
	c.probe.steps++
	delay := max(c.baseline.delay(before.Level), leastSpread)
	root := lookSigmas * c.baseline.noise() * (1 + delay) / delay
	c.meter.Follow(signals.Plan{
		From:       c.now,
		Calls:      int(clamp(root*root, fewestLookedAt, mostLookedAt)),
		MinSpan:    c.roundTrips(1),
		MaxSpan:    c.roundTrips(lookRoundTrips * (1 + delay)),
		LeastCalls: hurriedLook,
	})
}

// eased is an allowance that has been cut for a look.
func (c *Controller) eased(allowance float64) float64 {
	if allowance > 1 && c.meter.Cohort.Sealed(c.now) {
		return allowance * easing
	}
	return allowance
}

func (c *Controller) judgeProbe() {
	p := &c.probe
	// The calls from before the first cut are still ending, and may show a longer queue.
	if recent := c.meter.Short.Latency(); p.steps == 1 && !p.helped && recent.Samples >= 2 && recent.Level > p.before.Level {
		p.before = recent
	}
	reading, ok := c.matured()
	if !ok {
		if c.meter.InFlight() == 0 && c.meter.Batch.Elapsed() > c.roundTrips(idleRoundTrips/min(p.allowance, 1)) {
			c.enter(open)
		}
		return
	}

	l, b := reading.Latency(), &c.baseline
	switch {
	case p.steps >= mostSteps:
		c.endProbe(&reading, p.allowance)
	case reading.Successes() == 0 || reading.TimeoutShare() > lookTimeouts && p.steps < mostSteps/2:
		c.cut(l)
	case c.belowBaseline(l):
		b.replace(l)
		p.helped = true
		c.cut(l)
	case b.sigmas(l) < sameSigmas && b.delay(l.Level) <= b.delay(p.before.Level)/2:
		if l.Level < b.latency.Level || l.Samples > b.latency.Samples {
			b.merge(l)
		}
		c.endProbe(&reading, p.allowance)
	default:
		c.judgeSlowLook(&reading)
	}
}

// belowBaseline asks for more proof the better the baseline is known.
func (c *Controller) belowBaseline(l signals.Latency) bool {
	confidence := min(c.baseline.latency.Samples/(2*laterCohort), 1)
	return l.Samples >= windowCalls && c.baseline.sigmas(l) < -sameSigmas-(lowerSigmas-sameSigmas)*confidence
}

// judgeSlowLook decides on a look that is still above the baseline.
func (c *Controller) judgeSlowLook(reading *signals.Reading) {
	p, b, l := &c.probe, &c.baseline, reading.Latency()
	delay, before := b.delay(l.Level), b.delay(p.before.Level)
	// A queue narrows the spread, but a few calls can understate it.
	change := sigmas(l, p.before, max(l.Spread, p.before.Spread, b.latency.Spread/(1+max(delay, 0)/2)))
	fell := change < -changeSigmas && (before-delay)/(1+before) > helpedShare*(1-p.allowance/p.previous)
	rose := change > changeSigmas && !c.nudge.alone
	tooThin := p.allowance < thinAllowance && reading.Admitted() > thinShare*p.served && !c.nudge.alone

	switch {
	case fell:
		p.helped = true
		c.cut(l)
	case rose && p.helped && delay < fleetDelay: // other limiters have ended their probes
		c.endProbe(reading, p.previous)
	case (rose || tooThin) && p.steps < mostSteps/2:
		c.cut(l)
	default:
		c.judgeFruitlessLook(reading)
	}
}

func (c *Controller) judgeFruitlessLook(reading *signals.Reading) {
	p, l := &c.probe, reading.Latency()
	if p.fruitless++; p.fruitless > 1 {
		l = l.Pool(p.before)
	}
	if !p.fromOpen && !c.trustsOwnCuts() && p.fruitless <= patientLooks {
		c.look(l)
		return
	}
	c.baseline.replace(l)
	switch {
	case p.helped: // the backend is slower, and overloaded as well
		c.endProbe(reading, p.previous)
	case p.fromOpen:
		c.reseed(reading)
		c.enter(open)
	default:
		c.reseed(reading)
		c.startLimiting(max(p.first, c.regulator.accustomed))
	}
}

// endProbe hands over to the regulator, given an allowance that left no queue.
func (c *Controller) endProbe(reading *signals.Reading, drained float64) {
	knee := drained / (1 - c.gains.ProbeDepth)
	c.reseed(reading)
	c.startLimiting(max(min(knee*(1+c.delayTarget(knee)), c.probe.first), leastAllowance))
}

// reseed keeps the queue that a probe has drained from being corrected again.
func (c *Controller) reseed(reading *signals.Reading) {
	c.meter.Short.Reseed(reading)
	c.meter.Long.Reseed(reading)
}
