// Package bucket provides a token bucket whose rate and capacity can be
// retuned, in one step, while it is in use.
package bucket

import (
	"container/list"
	"context"
	"fmt"
	"sync"
	"time"
)

// A Bucket holds up to a capacity of tokens and refills at a steady rate. It is
// safe for concurrent use and runs no goroutine.
//
// Most callers want [Bucket.Allow]. [Bucket.Take] spends any number of tokens
// and says when to try again; [Bucket.Wait] blocks until they come.
type Bucket struct {
	origin time.Time

	mu      sync.Mutex
	ledger  Ledger
	waiters list.List // of *waiter, oldest first
}

// New returns a full bucket that refills at rate tokens a second. Both values
// must be finite and not negative.
func New(rate, capacity float64) (*Bucket, error) {
	ledger, err := NewLedger(0, rate, capacity)
	if err != nil {
		return nil, err
	}
	return &Bucket{origin: time.Now(), ledger: ledger}, nil
}

func (b *Bucket) now() time.Duration { return time.Since(b.origin) }

// Allow takes one token and reports whether it could.
func (b *Bucket) Allow() bool {
	now := b.now()
	b.mu.Lock()
	taken := b.take(now, 1)
	b.mu.Unlock()
	return taken
}

// Take takes cost tokens and returns zero, or takes none and returns the least
// time until it could. A cost above the capacity is [ErrCostTooLarge]. Every
// error comes with [Never].
func (b *Bucket) Take(cost float64) (retryAfter time.Duration, err error) {
	now := b.now()
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.checkCost(cost); err != nil {
		return Never, err
	}
	if b.take(now, cost) {
		return 0, nil
	}
	return max(b.delay(now, cost), 1), nil
}

// Wait blocks until it has taken cost tokens or ctx ends. Waiters are served in
// order, ahead of Allow and Take, and follow every retuning. A cost above the
// capacity, now or later, is [ErrCostTooLarge].
func (b *Bucket) Wait(ctx context.Context, cost float64) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if retryAfter, err := b.Take(cost); retryAfter == 0 || err != nil {
		return err
	}
	return b.queue(ctx, cost)
}

// Delay returns the least time until the next token is free, or [Never].
func (b *Bucket) Delay() time.Duration {
	now := b.now()
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.delay(now, 1)
}

// Tokens returns the tokens on hand.
func (b *Bucket) Tokens() float64 {
	now := b.now()
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.ledger.Tokens(now)
}

// Limits returns the rate, in tokens a second, and the capacity.
func (b *Bucket) Limits() (rate, capacity float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.ledger.Limits()
}

// Retune sets the rate and the capacity together, as [Ledger.Retune] does. On
// an error the bucket is unchanged.
func (b *Bucket) Retune(rate, capacity float64) error {
	now := b.now()
	b.mu.Lock()
	defer b.mu.Unlock()
	_, oldCapacity := b.ledger.Limits()
	if err := b.ledger.Retune(now, rate, capacity); err != nil {
		return err
	}
	if capacity < oldCapacity {
		b.wakeCostsAbove(capacity)
	}
	b.wakeFirst()
	return nil
}

// take yields to waiters, so that small takes cannot starve a large wait.
func (b *Bucket) take(now time.Duration, cost float64) bool {
	return b.waiters.Len() == 0 && b.ledger.Take(now, cost)
}

func (b *Bucket) delay(now time.Duration, cost float64) time.Duration {
	delay := b.ledger.Delay(now, cost)
	if first := b.waiters.Front(); first != nil {
		delay = max(delay, b.ledger.Delay(now, waiterAt(first).cost))
	}
	return delay
}

func (b *Bucket) checkCost(cost float64) error {
	if _, capacity := b.ledger.Limits(); cost > capacity {
		return fmt.Errorf("%w: %v against %v", ErrCostTooLarge, cost, capacity)
	}
	return checkAmount("cost", cost)
}
