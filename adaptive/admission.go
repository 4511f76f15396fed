package adaptive

import (
	"time"

	"github.com/flyball-go/flyball/breaker"
)

// Verdict is an engine's answer to an arrival.
type Verdict uint8

const (
	// Admitted calls go ahead, and end with [Engine.Finish].
	Admitted Verdict = iota
	// Waiting calls are let in by [Engine.Promote], or leave by [Engine.Expire] or [Engine.Withdraw].
	Waiting
	// Refused calls are over.
	Refused
)

// An Admission is a verdict and what follows from it.
type Admission struct {
	Verdict Verdict
	Ticket  Ticket
	Reason  Reason        // of a refusal
	MaxWait time.Duration // of a waiting call
}

// Arrive decides on a new call, whose cost must be in range. It does not heed Wait.
func (e *Engine) Arrive(now time.Duration, demand Demand) Admission {
	if ticket, ok := e.admitUntimed(&demand); ok {
		return Admission{Ticket: ticket}
	}
	return e.arrive(now, &demand)
}

func (e *Engine) arrive(now time.Duration, demand *Demand) Admission {
	if !demand.enlisted {
		e.offer(demand)
	}
	if e.mode == Off {
		e.countAdmission(demand.Priority.level(), demand.enlisted)
		return Admission{}
	}
	e.probes.noteArrival(now, now-e.now)
	e.advance(now)
	e.meter.Offer(e.now)
	e.notePriority(demand.Priority.level())
	switch {
	case e.now < e.paused.until:
		return e.refuse(Paused, demand)
	case demand.Stream && e.streams() >= e.maxStreams:
		return e.refuse(TooManyStreams, demand)
	}
	pass, allowed := e.probes.allow(e.now, &e.breaker, e.counts.offered)
	if !allowed {
		return e.refuse(BreakerOpen, demand)
	}
	if e.breaker.State() != breaker.Closed || e.answers.wantsCanary() && e.belowHardMaximum() {
		return e.arriveAsTrial(pass, demand)
	}
	return e.arriveAsUsual(pass, demand)
}

func (e *Engine) offer(demand *Demand) {
	e.counts.offered++
	e.counts.offeredCost += demand.charge()
}

func (e *Engine) arriveAsUsual(pass breaker.Pass, demand *Demand) Admission {
	if demand.enlisted && e.mode == Enforce && float64(e.meter.InFlight()) >= e.ramp.cap {
		return e.refuse(BackendFull, demand)
	}
	ahead, reserve := e.waitingFrom(demand.Priority.level()), 0.0
	mustWait := ahead > 0 || !e.hasRoom(demand.Stream)
	if mustWait {
		if e.lineIsFull(demand.Priority.level(), ahead) {
			return e.refuse(BackendFull, demand)
		}
		if !demand.enlisted {
			reserve = e.limits.Reserve
		}
	}
	if !e.takeTokens(demand, reserve) && !e.limits.Overdraft {
		return e.refuse(RateExceeded, demand)
	}
	if mustWait && e.mode == Enforce {
		return e.enqueue(pass, demand)
	}
	return e.admit(pass, demand)
}

// arriveAsTrial heeds only the user's own bounds: the adaptive limits are stale,
// and hung calls may hold every slot.
func (e *Engine) arriveAsTrial(pass breaker.Pass, demand *Demand) Admission {
	reason := BackendFull
	if e.belowHardMaximum() {
		if !e.hasRateBound() || e.takeTokens(demand, 0) {
			return e.admit(pass, demand)
		}
		reason = RateExceeded
	}
	e.breaker.Report(e.now, pass, breaker.Inconclusive)
	return e.refuse(reason, demand)
}

// hasRoom counts streams and other calls apart for as long as the backend is healthy.
func (e *Engine) hasRoom(stream bool) bool {
	inFlight, most := e.slots.count[running], max(e.limits.InFlight, e.limits.Surge)
	switch {
	case e.limits.Overloaded:
		inFlight += e.slots.count[opening]
	case stream:
		inFlight, most = e.slots.count[opening], max(most, healthyOpenings)
	}
	return inFlight < most && e.belowHardMaximum()
}

func (e *Engine) belowHardMaximum() bool {
	count := &e.slots.count
	return e.bounds.MaxInFlight == 0 || count[running]+count[opening]+count[overdue]+count[silent] < e.bounds.MaxInFlight
}

func (e *Engine) admit(pass breaker.Pass, demand *Demand) Admission {
	ticket, call := e.slots.claim(startingStage(demand.Stream), pass, demand)
	e.start(call)
	return Admission{Ticket: ticket}
}

func startingStage(stream bool) stage {
	if stream {
		return opening
	}
	return running
}

func (e *Engine) start(call *slot) {
	if !call.stream {
		if e.slots.count[running] == 1 {
			e.answers.await(e.now)
		}
		e.answers.admit(e.now)
	}
	call.call = e.meter.Admit(e.now, call.call.Cost)
	e.countAdmission(int(call.level), call.enlisted)
	e.sampling.left = e.sampling.stride - 1
}

func (e *Engine) countAdmission(level int, enlisted bool) {
	e.counts.admitted[level]++
	if enlisted {
		e.line.blocked--
	}
}

func (e *Engine) refuse(reason Reason, demand *Demand) Admission {
	e.meter.Refuse(e.now)
	verdicts := e.counts.setbacks().byPriority.Of(demand.Priority)
	switch {
	case e.mode == Shadow:
		// The call goes ahead with no ticket, so the loop runs as if it were gone.
		verdicts.WouldRefuse[reason]++
		e.countAdmission(demand.Priority.level(), demand.enlisted)
		return Admission{}
	case !demand.enlisted: // or else it will try again
		verdicts.Refused[reason]++
		e.backlog.add(e.limits.Pace.TimeFor(demand.charge()))
	}
	return Admission{Verdict: Refused, Reason: reason}
}
