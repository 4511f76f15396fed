package sim

import (
	"cmp"
	"math/rand/v2"
	"time"

	"github.com/flyball-go/flyball/adaptive"
)

// An instance is one limiter: an engine, a gate or neither.
type instance struct {
	engine  *adaptive.Engine
	waiting map[ticket]*attempt
	gate    Gate

	pausedAt, resumesAt time.Duration // of its process's latest pause
}

type ticket = adaptive.Ticket

// A verdict is a limiter's first answer to a call.
type verdict uint8

const (
	admit verdict = iota
	enqueue
	refuse
)

func (w *world) newInstance() *instance {
	var in instance
	var err error
	if w.options.NewGate != nil {
		seed := rand.NewPCG(w.options.Seed, uint64(len(w.instances)+w.restarts)<<8).Uint64()
		in.gate, err = w.options.NewGate(w.scenario, w.now, seed)
	} else if w.options.Policy == Flyball {
		in.engine, err = adaptive.NewEngine(epoch+w.now, w.options.Config)
		in.waiting = make(map[ticket]*attempt)
	}
	w.err = cmp.Or(w.err, err)
	return &in
}

// arrive decides on a call. One that it enqueues may wait for maxWait.
func (in *instance) arrive(now time.Duration, a *attempt) (v verdict, maxWait time.Duration) {
	if in.gate != nil {
		var admitted bool
		if a.note, admitted = in.gate.Admit(now); !admitted {
			a.Reason = adaptive.BackendFull
			return refuse, 0
		}
	}
	if in.engine == nil {
		return admit, 0
	}
	admission := in.engine.Arrive(epoch+now, adaptive.Demand{Priority: a.Priority})
	a.ticket, a.Reason = admission.Ticket, admission.Reason
	switch admission.Verdict {
	case adaptive.Refused:
		return refuse, 0
	case adaptive.Waiting:
		in.waiting[a.ticket] = a
		return enqueue, admission.MaxWait
	case adaptive.Admitted:
	}
	return admit, 0
}

// promote returns a waiting call that is now admitted, or nil.
func (in *instance) promote() *attempt {
	if len(in.waiting) == 0 {
		return nil
	}
	promoted, ok := in.engine.Promote()
	if !ok {
		return nil
	}
	a := in.waiting[promoted]
	delete(in.waiting, promoted)
	return a
}

// expire refuses a call that has waited its time.
func (in *instance) expire(now time.Duration, a *attempt) {
	a.Reason, _ = in.engine.Expire(epoch+now, a.ticket)
	delete(in.waiting, a.ticket)
}

// withdraw removes a waiting call whose caller has left.
func (in *instance) withdraw(now time.Duration, a *attempt) {
	in.engine.Withdraw(epoch+now, a.ticket)
	delete(in.waiting, a.ticket)
	a.Reason = adaptive.BackendFull
}

// finish reports the end of an admitted call.
func (in *instance) finish(now time.Duration, a *attempt) {
	if in.engine != nil {
		in.engine.Finish(epoch+now, a.ticket, a.Outcome)
	} else if in.gate != nil {
		in.gate.Finish(a.note, a.Attempt)
	}
}

func (in *instance) pause(now, length time.Duration) {
	if !in.paused(now) {
		in.pausedAt = now
	}
	in.resumesAt = max(in.resumesAt, now+length)
}

func (in *instance) paused(now time.Duration) bool { return now < in.resumesAt }

func (in *instance) hasStats() bool { return in.engine != nil }

// stats does not show a paused limiter that time is passing.
func (in *instance) stats(now time.Duration) adaptive.Stats {
	if in.paused(now) {
		now = in.pausedAt
	}
	return in.engine.Stats(epoch + now)
}
