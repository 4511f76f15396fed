package sim

import (
	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/signals"
)

func (w *world) startAttempt(a *attempt) {
	p := w.phase
	a.Attempt = Attempt{Priority: a.Priority, Kind: a.Kind, Instance: int(uniform(&a.random) * float64(p.Instances))}
	a.instance, a.roundTrip, a.droppable = w.instances[a.Instance], w.roundTrip, false
	if a.Kind == Ordinary {
		a.work, a.doomed, a.impatient = drawWork(p, a.size, &a.random), chance(&a.random, p.Errors), chance(&a.random, p.Cancels)
		a.unloaded = a.work + p.Network
	} else {
		a.doomed, a.impatient = a.Kind == BadInput, false
	}
	w.deliver(a.due(limiterArrival))
}

// deliver hands an event to its attempt's process, or keeps it until that resumes.
func (w *world) deliver(about reference) {
	a := about.attempt
	switch {
	case !about.live():
	case a.instance.paused(w.now):
		if about.kind == timeout {
			about.kind = loneTimeout
		}
		w.agenda.add(a.instance.resumesAt, about)
	case about.kind == limiterArrival:
		w.arrive(a)
	case about.kind == answer:
		w.endAttempt(a)
	case about.kind == waitEnd:
		w.endWait(a)
	default:
		w.giveUp(a, about.kind)
	}
}

func (w *world) arrive(a *attempt) {
	w.started++
	a.Start, a.graceAtStart = w.now, w.grace.elapsed(w.now)
	in := a.instance
	decision, maxWait := in.arrive(w.now, a)
	if w.isOracle && !w.backend.wouldServeWell(w.now, a.Kind, w.grace.end) {
		decision, a.Reason = refuse, adaptive.BackendFull
	}
	switch decision {
	case refuse:
		w.endAttempt(a)
		return
	case enqueue:
		w.after(maxWait, a.due(waitEnd))
	case admit:
		w.send(a)
	}
	w.scheduleGivingUp(a)
	w.promote(in)
}

func (w *world) scheduleGivingUp(a *attempt) {
	switch a.Kind {
	case Endless:
		w.after(a.unloaded, a.due(cancel))
	case LongPoll:
		w.after(a.unloaded+w.scenario.Timeout, a.due(loneTimeout))
	case Ordinary, CacheHit, BadInput:
		w.agenda.addTimeout(w.now+w.scenario.Timeout, a.due(timeout))
	}
	if a.impatient {
		w.after(stretch(a.roundTrip, impatience), a.due(cancel))
	}
}

func (w *world) promote(in *instance) {
	for a := in.promote(); a != nil; a = in.promote() {
		w.send(a)
	}
}

func (w *world) send(a *attempt) {
	a.Admitted, a.Waited = true, w.now-a.Start
	w.backend.call(w.now, a)
}

func (w *world) endWork(about reference) {
	w.backend.server.wake(w.now)
	about.kind = answer
	if w.phase.Network == 0 {
		w.deliver(about)
	} else if about.live() {
		w.after(w.phase.Network, about)
	}
}

func (w *world) endWait(a *attempt) {
	if !a.Admitted {
		a.instance.expire(w.now, a)
		w.endAttempt(a)
	}
}

func (w *world) giveUp(a *attempt, why eventKind) {
	if a.Admitted {
		w.backend.abandon(w.now, a)
	} else {
		a.instance.withdraw(w.now, a)
	}
	a.Outcome, a.Cancelled = signals.TimedOut, why == cancel
	w.endAttempt(a)
}

func (w *world) endAttempt(a *attempt) {
	a.serial++
	a.End = w.now
	if a.Admitted {
		a.instance.finish(w.now, a)
	} else {
		a.Waited = w.now - a.Start
	}
	w.promote(a.instance)
	w.result.record(a, w.grace.elapsed(w.now)-a.graceAtStart)
	if w.options.Observe != nil {
		w.options.Observe(a.Attempt)
	}
	w.retryOrEnd(a)
}
