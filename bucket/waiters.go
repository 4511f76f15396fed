package bucket

import (
	"context"
	"time"

	"github.com/flyball-go/flyball/internal/waitqueue"
)

// queue blocks until it has taken cost tokens. The first waiter works out its delay
// anew whenever the bucket is retuned.
func (b *Bucket) queue(ctx context.Context, cost float64) error {
	w, err := b.join(cost)
	if err != nil {
		return err
	}
	defer b.leave(w)
	for {
		delay, err := b.takeInTurn(w, cost)
		if delay == 0 || err != nil {
			return err
		}
		if err := w.Sleep(ctx, delay, nil); err != nil {
			return err
		}
	}
}

func (b *Bucket) join(cost float64) (*waitqueue.Waiter, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.waiters == nil {
		b.waiters = new(waitqueue.Queue)
	} else if leaky, ok := b.algorithm.(*LeakyLedger); ok {
		if _, queued := b.waiters.Costs(); queued+cost > leaky.capacity {
			return nil, ErrOverflow
		}
	}
	return b.waiters.Join(cost), nil
}

// takeInTurn returns zero once it has taken the waiter's tokens, or else how long to sleep.
func (b *Bucket) takeInTurn(w *waitqueue.Waiter, cost float64) (time.Duration, error) {
	now := b.now()
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.checkCost(cost); err != nil || !w.IsFirst() {
		return Never, err
	}
	if b.algorithm.Take(now, cost) {
		return 0, nil
	}
	return b.algorithm.Delay(now, cost), nil
}

func (b *Bucket) leave(w *waitqueue.Waiter) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if empty := w.Leave(); empty {
		b.waiters = nil
	}
}
