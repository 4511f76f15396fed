// Package waitqueue keeps blocked calls in order. A waiter reserves nothing: only the
// first in a queue tries again, and when it leaves the next one takes its turn.
package waitqueue

import (
	"context"
	"sync"
	"time"
)

// A Queue is safe for concurrent use. The zero value is empty.
type Queue struct {
	mu          sync.Mutex
	first, last *Waiter
	cost        float64 // of all waiters
}

// A Waiter is one call's place in a [Queue].
type Waiter struct {
	queue          *Queue
	previous, next *Waiter
	cost           float64
	woken          chan struct{}
}

// Join adds a waiter at the back. It must be followed by one [Waiter.Leave].
func (q *Queue) Join(cost float64) *Waiter {
	w := &Waiter{queue: q, cost: cost, woken: make(chan struct{}, 1)}
	q.mu.Lock()
	defer q.mu.Unlock()
	if w.previous = q.last; w.previous == nil {
		q.first, q.cost = w, 0 // so that rounding never builds up
		w.wake()
	} else {
		w.previous.next = w
	}
	q.last = w
	q.cost += cost
	return w
}

// Leave removes the waiter, and reports whether that emptied its queue.
func (w *Waiter) Leave() (empty bool) {
	q := w.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	q.cost -= w.cost
	if w.next == nil {
		q.last = w.previous
	} else {
		w.next.previous = w.previous
	}
	if w.previous != nil {
		w.previous.next = w.next
	} else if q.first = w.next; q.first != nil {
		q.first.wake()
	}
	return q.first == nil
}

// Costs returns the cost of the first waiter, and that of all. The queue must not be empty.
func (q *Queue) Costs() (first, all float64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.first.cost, q.cost
}

// WakeFirst ends the first waiter's sleep.
func (q *Queue) WakeFirst() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.first != nil {
		q.first.wake()
	}
}

// WakeAbove wakes every waiter whose cost is above a bound, even if it is not first.
func (q *Queue) WakeAbove(cost float64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for w := q.first; w != nil; w = w.next {
		if w.cost > cost {
			w.wake()
		}
	}
}

func (w *Waiter) wake() {
	select {
	case w.woken <- struct{}{}:
	default:
	}
}

// IsFirst reports whether no other waiter is ahead.
func (w *Waiter) IsFirst() bool {
	w.queue.mu.Lock()
	defer w.queue.mu.Unlock()
	return w.previous == nil
}

// AwaitTurn blocks a waiter that has just joined until it is first, or is woken.
func (w *Waiter) AwaitTurn(ctx context.Context) error {
	select {
	case <-w.woken:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Sleep blocks until the delay has passed, the waiter is woken or interrupt, which may be
// nil, is closed. Its error is that of ctx.
func (w *Waiter) Sleep(ctx context.Context, delay time.Duration, interrupt <-chan struct{}) error {
	select {
	case <-time.After(delay):
	case <-w.woken:
	case <-interrupt:
	case <-ctx.Done():
		return ctx.Err()
	}
	return nil
}

// A polling waiter sleeps for at least minPoll, so that it never spins, and at most
// maxPoll, since a refund or a new config may let it in early.
const (
	minPoll = 50 * time.Microsecond
	maxPoll = 250 * time.Millisecond
)

// Poll is [Waiter.Sleep] at a limit that does not wake its waiters when it changes.
func (w *Waiter) Poll(ctx context.Context, delay time.Duration, interrupt <-chan struct{}) error {
	return w.Sleep(ctx, min(max(delay, minPoll), maxPoll), interrupt)
}
