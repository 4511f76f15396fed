package controller

import (
	"math/bits"
	"time"

	"github.com/flyball-go/flyball/signals"
)

const (
	// The period is the first power of two, in nanoseconds, above periodRoundTrips.
	// Limiters whose baselines differ then still share every other beat.
	periodRoundTrips = 200
	// While an overload is young and the baseline rests on under settledSamples,
	// beats come youngBeats times as often.
	youngBeats     = 4
	settledSamples = 200
	// Once it is settled, a limiter that is not one of a crowd keeps one beat in settledBeats.
	settledBeats = 2
	// A beat that is noticed lateRoundTrips late is over.
	lateRoundTrips = 8

	// A limiter with an allowance under smallAllowance cannot drain the queue itself.
	// It lets drainRoundTrips pass, and then looks for dipRoundTrips.
	smallAllowance  = 8
	drainRoundTrips = 3
	dipRoundTrips   = 8
	// Below one call in flight, a dip goes deeper, down to crowdDip of the usual:
	// in a crowd, newcomers are not yet dipping.
	crowdDip = 0.25
	// From largeAllowance up, a limiter's own dip is enough to raise its baseline.
	largeAllowance = 16
	// The baseline weighs as dipMemory samples beside a dip's, or as doubtedMemory
	// if the dip was higherSigmas above it.
	dipMemory     = 200
	doubtedMemory = 12
	higherSigmas  = 3

	// A listener's round trip is inflated by the queue, so it starts and stops sooner.
	listenAfter = 2.3
	listenFor   = 5
	// It believes in a dip of at least heardDepth, seen over heardCalls calls at
	// heardSigmas, to which each beat in a row gave hintSigmas.
	heardDepth  = 0.25
	heardCalls  = 3
	heardSigmas = 4.5
	hintSigmas  = 1.5
	// joinFactor starts its allowance above its usage, so that joining refuses nothing by itself.
	joinFactor = 1.5
)

// The beat keeps the baseline true under a long overload. At times fixed by the
// wall clock, every limiter that is shedding dips below the knee, so even a
// backend that many share drains and shows its unloaded latency.
//
// The other limiters listen. One that started during the overload takes the
// loaded latency for normal, until it hears it dip on the beat.
type beat struct {
	period        time.Duration
	next          time.Duration
	overloadBegan time.Duration

	allowance float64 // during a dip
	mayRaise  bool    // every limiter is sure to be dipping

	listening     bool
	around, heard signals.Latency // between beats, and on them
}

func (c *Controller) scheduleBeat() {
	b := &c.beat
	b.period = 1 << bits.Len64(uint64(c.roundTrips(periodRoundTrips)))
	interval := b.period
	switch {
	case c.phase == open:
		interval /= 2
	case c.now-b.overloadBegan < b.period && c.baseline.latency.Samples < settledSamples:
		interval /= youngBeats
	case c.nudge.alone || c.regulator.accustomed > thinAllowance && c.baseline.latency.Samples >= settledSamples:
		interval *= settledBeats
	}
	b.next = c.now - c.now%interval + interval
}

func (c *Controller) keepBeat() {
	b := &c.beat
	if c.now < b.next || !c.baseline.known() {
		return
	}
	at, period := b.next, b.period
	c.scheduleBeat()
	if period == 0 || c.now-at > c.roundTrips(lateRoundTrips) || c.phase == probing {
		return
	}
	if at%period == 0 {
		c.ceiling.retest(uint64(at / period))
	}
	if c.phase != open && c.shedding() && c.regulator.flatFor <= growingRoundTrips {
		c.startDip(at, at%(2*period) == 0)
		return
	}
	if c.phase == open || c.phase == limiting {
		b.listening, b.around = true, c.meter.Long.Latency()
		c.followBeat(at, listenAfter, listenFor)
	}
}

func (c *Controller) followBeat(at time.Duration, after, span float64) {
	from := at + c.roundTrips(after)
	c.meter.Follow(signals.Plan{From: from, Until: from + c.roundTrips(span), Calls: mostLookedAt, MinSpan: c.roundTrips(1)})
}

func (c *Controller) startDip(at time.Duration, sharedByAll bool) {
	b, r := &c.beat, &c.regulator
	c.phase = dipping
	b.allowance = c.belowKnee(r.allowance, c.meter.Long.Latency())
	b.mayRaise = sharedByAll || c.nudge.alone || r.allowance > largeAllowance
	if b.allowance < smallAllowance && !c.nudge.alone {
		b.allowance *= clamp(b.allowance, crowdDip, 1)
		c.followBeat(at, drainRoundTrips, dipRoundTrips)
	} else {
		c.followBeat(c.now, 0, dipRoundTrips)
	}
	if sharedByAll {
		c.scheduleNudge(3)
	}
}

func (c *Controller) judgeDip() {
	reading, ok := c.matured()
	if !ok {
		return
	}
	switch l, b := reading.Latency(), &c.baseline; {
	case reading.Successes() == 0 || reading.TimeoutShare() > lookTimeouts:
	case c.belowBaseline(l): // the baseline was too high, so there may be a queue yet
		b.replace(l)
		c.startProbe(c.beat.allowance, l)
		c.probe.first, c.probe.helped = c.regulator.allowance, true
		return
	case c.beat.allowance > smallAllowance && b.delay(l.Level) > mildDelay/2 && c.trustsOwnCuts(): // the dip may have been too shallow
		c.startProbe(c.beat.allowance, l)
		c.probe.first = c.regulator.allowance
		return
	case c.beat.mayRaise && b.sigmas(l) > higherSigmas:
		b.doubt(doubtedMemory)
		b.merge(l)
	case c.beat.mayRaise || l.Level < b.latency.Level:
		b.doubt(dipMemory)
		b.merge(l)
	}
	c.regulator.accustomed = c.regulator.allowance
	c.enter(limiting)
}

// hear takes in the latency on a beat at which this limiter did not dip.
func (c *Controller) hear(l signals.Latency) {
	b := &c.beat
	if b.around.Samples < laterCohort/2 || sigmas(l, b.around, b.around.Spread) > -hintSigmas {
		b.heard = signals.Latency{}
		return
	}
	b.heard = b.heard.Pool(l)
	if b.heard.Samples < heardCalls || sigmas(b.heard, b.around, b.around.Spread) > -heardSigmas ||
		b.heard.Level > min(b.around.Level-heardDepth, c.baseline.latency.Level) {
		return
	}
	c.baseline.replace(b.heard)
	b.heard = signals.Latency{}
	if c.phase == open {
		c.startLimiting(max(joinFactor*usage(c.meter), leastAllowance))
	}
}
