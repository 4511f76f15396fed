package controller

import (
	"math"
	"math/bits"
	"time"

	"github.com/flyball-go/flyball/signals"
)

const (
	// errorRise is the rise in errors, as a share of the calls that usually succeed, to watch for.
	errorRise = 0.25
	// errorMemory is the number of calls that the usual error rate is averaged over.
	errorMemory = 500
	// Measuring starts after measureLag round trips, which lets one bad instant pass.
	// It takes measuredFailures and fewestMeasured calls, or mostMeasured calls.
	measureLag       = 0.1
	measuredFailures = 8
	fewestMeasured   = 12
	mostMeasured     = 100
	// An error rate below worthTesting costs less than the cut that would test it.
	worthTesting = 0.1
	// With under leastSucceeding calls in flight that succeed, those take too little
	// of the backend to make others fail, and a cut would refuse them for nothing.
	leastSucceeding = 0.4

	// A test cuts to testCut of the calls that were succeeding, within these shares of the usage.
	testCut        = 0.9
	deepestTestCut = 0.5
	mildestTestCut = 0.85
	// It lasts for as many calls as would have brought testedFailures.
	testedFailures = 6
	// With no success at all it lasts barrenCalls: a busy route that always fails can hide a quiet one.
	barrenCalls = 64
	// The errors have gone below goneShare of what they were, and fallen below fallenShare.
	goneShare   = 0.2
	fallenShare = 0.5
	// Where most calls fail, it is a fall too if the share that succeeds rises by
	// successRise and successSigmas.
	successRise   = 1.3
	successSigmas = 1.5
	// To see that, the measure and the test then wait for so many successes.
	measuredSuccesses = 24
	testedSuccesses   = 8

	// Each failure lowers the ceiling by stepShare of it, or by one call if that is less.
	stepShare = 0.04
	// A cycle of successes raises it by as much. Small ceilings have shorter cycles, by
	// cycleExponent, so that they recover in time and shares even out.
	shortestCycle = 32
	longestCycle  = 200
	cycleExponent = 0.7
	// After quietCycles with no failure, the rise doubles doublingsPerCycle times a cycle.
	quietCycles       = 1.5
	doublingsPerCycle = 6
	// A ceiling that has fallen to suspectFall is dropped or measured again: these errors may not be load.
	suspectFall = 0.45
	// One that stands unusedFactor above the usage is dropped.
	unusedFactor = 4
	// A retest waits for retestSuccesses. That and the gap in beats double each time, mostRetests times.
	retestSuccesses = 100
	mostRetests     = 4
)

// The ceiling bounds the allowance where overload shows as errors and not as
// latency. When errors rise it measures them, cuts, and looks. If they go, it
// holds just below where they start. If they stay, they become the usual rate.
type ceiling struct {
	usual   usualShare
	retests int

	stage ceilingStage
	level float64 // zero for none
	top   float64 // where it has been holding
	quiet float64 // successes since a failure

	from     time.Duration
	counted  count   // since from
	measured count   // before the test
	before   float64 // the excess that the test is to remove
}

type ceilingStage uint8

const (
	watching ceilingStage = iota
	measuring
	testing
	holding
)

func (c *ceiling) allowance() float64 {
	if c.level == 0 {
		return math.Inf(1)
	}
	return c.level
}

func (c *ceiling) release() {
	*c = ceiling{usual: usualShare{share: c.usual.share, calls: c.usual.calls}, retests: c.retests}
}

func (c *ceiling) adopt() { *c = ceiling{usual: c.counted.asUsual(), retests: c.retests} }

// retest forgets a high usual rate on a beat. On a shared backend one limiter's
// cut does not stop the errors, but everyone's together may.
func (c *ceiling) retest(beat uint64) {
	if c.usual.share > worthTesting && bits.TrailingZeros64(beat) >= c.retests && c.counted.good >= float64(int(retestSuccesses)<<c.retests) {
		c.usual, c.retests = usualShare{}, min(c.retests+1, mostRetests)
	}
}

func (c *ceiling) begin(stage ceilingStage, from time.Duration) {
	c.stage, c.from, c.counted, c.usual.surprise, c.quiet = stage, from, count{}, 0, 0
	c.top = c.level
}

// excess is the share of the calls that would usually succeed that failed.
func (c *ceiling) excess() float64 { return (c.counted.share() - c.usual.share) / (1 - c.usual.share) }

// update counts timeouts as failures if asked: a timeout close to the baseline
// hides the delay that would raise the alarm.
func (c *ceiling) update(now time.Duration, m *signals.Meter, roundTrip time.Duration, timeoutsFail bool) {
	failures, successes := m.Batch.Failures(), m.Batch.Successes()
	if timeoutsFail {
		failures += m.Batch.Timeouts()
	}
	c.usual.observe(failures, successes, errorRise*(1-c.usual.share))
	if c.stage == testing && c.counted.calls() == 0 && m.InFlight() > wholeCalls(c.level) {
		c.from = max(c.from, now+roundTrip/2) // the cut has yet to take hold
	}
	if now >= c.from {
		c.counted.add(failures, successes)
	}
	switch c.stage {
	case watching:
		c.usual.follow(failures, successes, errorMemory)
		if c.usual.unusual() {
			c.begin(measuring, now+scale(roundTrip, measureLag))
		}
	case measuring:
		c.judgeMeasure(now+roundTrip, usage(m), max(m.Short.Succeeded(), m.Long.Succeeded()).Over(roundTrip))
	case testing:
		c.judgeTest(now+roundTrip, usage(m))
	case holding:
		c.hold(failures, successes)
		c.judgeHold(now, m.Long.Depth())
	}
}

func (c *ceiling) judgeMeasure(settled time.Duration, inFlight, succeeding float64) {
	calls, usual := c.counted.calls(), max(c.usual.share, leastUsual)
	noise := math.Sqrt(usual / (1 - usual) / calls)
	switch {
	case calls < fewestMeasured || c.counted.bad < measuredFailures && calls < mostMeasured:
	case c.counted.wantsSuccesses(measuredSuccesses):
	case succeeding >= leastSucceeding && c.counted.share() > worthTesting+noise && c.excess() > noise:
		c.test(settled, inFlight)
	case c.level > 0 && c.excess() < leastUsual:
		c.begin(holding, 0)
	default:
		c.adopt()
	}
}

func (c *ceiling) test(settled time.Duration, inFlight float64) {
	c.before, c.measured = c.excess(), c.counted
	c.level = max(min(c.allowance(), inFlight)*clamp(testCut*(1-c.before), deepestTestCut, mildestTestCut), leastAllowance)
	c.begin(testing, settled)
}

func (c *ceiling) judgeTest(settled time.Duration, inFlight float64) {
	switch {
	case c.counted.calls() < max(testedFailures/c.before, fewestMeasured, c.level), c.counted.good == 0 && c.counted.calls() < barrenCalls:
	case c.level > thinAllowance && c.counted.wantsSuccesses(testedSuccesses):
	case c.excess() < goneShare*c.before:
		c.usual.share = min(c.usual.share, c.counted.share())
		c.begin(holding, 0)
		c.quiet = quietCycles * c.cycle() // the cut was deeper than needed
	case c.counted.good == 0 || c.excess() < fallenShare*c.before || c.successesRose():
		c.test(settled, inFlight)
	default:
		c.adopt()
	}
}

// successesRose sees a fall in errors that are still most of the calls, as under many times the capacity.
func (c *ceiling) successesRose() bool {
	before, now := c.measured.good/c.measured.calls(), c.counted.good/c.counted.calls()
	noise := math.Sqrt(before * (1 - before) * (1/c.measured.calls() + 1/c.counted.calls()))
	return c.level > thinAllowance && now > successRise*before && now > before+successSigmas*noise
}

func (c *ceiling) cycle() float64 {
	return min(shortestCycle*math.Pow(c.level, cycleExponent), longestCycle)
}

func (c *ceiling) hold(failures, successes float64) {
	step, cycle := min(stepShare*c.level, 1), c.cycle()
	c.quiet += successes
	if failures > 0 && (c.usual.share < leastUsual || c.usual.surprise > unusualSurprise/2) {
		c.quiet = 0
	}
	c.usual.surprise = min(c.usual.surprise, unusualSurprise)

	overdue := c.quiet - max(quietCycles*cycle, 2*c.level)
	rise := successes * step / cycle * math.Exp2(clamp(overdue/max(cycle/doublingsPerCycle, c.level/2), 0, 32))
	fall := step * (failures - c.usual.share*(failures+successes))
	c.level = max(c.level+min(rise, successes/2)-fall, c.level*deepestTestCut, leastAllowance)
	c.top += max(c.level-c.top, 0) * min(successes/(unusedFactor*cycle), 1)
}

func (c *ceiling) judgeHold(now time.Duration, depth float64) {
	switch {
	case c.counted.bad >= testedFailures && c.counted.calls() >= c.level && c.counted.calls() < longestCycle && c.excess() > fallenShare*c.before:
		c.release() // the test passed by luck, so start over
	case c.level < suspectFall*c.top && c.counted.share() < worthTesting:
		c.adopt() // so few errors at half the load are not from load
	case c.level < suspectFall*c.top:
		c.begin(measuring, now)
	case c.level > unusedFactor*(depth+headroomCalls):
		c.release()
	}
}
