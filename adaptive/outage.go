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
	// blindPatience stands in for it until a call has succeeded.
	blindPatience = 10 * time.Millisecond

	// A backend has stalled when at least stallCalls calls have brought no answer
	// for stallRoundTrips and for shortestStall, which no pause should last.
	stallCalls      = 4
	stallRoundTrips = 16
	shortestStall   = time.Second

	// A call is overdue after overdueRoundTrips and shortestOverdue, or after
	// blindOverdue when no call has succeeded. It may be hung or forgotten.
	overdueRoundTrips = 64
	shortestOverdue   = 2 * time.Second
	blindOverdue      = 2 * time.Minute
	// maxOverdue bounds the memory that forgotten permits can hold.
	maxOverdue = 4096
)

// judge decides what an ended call shows, to the law and to the breaker.
func (e *Engine) judge(ticket Ticket, outcome signals.Outcome) (signals.Outcome, breaker.Result) {
	// Until one succeeds, an older call that is still running may yet do so.
	conclusive := e.answered || e.slots.stageOf(ticket) == overdue || ticket == e.slots.oldest(running)
	switch outcome {
	case signals.Succeeded:
		e.answered, e.silence = true, e.now
		if start := e.slots.at(ticket).call.Start; start >= e.freshest.start {
			e.freshest.start, e.freshest.latency = start, e.now-start
		}
		if since, failing := e.breaker.FailingSince(); failing && e.slots.at(ticket).call.Start < since-e.limits.Baseline/2 {
			break // a straggler from before the trouble began
		}
		return outcome, breaker.Success
	case signals.TimedOut:
		// Any caller can give up early, and that is no fault of the backend's.
		if !conclusive || e.now-e.slots.at(ticket).call.Start <= e.limits.Baseline {
			return signals.Withdrawn, breaker.Inconclusive
		}
		return outcome, breaker.Failure
	case signals.Failed, signals.Throttled:
		e.silence = e.now
		if conclusive && outcome == signals.Failed {
			return outcome, breaker.Failure
		}
	case signals.Withdrawn:
	}
	return outcome, breaker.Inconclusive
}

// watchUnfinished takes the age of running calls as evidence.
func (e *Engine) watchUnfinished() {
	stallAfter, overdueAfter := blindOverdue, blindOverdue
	if e.answered {
		roundTrip := max(e.limits.Baseline, e.freshest.latency)
		stallAfter = max(stallRoundTrips*roundTrip, shortestStall)
		if !e.hasRoom() {
			stallAfter = max(stallRoundTrips*roundTrip, shortestStall/20)
		}
		overdueAfter = max(overdueRoundTrips*roundTrip, shortestOverdue)
	} else if e.slots.count[running] >= e.limits.InFlight {
		stallAfter = shortestStall
	}
	if e.slots.count[running] >= max(min(stallCalls, e.limits.InFlight), 1) && e.now-e.silence >= stallAfter {
		e.breaker.Stall(e.now)
	}
	if e.breaker.State() == breaker.Open {
		overdueAfter = 0 // so that hung calls hold no slot when traffic returns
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
	if !e.answered {
		return blindPatience
	}
	return patienceRoundTrips * max(e.limits.Baseline, min(e.meter.Long.Latency().Mean, 4*e.limits.Baseline))
}
