package sim

import (
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/signals"
	"github.com/flyball-go/flyball/sim/scenario"
	"github.com/flyball-go/flyball/sim/trace"
)

const (
	// openLoop is the caller of a request that arrived by rate or by trace.
	openLoop = -1
	// impatience is when a cancelling caller leaves, in round trips.
	impatience = 0.125
)

func (w *world) startCallers() {
	for caller := range w.phase.Callers {
		if caller == len(w.callers) {
			w.callers = append(w.callers, false)
		}
		if !w.callers[caller] {
			w.thinkAndCall(caller, 0)
		}
	}
}

func (w *world) thinkAndCall(caller int, least time.Duration) {
	pause := max(stretch(w.phase.Think, distuv.Exponential{Rate: 1, Src: w.seeds}.Rand()), least)
	w.callers[caller] = caller < w.phase.Callers && w.now+pause < w.length
	if w.callers[caller] {
		w.startRequest(caller, pause, trace.UnknownSize)
	}
}

func (w *world) newRequest(caller int, size float64, seed uint64) *attempt {
	if len(w.spare) == 0 {
		w.spare = append(w.spare, new(attempt))
	}
	a := w.spare[len(w.spare)-1]
	w.spare = w.spare[:len(w.spare)-1]
	a.caller, a.size, a.try = caller, size, 0
	a.random.Seed(seed, 3)
	a.Priority, a.Kind = adaptive.Normal, Ordinary
	w.underWay++
	w.result.Requests++
	if size == trace.UnknownSize {
		size = 1
	}
	w.sizes += size
	return a
}

func (w *world) startRequest(caller int, delay time.Duration, size float64) {
	a := w.newRequest(caller, size, w.seeds.Uint64())
	if shares := &w.phase.Priorities; *shares != (scenario.Priorities{}) {
		a.Priority = shares.Pick(uniform(&a.random))
	}
	if hits := &w.phase.CacheHits; chance(&a.random, hits.Share) {
		a.Kind, a.unloaded = CacheHit, hits.Latency
	}
	if delay == 0 {
		w.startAttempt(a)
	} else {
		w.after(delay, a.due(attemptStart))
	}
}

// retryOrEnd is what a caller does after an attempt.
func (w *world) retryOrEnd(a *attempt) {
	succeeded := a.Admitted && a.Outcome == signals.Succeeded
	if !succeeded && !a.doomed && !a.impatient && !a.looped() && a.try < w.scenario.Retries {
		w.after(stretch(w.scenario.Backoff<<a.try, uniform(&a.random)), a.due(attemptStart))
		a.try++
		return
	}
	w.underWay--
	w.spare = append(w.spare, a)
	switch {
	case a.looped():
		w.repeatCall(a.Kind, a.caller, loopOf(w.phase, a.Kind).Think)
	case a.caller == openLoop:
	case succeeded:
		w.thinkAndCall(a.caller, 0)
	default: // even a caller with no think time needs a moment to come back from a refusal
		w.thinkAndCall(a.caller, a.roundTrip)
	}
}
