package adaptive

import (
	"time"

	"github.com/flyball-go/flyball/breaker"
)

func (e *Engine) lineIsFull() bool {
	if e.mode == Shadow {
		// Nothing waits in shadow mode. One wait frees about a capful of slots.
		return e.slots.count[running] >= 2*max(e.limits.InFlight, e.limits.Surge) || !e.belowHardMaximum()
	}
	if e.limits.Baseline == 0 && e.roundTrip() > blindWait {
		return true
	}
	return e.slots.count[waiting] >= e.limits.MaxWaiting
}

func (e *Engine) enqueue(pass breaker.Pass) Admission {
	if e.slots.count[waiting] == 0 && e.now > e.lineFormed+2*e.limits.Grace {
		e.lineFormed = e.now
	}
	maxWait := e.limits.MaxWait
	if e.slots.count[waiting] < graceCalls {
		maxWait = max(maxWait, e.lineFormed+e.limits.Grace-e.now)
	}
	if e.limits.Baseline == 0 {
		maxWait = blindWait
	}
	ticket := e.slots.claim(waiting)
	e.slots.at(ticket).pass = pass
	return Admission{Verdict: Waiting, Ticket: ticket, MaxWait: maxWait}
}

// graceCalls bounds the calls that wait longer when an overload first looks like a hiccup.
const graceCalls = 64

// blindWait lets a burst that meets a new limiter wait for the first answers.
const blindWait = 250 * time.Millisecond

// Promote admits one waiting call if there is room for it.
func (e *Engine) Promote() (Ticket, bool) {
	if e.slots.count[waiting] == 0 {
		return Ticket{}, false
	}
	if e.mode == Enforce && (!e.hasRoom() || e.breaker.State() != breaker.Closed) {
		return Ticket{}, false
	}
	ticket := e.slots.oldest(waiting)
	if e.limits.NewestFirst {
		ticket = e.slots.newest(waiting)
	}
	e.slots.move(ticket, running)
	e.start(ticket)
	return ticket, true
}

// Expire refuses a call that has waited its time. It reports false if the call
// is no longer waiting.
func (e *Engine) Expire(now time.Duration, ticket Ticket) (Reason, bool) {
	reason := BackendFull
	if e.breaker.State() != breaker.Closed {
		reason = BreakerOpen
	}
	if !e.leave(now, ticket) {
		return reason, false
	}
	e.refuse(reason)
	return reason, true
}

// Withdraw removes a waiting call whose caller has gone. It reports false if
// the call is no longer waiting.
func (e *Engine) Withdraw(now time.Duration, ticket Ticket) bool {
	if !e.leave(now, ticket) {
		return false
	}
	e.meter.Refuse(e.now)
	e.counts.GaveUp++
	return true
}

func (e *Engine) leave(now time.Duration, ticket Ticket) bool {
	if e.slots.stageOf(ticket) != waiting {
		return false
	}
	e.slots.vacate(ticket)
	e.advance(now)
	return true
}
