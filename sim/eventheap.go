package sim

import (
	"math/bits"
	"time"
)

// An eventHeap is a binary heap, the earliest first. It is not container/heap,
// which would allocate for each event.
type eventHeap []event

// precedes is 1 or 0. It has no branch, since in a heap none could be predicted.
func (e *event) precedes(other *event) int {
	_, borrow := bits.Sub64(e.order, other.order, 0)
	_, borrow = bits.Sub64(uint64(e.at), uint64(other.at), borrow)
	return int(borrow)
}

func (h *eventHeap) push(e event) {
	*h = append(*h, e)
	raise(*h, len(*h)-1, &e)
}

// removeFirst sinks the gap to the bottom before it fills it, which takes fewer branches.
func (h *eventHeap) removeFirst() {
	size := len(*h) - 1
	heap, gap := *h, 0
	for child := 1; child < size; child = 2*gap + 1 {
		child += heap[child+1].precedes(&heap[child])
		heap[gap], gap = heap[child], child
	}
	if gap < size {
		raise(heap, gap, &heap[size])
	}
	*h = heap[:size]
}

// raise puts an event in the gap, or as far above it as it belongs.
func raise(heap []event, gap int, e *event) {
	for gap > 0 {
		parent := (gap - 1) >> 1
		if e.precedes(&heap[parent]) == 0 {
			break
		}
		heap[gap], gap = heap[parent], parent
	}
	heap[gap] = *e
}

// postpone puts off every event of one kind.
func (h eventHeap) postpone(kind eventKind, by time.Duration) {
	for i, e := range h {
		if e.about.kind == kind {
			e.at += by
		}
		raise(h, i, &e)
	}
}
