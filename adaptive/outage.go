package adaptive

import (
	"cmp"
	"time"

	"github.com/flyball-go/flyball/breaker"
	"github.com/flyball-go/flyball/controller"
	"github.com/flyball-go/flyball/signals"
)

const (
	// Calls must fail, with no success, for patienceRoundTrips before the breaker
	// opens. Those are loaded round trips, up to mostLoaded times the baseline.
	patienceRoundTrips = 2
	mostLoaded         = 4
	// It also waits patienceGaps of the usual gaps between successes, which chance
	// outlasts once in a million times: one busy route may be all that fails.
	patienceGaps = 14
	gapMemory    = 16
	// blindPatience serves until a call has succeeded.
	blindPatience = 20 * time.Millisecond
	// A timeout is a failure to the breaker after lateRoundTrips or, with none known, blindPatience.
	lateRoundTrips = 3

	// A silence is suspect after stallRoundTrips and shortestStall, or blindStall when
	// no call has succeeded, and once it outlasts the slowest recent success. The calls
	// out may be long polls, so room is made for canaries. If those stay unanswered for
	// canaryShare as long, the backend has stalled.
	stallRoundTrips = 12
	shortestStall   = 100 * time.Millisecond
	blindStall      = time.Second
	canaries        = 6
	canaryShare     = 0.5
	// The slowest success fades by one part in slowestMemory with each other.
	slowestMemory = 64

	// A call is overdue after overdueRoundTrips and shortestOverdue, or after
	// blindOverdue when no call has succeeded. It may be hung or forgotten.
	overdueRoundTrips = 64
	shortestOverdue   = 2 * time.Second
	blindOverdue      = 2 * time.Minute
	// maxOverdue bounds the memory that forgotten permits can hold.
	maxOverdue = 4096
)

// answers is what the engine remembers of calls that the backend answered.
type answers struct {
	newestSuccess signals.Call  // the last to be admitted
	lastSuccess   time.Duration // zero if none
	usualGap      time.Duration // between successes
	slowest       time.Duration // of recent successes

	// awaitedSince is the last answer or, if later, the end of the last idle spell.
	awaitedSince time.Duration
	suspect      bool
	suspectSince time.Duration
	canaries     int // admitted since the silence became suspect
	lastCanary   time.Duration
}

func (a *answers) succeeded() bool { return a.lastSuccess != 0 }

func (a *answers) await(now time.Duration) { a.awaitedSince, a.suspect, a.canaries = now, false, 0 }

// wantsCanary reports whether the next call should pass over the bucket and the adaptive cap.
func (a *answers) wantsCanary() bool { return a.suspect && a.canaries < canaries }

func (a *answers) admit(now time.Duration) {
	if a.wantsCanary() {
		a.canaries, a.lastCanary = a.canaries+1, now
	}
}

func (a *answers) succeed(now, latency time.Duration) {
	// An idle spell or an outage is not the usual gap, so one gap can only move it so far.
	if gap := now - a.lastSuccess; a.usualGap > 0 {
		a.usualGap += (min(gap, patienceGaps*a.usualGap+latency) - a.usualGap) / gapMemory
	} else if a.succeeded() {
		a.usualGap = min(gap, time.Second)
	}
	a.lastSuccess, a.slowest = max(now, 1), max(latency, a.slowest-a.slowest/slowestMemory)
	a.await(now)
}

// judge decides what an ended call shows, to the law and to the breaker.
func (e *Engine) judge(ticket Ticket, outcome signals.Outcome) (signals.Outcome, breaker.Result) {
	start := e.slots.at(ticket).call.Start
	switch age := e.now - start; outcome {
	case signals.Succeeded:
		if e.answers.suspect && start >= e.answers.suspectSince && e.answers.succeeded() {
			// A canary has overtaken the silent calls, so they stand in no queue.
			e.writeOff(e.now - e.answers.suspectSince + 1)
		}
		if e.slots.stageOf(ticket) < overdue {
			e.usual.succeed(e.now, start, e.limits.Baseline)
		}
		e.answers.succeed(e.now, age)
		e.noteAnswer(e.slots.at(ticket))
		e.noteSuccess(&e.slots.at(ticket).call)
		if since, failing := e.breaker.FailingSince(); !failing || start >= since-e.limits.Baseline/2 {
			return outcome, breaker.Success // not a straggler from before the trouble
		}
	case signals.TimedOut:
		return e.judgeTimeout(ticket, age)
	case signals.Failed:
		if e.answers.await(e.now); e.conclusive(ticket) {
			return outcome, breaker.Failure
		}
	case signals.Throttled:
		e.answers.await(e.now)
	case signals.Withdrawn:
	}
	return outcome, breaker.Inconclusive
}

func (e *Engine) judgeTimeout(ticket Ticket, age time.Duration) (signals.Outcome, breaker.Result) {
	// Any caller can give up early, and that is no fault of the backend's.
	if age <= e.limits.Baseline || !e.conclusive(ticket) {
		return signals.Withdrawn, breaker.Inconclusive
	}
	e.usual.timeOut(age, e.limits.Baseline, !e.limits.Overloaded && e.stray(age))
	if age > cmp.Or(lateRoundTrips*e.limits.Baseline, blindPatience) && !e.stray(age) {
		return signals.TimedOut, breaker.Failure
	}
	return signals.TimedOut, breaker.Inconclusive
}

func (e *Engine) stray(age time.Duration) bool { return e.usual.stray(e.now, age, e.answers.usualGap) }

// evidence is the outcome that the law is told. A stray timeout is no latency.
func (e *Engine) evidence(outcome signals.Outcome, age time.Duration) signals.Outcome {
	if outcome == signals.TimedOut && e.stray(age) {
		return signals.Withdrawn
	}
	return outcome
}

// conclusive is false while nothing has succeeded, but a good share of the calls
// so far, older than this one, are running and may yet.
func (e *Engine) conclusive(ticket Ticket) bool {
	const fewRunning = 32 // one in so many admitted
	return e.answers.succeeded() || e.slots.stageOf(ticket) == overdue || ticket == e.slots.oldest(running) ||
		uint64(e.slots.count[running])*fewRunning < e.meter.Admissions()
}

// watchUnfinished takes the age of running calls as evidence.
func (e *Engine) watchUnfinished() {
	e.watchSilence()
	overdueAfter := max(overdueRoundTrips*e.limits.Baseline, 2*e.answers.slowest, shortestOverdue)
	if e.breaker.State() == breaker.Open {
		overdueAfter = 0 // so that hung calls hold no slot when traffic returns
	} else if e.limits.Baseline == 0 {
		overdueAfter = max(overdueAfter, blindOverdue)
	}
	writeOffAfter := overdueAfter
	if e.limits.Reason != controller.Starting {
		writeOffAfter = min(overdueAfter, e.usual.overtakenAge(e.now, e.limits.Baseline))
	}
	e.writeOff(writeOffAfter)
	e.watchOpenings(overdueAfter)
}

// writeOff stops counting the calls that have run for age or longer as in flight.
func (e *Engine) writeOff(age time.Duration) {
	for e.slots.count[running] > 0 && e.oldestAge() >= age {
		oldest := e.slots.oldest(running)
		e.meter.WriteOff(e.now, e.slots.at(oldest).call)
		e.slots.move(oldest, overdue)
	}
	for e.slots.count[overdue] > max(maxOverdue, e.bounds.MaxInFlight) {
		e.slots.move(e.slots.oldest(overdue), vacant)
		e.counts.forgotten++
	}
}

func (e *Engine) watchSilence() {
	a := &e.answers
	suspectAfter := max(stallRoundTrips*e.limits.Baseline, 2*a.slowest, shortestStall)
	if !a.succeeded() {
		suspectAfter = blindStall
	}
	switch {
	case e.slots.count[running] == 0 || e.breaker.State() != breaker.Closed:
	case !a.suspect:
		a.suspect = e.now-a.awaitedSince >= suspectAfter && (a.succeeded() || e.slots.count[running] >= e.limits.InFlight)
		a.suspectSince = e.now
	case a.canaries == canaries && float64(e.now-a.lastCanary) >= canaryShare*float64(suspectAfter):
		e.breaker.Stall(e.now)
		a.await(e.now)
	}
}

func (e *Engine) oldestAge() time.Duration {
	return e.now - e.slots.at(e.slots.oldest(running)).call.Start
}

// roundTrip is the baseline or, with none known, the least that it can be.
func (e *Engine) roundTrip() time.Duration {
	if e.limits.Baseline == 0 && e.slots.count[running] > 0 {
		return e.oldestAge()
	}
	return e.limits.Baseline
}

func (e *Engine) patience() time.Duration {
	if !e.answers.succeeded() {
		return blindPatience
	}
	roundTrip := max(e.limits.Baseline, min(e.meter.Long.Latency().Mean, mostLoaded*e.limits.Baseline))
	return max(patienceRoundTrips*roundTrip, patienceGaps*e.answers.usualGap)
}
