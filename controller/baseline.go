package controller

import (
	"math"
	"time"

	"github.com/flyball-go/flyball/signals"
)

const (
	// firstCohort is small, so that an overload at start-up has had no time to build.
	firstCohort = 8
	// laterCohort gives the level to about a tenth at a usual spread.
	laterCohort = 32

	// A first cohort with over swampedTimeouts shows only the timeout.
	swampedTimeouts = 0.5

	// A cohort is mature when all but stragglerShare of it has ended, or when the
	// rest is a minority older than stragglerAge times the cohort's mean.
	stragglerShare = 0.03
	stragglerAge   = 4

	// Cohorts come without end, and like calls come together, so one must lie replaceSigmas
	// below the baseline to replace it. One within mergeSigmas is the same level again.
	replaceSigmas = 6
	mergeSigmas   = 2.5
	// sameLevel is a difference too small to matter, however sure.
	sameLevel = 0.03

	// memory is the most samples that the baseline weighs as, so that it can follow drift.
	memory = 1000
	// spreadMemory and tailMemory are the weights that those two keep when the level is replaced.
	spreadMemory = 8
	tailMemory   = 32
	// The tail is an average over tailCalls calls and at least tailRoundTrips.
	tailCalls      = 256
	tailRoundTrips = 8
	// Past a delay of tailDoubt the tail may only grow, and past tailBlind it stands
	// still: a fast-moving queue widens the latencies as a tail does.
	tailDoubt = 1
	tailBlind = 2
	// Timeouts above this share cut the tail off.
	tailTimeouts = 0.1
)

// The baseline is the backend's unloaded latency. Its level is compared with
// new latencies to find the queueing delay, since heavy tails hardly sway a
// level. Its mean, the round trip, is the typical latency plus a tail.
//
// It falls whenever calls are seen to be faster. It rises only by noise, or when
// shedding has been tried and has not helped.
type baseline struct {
	latency     signals.Latency // Mean is unused; Samples is zero until a cohort has matured
	typical     time.Duration
	tail        time.Duration // mean less typical, which a queue does not change
	tailSamples float64
}

func (b *baseline) known() bool { return b.latency.Samples > 0 }

// mean is the round trip: zero before any success, and a guess until known.
func (b *baseline) mean() time.Duration { return b.typical + b.tail }

// delay is the queueing delay that a level shows.
func (b *baseline) delay(level signals.Level) float64 {
	return over(level.Typical()-b.typical, b.mean())
}

// sureDelay is the delay that is left after allowing for noise.
func (b *baseline) sureDelay(l signals.Latency, noiseSigmas float64) float64 {
	if l.Samples < 1 {
		return 0
	}
	// If l is the more spread, the baseline's few calls may have missed a kind of call altogether.
	spread, widest := b.latency.Spread, max(b.latency.Spread, l.Spread)
	standardError := math.Sqrt(spread*spread/l.Samples + widest*widest/b.latency.Samples)
	return b.delay(l.Level - signals.Level(noiseSigmas*standardError))
}

// noise is the standard deviation of the delay that one call shows.
func (b *baseline) noise() float64 {
	return max(b.latency.Spread*over(b.typical, b.mean()), leastSpread)
}

// sigmas returns how many standard errors l lies above the baseline.
func (b *baseline) sigmas(l signals.Latency) float64 {
	if math.Abs(float64(l.Level-b.latency.Level)) < sameLevel {
		return 0
	}
	return sigmas(l, b.latency, b.latency.Spread)
}

func tailOf(l signals.Latency) time.Duration { return max(l.Mean-l.Level.Typical(), 0) }

// track follows the tail all the time, so that a new mix of slow calls does not
// pass for a queue.
func (b *baseline) track(m *signals.Meter) {
	if !b.known() {
		if l := m.Long.Latency(); m.Long.Successes() > 0 {
			b.typical, b.tail = l.Level.Typical(), tailOf(l)
		}
		return
	}
	calls := min(m.Batch.Successes(), tailCalls/tailRoundTrips*over(m.Batch.Elapsed(), b.mean()))
	recent := m.Short.Latency()
	delay, tail := b.delay(recent.Level), tailOf(recent)
	if calls == 0 || delay > tailBlind || m.Short.TimeoutShare() > tailTimeouts {
		return
	}
	if delay > tailDoubt {
		tail = max(scale(tail, over(b.typical, recent.Level.Typical())), b.tail)
	}
	b.tailSamples = min(b.tailSamples+calls, tailCalls)
	b.tail += scale(tail-b.tail, min(calls/b.tailSamples, 1))
}

// replace takes l as the new baseline.
func (b *baseline) replace(l signals.Latency) {
	typical, tail := l.Level.Typical(), tailOf(l)
	if b.known() {
		// Few calls say little of a tail. A longer route keeps it and slower work scales it.
		scaled := scale(b.tail, over(typical, b.typical))
		tail = min(max(tail, min(b.tail, scaled)), max(b.tail, scaled))
		b.doubt(spreadMemory)
		l.Spread = b.latency.Pool(l).Spread
	}
	l.Spread = max(l.Spread, leastSpread)
	*b = baseline{latency: l, typical: typical, tail: tail, tailSamples: l.Samples + min(b.tailSamples, tailMemory)}
}

// merge averages l into the baseline.
func (b *baseline) merge(l signals.Latency) {
	b.doubt(max(memory-l.Samples, 0))
	l.Spread = max(l.Spread, leastSpread)
	b.latency = b.latency.Pool(l)
	b.typical = b.latency.Level.Typical()
}

// doubt lets the baseline weigh as no more than so many samples.
func (b *baseline) doubt(samples float64) { b.latency.Samples = min(b.latency.Samples, samples) }

// matured returns the cohort's reading once that can be trusted.
func (c *Controller) matured() (signals.Reading, bool) {
	cohort := &c.meter.Cohort
	if !cohort.Sealed(c.now) {
		return signals.Reading{}, false
	}
	reading := cohort.Read(c.now)
	share, age := cohort.Pending(c.now)
	return reading, share <= stragglerShare || share < 0.5 && over(age, reading.Latency().Mean) > stragglerAge
}

// learn feeds the baseline with one cohort after another.
func (c *Controller) learn() {
	reading, ok := c.matured()
	if !ok {
		return
	}
	switch l, b := reading.Latency(), &c.baseline; {
	case !b.known() && b.mean() > 0 && reading.TimeoutShare() > swampedTimeouts:
		// A call has succeeded, but the queue has outgrown the timeout. A baseline
		// as long as that would hide the timeouts, so the probe starts from half.
		b.replace(signals.Latency{Samples: 1, Mean: l.Mean / 2, Level: l.Level - math.Ln2, Spread: l.Spread})
		c.born = c.now
		c.startProbe(usage(c.meter), l)
		return
	case reading.Successes() == 0:
	case c.beat.listening:
		c.hear(l)
	case !b.known():
		b.replace(l)
		c.born, c.trickle.gaveBaseline = c.now, c.inTrickle()
	case b.sigmas(l) < -replaceSigmas:
		b.replace(l)
		c.trickle.gaveBaseline = c.inTrickle()
	case c.phase == open && (b.sigmas(l) < mergeSigmas || c.sparse()):
		b.merge(l)
	}
	c.followNext()
}

func (c *Controller) followNext() {
	c.beat.listening = false
	c.meter.Follow(signals.Plan{From: c.now, Calls: laterCohort, MinSpan: c.baseline.mean()})
}
