// Package controller is the feedback law: signals in; a rate, a capacity, an
// in-flight cap and a reason out. It reads no clock and takes no lock.
//
// The law keeps one number, the allowance: how many calls to have at the
// backend. Each mechanism that moves or bounds it has a file of its own, and
// docs/control.md explains them together. A "round trip" is the backend's
// unloaded mean latency, and every delay here is measured in round trips.
package controller

import (
	"time"

	"github.com/flyball-go/flyball/signals"
)

// A Controller retunes the limits of one limiter. It is not safe for concurrent use.
type Controller struct {
	config Config
	gains  Gains // the config's, tightened to meet the latency target
	meter  *signals.Meter
	now    time.Duration

	baseline  baseline
	headroom  headroom
	pileup    pileup
	turns     turns
	trickle   trickle
	regulator regulator
	probe     probe
	beat      beat
	nudge     nudge
	ceiling   ceiling
	pacer     *pacer // nil until a call is throttled
	price     price

	phase phase
	held  bool
	born  time.Duration // when the baseline was first known; zero after the first probe
	ebbed time.Duration
	last  Decision // before the config's bounds
}

// A phase names the mechanism that sets the allowance.
type phase uint8

const (
	open     phase = iota // the headroom, well above the traffic
	limiting              // the regulator
	probing               // the probe
	dipping               // the beat
	nudging               // the nudge
)

// New returns a controller with the default [Config]. It takes over the rolling
// and tuning of meter, to which the caller reports calls. Times are offsets
// from the Unix epoch, so that controllers on different hosts keep one beat.
func New(now time.Duration, meter *signals.Meter) *Controller {
	c := &Controller{config: Config{Gains: DefaultGains()}, gains: DefaultGains(), meter: meter, now: now}
	c.regulator.shedding = 0.5 // until measured, assume the worst
	meter.Follow(signals.Plan{From: now, Calls: firstCohort})
	c.tuneMeter()
	c.last = c.decide()
	return c
}

// Configure replaces the config and keeps what was learned. On an error, which
// names the field, nothing changes.
func (c *Controller) Configure(config Config) error {
	config, err := config.resolve()
	if err == nil {
		c.config = config
	}
	return err
}

// Update folds in the calls since the last one and decides anew. Call it a few
// times each round trip, and after each failure or throttle.
func (c *Controller) Update(now time.Duration) Decision {
	expired := c.Expired(now)
	c.now = now
	c.meter.Roll(now)
	if c.held {
		c.resume()
	}
	if expired {
		c.enter(open)
	}
	c.watchTrickle()
	c.noteEbb()
	c.turns.follow(&c.meter.Batch, c.phase != open)
	c.baseline.track(c.meter)
	roundTrip := c.baseline.mean()
	c.gains = c.config.gainsFor(roundTrip)
	c.headroom.update(c.meter, roundTrip, c.baseline.known())
	c.price.follow(&c.meter.Batch)
	c.pace(roundTrip)
	if c.baseline.known() {
		c.ceiling.update(now, c.meter, roundTrip, c.phase == open)
	}

	switch c.phase {
	case open:
		c.learn()
		if c.phase == open {
			c.watchPileup()
		}
		if c.phase == open {
			c.watch()
		}
	case limiting:
		c.learn()
		c.regulate()
	case probing:
		c.judgeProbe()
	case dipping:
		c.judgeDip()
	case nudging:
		c.judgeNudge()
	}
	c.keepBeat()
	c.tuneMeter()
	c.last = c.decide()
	return c.config.bound(c.last)
}

// Hold stands in for Update while a breaker has stopped the traffic. The limits
// stay as they are, since an outage shows nothing about a working backend.
func (c *Controller) Hold(now time.Duration) Decision {
	c.held = true
	c.meter.Roll(now)
	held := c.config.bound(c.last)
	if held.Reason == Healthy {
		held.Reason = Failing
	}
	return held
}

// The limits for a queue lapse after expiryRoundTrips with no call, and at least shortestExpiry.
const (
	expiryRoundTrips = 1024
	shortestExpiry   = time.Hour
)

// Expired reports whether the next update will drop the limits that were set for a queue.
func (c *Controller) Expired(now time.Duration) bool {
	return c.phase != open && c.meter.InFlight() == 0 && now-c.now > max(shortestExpiry, c.roundTrips(expiryRoundTrips))
}

// resume goes back to how things stood before the outage.
func (c *Controller) resume() {
	c.held = false
	c.forgetWindows()
	c.ceiling.release()
	if c.phase == open || c.fromOpen() {
		c.headroom.proven = max(c.headroom.proven*restartShare, min(c.headroom.proven, 1))
		c.enter(open)
	} else {
		c.startLimiting(c.regulator.accustomed)
	}
}

func (c *Controller) forgetWindows() {
	c.meter.Short, c.meter.Long, c.meter.Batch = signals.Window{}, signals.Window{}, signals.Reading{}
}

// enter begins a phase in which the baseline is being learned.
func (c *Controller) enter(next phase) {
	c.phase = next
	c.followNext()
}

// roundTrips returns so many round trips as a span of time.
func (c *Controller) roundTrips(count float64) time.Duration { return scale(c.baseline.mean(), count) }

// usage is the concurrency that calls have met lately, in bursts or on average.
func usage(m *signals.Meter) float64 { return max(m.Short.InFlight(), m.Short.Depth()-1) }

const (
	// longWindow is the long half-life over the short one.
	longWindow = 8
	// A round trip of the short window is stretched to hold windowCalls calls, so
	// that no one call decides.
	windowCalls = 4
	// It is also stretched to hold this share of a burst, up to longestBurst round
	// trips: between bursts, only the slow calls finish.
	burstShare   = 0.7
	longestBurst = 8
	// blindHalfLife serves until a round trip is known.
	blindHalfLife = time.Minute
)

func (c *Controller) tuneMeter() {
	halfLife := blindHalfLife
	if roundTrip := c.baseline.mean(); roundTrip > 0 {
		enoughCalls := scale(c.meter.Short.Finished().Interval(), windowCalls)
		burst := scale(c.meter.Long.Admitted().Interval(), burstShare*c.meter.Long.Depth())
		halfLife = scale(max(roundTrip, enoughCalls, min(burst, longestBurst*roundTrip)), c.gains.HalfLife)
	}
	c.meter.Tune(signals.Tuning{ShortHalfLife: halfLife, LongHalfLife: longWindow * halfLife, Prompt: c.roundTrips(promptRoundTrips)})
}
