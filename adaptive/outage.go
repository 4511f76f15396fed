package adaptive

import (
	"time"

	"github.com/flyball-go/flyball/breaker"
	"github.com/flyball-go/flyball/signals"
)

const (
	// patienceRoundTrips is how long nothing may succeed, while calls fail,
	// before the breaker opens: a working backend would have answered by then.
	patienceRoundTrips = 2
	// Those round trips are the loaded ones, up to mostLoaded times the baseline.
	mostLoaded = 4
	// blindPatience stands in for it until a call has succeeded.
	blindPatience = 10 * time.Millisecond

	// A backend has stalled when at least stallCalls calls have brought no answer
	// for stallRoundTrips and for shortestStall, which no pause should last.
	stallCalls      = 4
	stallRoundTrips = 16
	shortestStall   = time.Second
	// shortestFullStall takes its place when the cap is reached.
	shortestFullStall = 50 * time.Millisecond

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
	anySucceeded bool
	// awaitedSince is the last answer or, if later, the end of the last idle spell.
	awaitedSince time.Duration
	// The success that was admitted last shows the present latency; a straggler does not.
	freshStart, freshLatency time.Duration
}

// judge decides what an ended call shows, to the law and to the breaker.
func (e *Engine) judge(ticket Ticket, outcome signals.Outcome) (signals.Outcome, breaker.Result) {
	start := e.slots.at(ticket).call.Start
	// Until one succeeds, an older call that is still running may yet do so.
	conclusive := e.answers.anySucceeded || e.slots.stageOf(ticket) == overdue || ticket == e.slots.oldest(running)
	switch outcome {
	case signals.Succeeded:
		return outcome, e.judgeSuccess(start)
	case signals.TimedOut:
		// Any caller can give up early, and that is no fault of the backend's.
		if !conclusive || e.now-start <= e.limits.Baseline {
			return signals.Withdrawn, breaker.Inconclusive
		}
		return outcome, breaker.Failure
	case signals.Failed, signals.Throttled:
		e.answers.awaitedSince = e.now
		if conclusive && outcome == signals.Failed {
			return outcome, breaker.Failure
		}
	case signals.Withdrawn:
	}
	return outcome, breaker.Inconclusive
}

func (e *Engine) judgeSuccess(start time.Duration) breaker.Result {
	e.answers.anySucceeded, e.answers.awaitedSince = true, e.now
	if start >= e.answers.freshStart {
		e.answers.freshStart, e.answers.freshLatency = start, e.now-start
	}
	if since, failing := e.breaker.FailingSince(); failing && start < since-e.limits.Baseline/2 {
		return breaker.Inconclusive // a straggler from before the trouble began
	}
	return breaker.Success
}

// watchUnfinished takes the age of running calls as evidence.
func (e *Engine) watchUnfinished() {
	roundTrip := max(e.limits.Baseline, e.answers.freshLatency)
	if e.stalled(roundTrip) {
		e.breaker.Stall(e.now)
	}
	overdueAfter := max(overdueRoundTrips*roundTrip, shortestOverdue)
	if e.breaker.State() == breaker.Open {
		overdueAfter = 0 // so that hung calls hold no slot when traffic returns
	} else if !e.answers.anySucceeded {
		overdueAfter = blindOverdue
	}
	for e.slots.count[running] > 0 && e.oldestAge() >= overdueAfter {
		e.slots.move(e.slots.oldest(running), overdue)
		e.meter.Release(e.now)
	}
	for e.slots.count[overdue] > max(maxOverdue, e.maxInFlight) {
		e.slots.vacate(e.slots.oldest(overdue))
		e.counts.Forgotten++
	}
}

// stalled reports whether the backend has stopped answering. With the adaptive
// cap reached, calls are refused anyway, so there is less reason to wait.
func (e *Engine) stalled(roundTrip time.Duration) bool {
	out, silence := e.slots.count[running], e.now-e.answers.awaitedSince
	full := out > 0 && out >= e.limits.InFlight && e.belowHardMaximum()
	switch {
	case silence < stallRoundTrips*roundTrip:
		return false
	case !e.answers.anySucceeded:
		return full && silence >= shortestStall
	case full:
		return silence >= shortestFullStall
	}
	return out >= stallCalls && silence >= shortestStall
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
	if !e.answers.anySucceeded {
		return blindPatience
	}
	return patienceRoundTrips * max(e.limits.Baseline, min(e.meter.Long.Latency().Mean, mostLoaded*e.limits.Baseline))
}
