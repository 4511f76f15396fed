package sim

import "time"

type eventKind uint8

const (
	arrival eventKind = iota
	attemptStart
	waitEnd
	workEnd
	answer
	giveUp
	phaseEnd
	restart
	sample
)

type event struct {
	at      time.Duration
	order   uint64 // breaks ties, so that a run is repeatable
	attempt *attempt
	serial  uint32 // the attempt's when scheduled; another means that it is over
	kind    eventKind
}

func (e *event) live() bool { return e.attempt != nil && e.attempt.serial == e.serial }

func (e *event) before(other *event) bool {
	return e.at < other.at || e.at == other.at && e.order < other.order
}

// agenda holds the events to come. Its binary heap is not container/heap, which
// would allocate for each one.
type agenda struct {
	heap []event
	// Timeouts come due in the order they were set, and most are overtaken by an
	// answer, so they wait in a plain queue.
	timeouts  []event
	scheduled uint64
}

func (a *agenda) pushTimeout(e event) {
	a.scheduled++
	e.order = a.scheduled
	a.timeouts = append(a.timeouts, e)
}

// next removes and returns the earliest event.
func (a *agenda) next() (event, bool) {
	for len(a.timeouts) > 0 && !a.timeouts[0].live() {
		a.timeouts = a.timeouts[1:]
	}
	switch {
	case len(a.timeouts) > 0 && (len(a.heap) == 0 || a.timeouts[0].before(&a.heap[0])):
		e := a.timeouts[0]
		a.timeouts = a.timeouts[1:]
		return e, true
	case len(a.heap) > 0:
		return a.pop(), true
	}
	return event{}, false
}

func (a *agenda) push(e event) {
	a.scheduled++
	e.order = a.scheduled
	a.heap = append(a.heap, e)
	i := len(a.heap) - 1
	for ; i > 0 && e.before(&a.heap[(i-1)/2]); i = (i - 1) / 2 {
		a.heap[i] = a.heap[(i-1)/2]
	}
	a.heap[i] = e
}

func (a *agenda) pop() event {
	first, size := a.heap[0], len(a.heap)-1
	last, i := a.heap[size], 0
	for child := 1; child < size; child = 2*i + 1 {
		if child+1 < size && a.heap[child+1].before(&a.heap[child]) {
			child++
		}
		if !a.heap[child].before(&last) {
			break
		}
		a.heap[i], i = a.heap[child], child
	}
	a.heap[i] = last
	a.heap = a.heap[:size]
	return first
}
