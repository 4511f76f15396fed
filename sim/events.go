package sim

import (
	"math"
	"time"
)

type eventKind uint8

const (
	arrival eventKind = iota
	clump
	attemptStart
	limiterArrival // of an attempt at its instance
	waitEnd
	workEnd   // of one call in a worker pool
	workCheck // for calls that have ended in a shared server
	answer
	cancel
	timeout
	loneTimeout // one that is not in the agenda's ring of timeouts
	backendPause
	limiterPause
	phaseEnd
	restart
	sample
)

// never is later than any event.
const never time.Duration = math.MaxInt64

type event struct {
	at    time.Duration
	order uint64 // breaks ties, so that a run is repeatable
	about reference
}

// A reference names one use of an attempt, and what is to happen to it.
type reference struct {
	attempt *attempt
	serial  uint32 // the attempt's at the time; another means that it is over
	kind    eventKind
}

func (r reference) live() bool { return r.attempt.serial == r.serial }

// agenda holds the events to come. The commonest stay out of its heap.
type agenda struct {
	heap    eventHeap
	arrival event
	// Timeouts come due in the order they were set, and most are overtaken by an
	// answer, so only the first is in the heap too.
	timeouts  ring[event]
	scheduled uint64
}

func (a *agenda) setArrival(at time.Duration) {
	a.scheduled++
	a.arrival.at, a.arrival.order = at, a.scheduled
}

func (a *agenda) add(at time.Duration, about reference) {
	a.scheduled++
	a.heap.push(event{at, a.scheduled, about})
}

func (a *agenda) addTimeout(at time.Duration, about reference) {
	a.scheduled++
	e := event{at, a.scheduled, about}
	if a.timeouts.size == 0 {
		a.heap.push(e)
	} else if a.timeouts.full() {
		a.sweepTimeouts()
	}
	a.timeouts.push(e)
}

// sweepTimeouts drops those that were overtaken, so that memory follows the
// attempts under way however long the timeout is.
func (a *agenda) sweepTimeouts() {
	for i := range a.timeouts.size {
		if e := a.timeouts.pop(); i == 0 || e.about.live() {
			a.timeouts.push(e)
		}
	}
	if a.timeouts.size > len(a.timeouts.items)/16 { // or sweeps would be frequent
		a.timeouts.grow()
	}
}

func (a *agenda) nextTimeout() {
	for a.timeouts.pop(); a.timeouts.size > 0; a.timeouts.pop() {
		if e := a.timeouts.first(); e.about.live() {
			a.heap.push(*e)
			return
		}
	}
}

// next removes the earliest event, unless it comes after the given time.
func (a *agenda) next(until time.Duration) (at time.Duration, about reference, ok bool) {
	if len(a.heap) == 0 || a.arrival.precedes(&a.heap[0]) == 1 {
		return a.arrival.at, reference{kind: arrival}, a.arrival.at <= until && a.arrival.at != never
	}
	at, about = a.heap[0].at, a.heap[0].about
	if at > until {
		return at, about, false
	}
	a.heap.removeFirst()
	if about.kind == timeout {
		a.nextTimeout()
	}
	return at, about, true
}
