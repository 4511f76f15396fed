// Package outbox runs users' callbacks in order, outside the lock under which
// their causes arose, and without a goroutine.
package outbox

import "sync"

// maxPending bounds the memory that a stuck callback can cost.
const maxPending = 256

// An Outbox is a queue of callbacks. The zero value is ready to use.
type Outbox struct {
	mu         sync.Mutex
	pending    []func()
	delivering bool
}

// Post queues a callback. When the queue is full the oldest is dropped, so the
// latest state is always told.
func (o *Outbox) Post(callback func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.pending) == maxPending {
		o.pending = o.pending[1:]
	}
	o.pending = append(o.pending, callback)
}

// Deliver runs the queued callbacks. If another goroutine is already doing so,
// it returns at once and leaves them to that one.
func (o *Outbox) Deliver() {
	for callback := o.claim(); callback != nil; callback = o.claim() {
		o.run(callback)
	}
}

func (o *Outbox) claim() func() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.delivering || len(o.pending) == 0 {
		return nil
	}
	callback := o.pending[0]
	o.pending, o.delivering = o.pending[1:], true
	return callback
}

func (o *Outbox) run(callback func()) {
	defer func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.delivering = false
	}()
	callback()
}
