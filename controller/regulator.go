package controller

import (
	"math"

	"github.com/flyball-go/flyball/signals"
)

const (
	// leastAllowance is one call in flight a fiftieth of the time, which lets
	// fifty limiters share each worker.
	leastAllowance = 0.02

	// A limiter aims to queue up to about sharedQueue calls, fewer as its allowance
	// nears sharedKnee. The smaller its share, the more delay it accepts, which
	// pulls limiters on one backend towards equal shares.
	sharedQueue = 3.2
	sharedKnee  = 1.5
	// Below crowdKnee that delay would make calls late, so it rises by only crowdSlope for each e-fold.
	crowdKnee  = 8
	crowdSlope = 0.24
	// Alone it queues soloQueue calls, plus a delay of driftMargin that absorbs
	// drift in the baseline, unless queueing slows the backend down.
	soloQueue   = 1.2
	driftMargin = 0.2
	// The target also allows doubtSigmas of the baseline's own error, up to mostDoubt.
	// Below an allowance of doubtfulAllowance the target is high enough without.
	doubtSigmas       = 1.5
	mostDoubt         = 0.3
	doubtfulAllowance = 8
	// A limiter that is not known to be alone cannot test its baseline between
	// beats. From an allowance of stiffAllowance up it yields less instead: its
	// target rises by stiffness for each e-fold below what it is accustomed to.
	stiffness      = 1.5
	stiffAllowance = 12

	// gainPerCall bounds the correction that one call makes, so that noise averages out.
	gainPerCall = 0.03
	// A delay under flatShare of the target shows spare capacity. Growth then starts
	// at firstGrowth a round trip, doubles each growthDoubling, and stops at mostGrowth.
	flatShare      = 0.4
	firstGrowth    = 0.04
	growthDoubling = 1.5
	mostGrowth     = 0.4
	// An allowance is in use if calls are refused or fill usedShare of it.
	usedRefusals = 0.01
	usedShare    = 0.8

	// The accustomed allowance follows the real one with these time constants, in round trips.
	accustomUp   = 48
	accustomDown = 256
	// A limiter that refuses under lightShedding of its calls is not in a crowd's standoff.
	lightShedding = 0.15
	// An allowance is squeezed when it has fallen by squeezeFactor and squeezeCalls more.
	squeezeFactor = 1.35
	squeezeCalls  = 2
	// It is starved when throughput is down to starvedShare of its best in servedMemory round trips.
	starvedShare = 0.3
	// That is not judged below starvedCalls in flight, where a crowd's shares swing as much.
	starvedCalls = 0.9
	servedMemory = 1024

	// Shedding that lasts waryHiccups is an overload to remember.
	waryHiccups = 10

	// After calmRoundTrips with no refusal and no queue the backend counts as
	// healthy. The allowance stays until forgetRoundTrips, in case the overload returns.
	calmRoundTrips   = 16
	forgetRoundTrips = 128
)

// The regulator sets the allowance under overload. It is an integrator that
// holds the queueing delay at a target.
type regulator struct {
	allowance  float64
	accustomed float64
	shedding   float64     // the usual share of calls refused
	served     signals.QPS // the best lately
	flatFor    float64     // round trips
	calmFor    float64     // round trips
}

func (r *regulator) calm() bool { return r.calmFor > calmRoundTrips }

func (r *regulator) squeezed() bool {
	return r.allowance*(squeezeFactor+squeezeCalls/r.accustomed) < r.accustomed
}

func (c *Controller) startLimiting(allowance float64) {
	c.regulator = regulator{allowance: allowance, accustomed: allowance, shedding: c.regulator.shedding}
	c.enter(limiting)
	c.scheduleBeat()
	if !c.nudge.alone {
		c.scheduleNudge(1)
	}
}

// delayTarget is the queueing delay to aim for at an allowance.
func (c *Controller) delayTarget(allowance float64) float64 {
	allowance = max(allowance, leastAllowance)
	target := c.gains.Tolerance + sharedQueue/(max(allowance, crowdKnee)+sharedKnee) + crowdSlope*math.Log(max(crowdKnee/allowance, 1))
	if c.nudge.alone {
		target = c.gains.Tolerance + soloQueue/max(allowance, 1) + driftMargin*(1-c.nudge.contention())
	}
	doubt := doubtSigmas * c.baseline.noise() / math.Sqrt(c.baseline.latency.Samples+1)
	target += min(doubt, mostDoubt) * min(allowance/doubtfulAllowance, 1)
	return min(target, c.config.delayBudget(c.baseline.mean())/2)
}

func (c *Controller) regulate() {
	r, batch := &c.regulator, &c.meter.Batch
	target, delay := c.delayTarget(r.allowance), c.baseline.delay(c.meter.Short.Latency().Level)
	if !c.nudge.alone && r.allowance < r.accustomed {
		target += stiffness * math.Log(r.accustomed/r.allowance) * clamp(r.accustomed/stiffAllowance-1, 0, 1)
	}
	// The loop's clock runs on loaded round trips, and stands still when no call ends.
	elapsed, calls := over(batch.Elapsed(), c.roundTrips(1+max(delay, 0))), batch.Latency().Samples
	progress := min(elapsed, calls/windowCalls)

	r.calmFor += min(elapsed, calls)
	if c.mayBeAHiccup() {
		delay = min(delay, target)
	}
	if batch.Refusals() > 0 || delay > target {
		r.calmFor = 0
	}
	gain := min(c.gains.Correction*elapsed, gainPerCall*calls, 0.5)
	c.correct(gain*math.Log((1+target)/max(1+delay, 0.5)), progress, delay < flatShare*target)
	c.accustom(progress, delay < target)
	c.handOver(delay, target)
}

// handOver passes control to another mechanism when one is called for.
func (c *Controller) handOver(delay, target float64) {
	switch r := &c.regulator; {
	case c.sparse():
		c.phase = open
	case c.mayBeAHiccup() && r.calmFor <= forgetRoundTrips:
	case c.alarmedWhileLimiting():
		c.startProbe(min(usage(c.meter), r.allowance), c.meter.Short.Latency())
	case delay > target && (r.squeezed() && c.trustsOwnCuts() || c.starved()):
		c.startProbe(r.allowance, c.meter.Short.Latency())
	case c.nudgeIsDue(target):
		c.startNudge()
	case r.calmFor > forgetRoundTrips:
		c.phase = open
	}
}

// correct moves the allowance by a logarithmic change, or faster while latency
// is flat. An allowance that is not in use does not grow.
func (c *Controller) correct(change, progress float64, flat bool) {
	r, inFlight := &c.regulator, usage(c.meter)
	used := c.regulatorBinds() && (c.meter.Short.RefusedShare() > usedRefusals || inFlight > usedShare*r.allowance)
	if flat && used {
		r.flatFor += progress
		change = max(change, progress*min(firstGrowth*math.Exp2(r.flatFor/growthDoubling), mostGrowth))
	} else {
		r.flatFor = 0
	}
	if used || change < 0 && !r.calm() {
		// An allowance far below what MinRate lets in would have a long way to grow back.
		least := max(c.config.leastInFlight(c.baseline.mean(), c.price.usual()), leastAllowance)
		r.allowance = max(min(r.allowance*math.Exp(change), max(r.allowance, headroomFactor*inFlight+headroomCalls)), least)
	}
}

func (c *Controller) accustom(progress float64, onTarget bool) {
	r := &c.regulator
	r.served = max(r.served*signals.QPS(math.Exp(-progress/servedMemory)), min(c.meter.Long.Succeeded(), signals.Per(r.accustomed, c.baseline.mean())))
	if r.allowance > r.accustomed {
		r.accustomed += (r.allowance - r.accustomed) * min(progress/accustomUp, 1)
	} else if !c.trustsOwnCuts() {
		r.accustomed += (r.allowance - r.accustomed) * min(progress/accustomDown, 1)
	}
	if onTarget && !r.squeezed() {
		c.rememberOverload()
		r.shedding += (c.meter.Long.RefusedShare() - r.shedding) * min(progress/calmRoundTrips, 1)
	}
}

// rememberOverload notes what a lasting overload has shown, for the next one.
func (c *Controller) rememberOverload() {
	r, lasted := &c.regulator, c.now-c.beat.overloadBegan
	if r.flatFor > 0 {
		return
	}
	if lasted > waryHiccups*hiccup && c.meter.Long.RefusedShare() > heavyShedding {
		c.headroom.wary = waryFor
	}
	if lasted > c.roundTrips(accustomUp) && !r.calm() && min(r.accustomed, r.allowance) > presumedAllowance {
		c.nudge.large = true
	}
}

// starved reports a fall in throughput so deep that the baseline must be in doubt, whoever shares the backend.
func (c *Controller) starved() bool {
	return c.regulator.served.Over(c.baseline.mean()) > starvedCalls && c.meter.Long.Succeeded() < starvedShare*c.regulator.served
}

// regulatorBinds is false while some other limit is tighter.
func (c *Controller) regulatorBinds() bool {
	bounded := c.config.bound(c.last)
	capped := bounded.Rate < c.last.Rate || bounded.InFlight < c.last.InFlight
	return c.last.Reason != Failing && c.last.Reason != Throttled && !capped
}

// shedding reports whether the regulator is what holds the traffic back.
func (c *Controller) shedding() bool { return !c.regulator.calm() && c.regulatorBinds() }

// trustsOwnCuts reports whether a cut that leaves latency unchanged proves
// anything. On a shared, overloaded backend, the others just take up the slack.
func (c *Controller) trustsOwnCuts() bool {
	return c.nudge.alone || c.regulator.shedding < lightShedding || c.nudge.presumedAlone()
}
