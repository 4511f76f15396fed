package static

import (
	"context"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/internal/waitqueue"
)

// A Retry follows one call through its refusals. A call that would rather wait queues at
// the limit and key that stop it.
type Retry struct {
	// Wait is that of the call's demand.
	Wait bool
	// Interrupt, once it is closed, ends every sleep. It may be nil.
	Interrupt <-chan struct{}

	table  *table
	hash   uint64
	waiter *waitqueue.Waiter
}

// After takes a refusal. It returns nil when the call should ask again, or else the
// error with which the call ends.
func (r *Retry) After(ctx context.Context, d *Decision) error {
	switch {
	case d.abandoned:
		return ctx.Err()
	case !r.Wait || d.reason == adaptive.CostTooLarge:
		return d.rejection()
	case r.table == d.Refuser.table && r.hash == d.hash:
		return r.waiter.Poll(ctx, d.Delay, r.Interrupt)
	}
	r.End() // the call must not hold up a queue whose limit is not what stops it
	r.table, r.hash = d.Refuser.table, d.hash
	r.waiter = r.table.shard(r.hash).join(r.hash)
	return r.waiter.AwaitTurn(ctx)
}

// End gives up the call's place, if it has one.
func (r *Retry) End() {
	if r.table != nil {
		r.table.shard(r.hash).leave(r.hash, r.waiter)
		r.table = nil
	}
}

func (s *shard) join(hash uint64) *waitqueue.Waiter {
	s.Lock()
	defer s.Unlock()
	if s.queues == nil {
		s.queues = make(map[uint64]*waitqueue.Queue)
	}
	if s.queues[hash] == nil {
		s.queues[hash] = new(waitqueue.Queue)
	}
	return s.queues[hash].Join(0)
}

func (s *shard) leave(hash uint64, w *waitqueue.Waiter) {
	s.Lock()
	defer s.Unlock()
	if empty := w.Leave(); empty {
		delete(s.queues, hash)
	}
}
