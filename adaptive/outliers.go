package adaptive

import "time"

const (
	// A success counts as usual from usualShare of the baseline. A quicker one may have come from a cache.
	usualShare = 0.75
	// Their latency is averaged over usualMemory calls, each counted at no more than mostLoaded times it.
	usualMemory = 8
	// A timeout is stray from strayFactor times that latency.
	strayFactor = 2
	// A call is overtaken by one admitted overtakenRoundTrips later, and at least shortestOverdue.
	overtakenRoundTrips = 12
)

// usualCalls follows the successes that did a usual call's work. A queue would delay
// those too, so a call that is slow while they are not says nothing about the load.
type usualCalls struct {
	newestStart, lastEnd time.Duration // zero if none
	latency              time.Duration
	// Timeouts since the last of them, and usually between two.
	run, usualRun float32
	// knownStray is the age at which callers have been seen to give up on a healthy backend.
	// Without it the same timeout would be stray one moment, and look like a queue the next.
	knownStray time.Duration
}

func (u *usualCalls) succeed(now, start, baseline time.Duration) {
	if latency := now - start; float64(latency) >= usualShare*float64(baseline) {
		u.newestStart, u.lastEnd = max(u.newestStart, start), now
		u.latency += (min(latency, mostLoaded*max(u.latency, baseline)) - u.latency) / usualMemory
		u.run, u.usualRun = 0, u.usualRun+(u.run-u.usualRun)/usualMemory
	}
}

// timeOut notes a timeout, and whether it was a stray one with no overload in sight.
func (u *usualCalls) timeOut(age, baseline time.Duration, harmless bool) {
	if u.run++; harmless && age > strayFactor*u.latency && u.latency < strayFactor*baseline {
		u.knownStray = age + age/8 // timers are not exact
	}
}

// stray reports whether usual calls kept succeeding, much sooner, while a call timed out at an age.
func (u *usualCalls) stray(now, age, usualGap time.Duration) bool {
	recent := now-u.lastEnd < max(age-u.latency, patienceGaps*usualGap) || u.run < patienceGaps*u.usualRun
	return u.lastEnd != 0 && (age > strayFactor*u.latency || age <= u.knownStray) && recent
}

// overtakenAge is the age from which calls have been overtaken, as long polls are.
func (u *usualCalls) overtakenAge(now, baseline time.Duration) time.Duration {
	return now - u.newestStart + max(overtakenRoundTrips*baseline, shortestOverdue)
}
