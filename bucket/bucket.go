// Package bucket provides the classic rate limits behind one small surface: the
// token bucket, the leaky bucket, the fixed window and the sliding window. Each
// can be retuned, in one step, while it is in use.
package bucket

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flyball-go/flyball/internal/waitqueue"
)

// ErrOverflow reports that a leaky bucket's queue has no room for one more waiter.
var ErrOverflow = errors.New("bucket: the queue is full")

// A Bucket hands out tokens by one of four algorithms: see [New], [NewLeaky],
// [NewFixedWindow] and [NewSlidingWindow]. It is safe for concurrent use and runs
// no goroutine.
//
// Most callers want [Bucket.Allow]. [Bucket.Take] spends any number of tokens
// and says when to try again; [Bucket.Wait] blocks until they come.
type Bucket struct {
	origin    time.Time
	algorithm Algorithm
	// emptyUntil is a time before which no token comes, so Allow refuses without the lock.
	emptyUntil atomic.Int64
	_          [16]byte // what every core reads and what the lock guards fill a cache line each

	mu      sync.Mutex
	ledger  Ledger           // the algorithm of a token bucket, kept beside its lock
	waiters *waitqueue.Queue // nil if there are none
	_       [16]byte
}

// New returns a full token bucket, which holds up to capacity tokens and refills
// at rate tokens a second. Both values must be finite and not negative.
func New(rate, capacity float64) (*Bucket, error) {
	ledger, err := NewLedger(0, rate, capacity)
	if err != nil {
		return nil, err
	}
	b := &Bucket{origin: time.Now(), ledger: ledger}
	b.algorithm = &b.ledger
	return b, nil
}

// NewLeaky returns a leaky bucket, which allows no burst: after a call, the next
// may go once that one's cost has drained at rate tokens a second. Up to capacity
// tokens may wait their turn in [Bucket.Wait], and more get [ErrOverflow].
func NewLeaky(rate, capacity float64) (*Bucket, error) {
	ledger, err := NewLeakyLedger(0, rate, capacity)
	return newBucket(&ledger, err)
}

// NewFixedWindow returns a bucket that allows limit tokens in each window,
// counted from now. Twice the limit can pass around the edge between two windows.
func NewFixedWindow(limit float64, window time.Duration) (*Bucket, error) {
	ledger, err := NewFixedLedger(0, limit, window)
	return newBucket(&ledger, err)
}

// NewSlidingWindow returns a bucket that allows at most limit tokens in any span
// as long as the window.
func NewSlidingWindow(limit float64, window time.Duration) (*Bucket, error) {
	ledger, err := NewSlidingLedger(0, limit, window)
	return newBucket(&ledger, err)
}

func newBucket(algorithm Algorithm, err error) (*Bucket, error) {
	if err != nil {
		return nil, err
	}
	return &Bucket{origin: time.Now(), algorithm: algorithm}, nil
}

func (b *Bucket) now() time.Duration { return time.Since(b.origin) }

// Allow takes one token and reports whether it could.
func (b *Bucket) Allow() bool {
	now := b.now()
	if int64(now) < b.emptyUntil.Load() {
		return false
	}
	b.mu.Lock()
	var taken bool
	if ledger, ok := b.algorithm.(*Ledger); ok && b.waiters == nil { // the commonest case, inlined
		taken = ledger.Take(now, 1)
	} else {
		taken = b.take(now, 1)
	}
	if !taken { // half the delay is safe from any rounding
		b.emptyUntil.Store(int64(now + b.algorithm.Delay(now, 1)/2))
	}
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
	return b.algorithm.Tokens(now)
}

// Limits returns the rate, in tokens a second, and the capacity. A window's
// capacity is its limit, and its length is the capacity divided by the rate.
func (b *Bucket) Limits() (rate, capacity float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.algorithm.Limits()
}

// Retune sets the rate and the capacity together, as [Bucket.Limits] gives them.
// What was taken still counts. On an error the bucket is unchanged.
func (b *Bucket) Retune(rate, capacity float64) error {
	now := b.now()
	b.mu.Lock()
	defer b.mu.Unlock()
	_, oldCapacity := b.algorithm.Limits()
	if err := b.algorithm.Retune(now, rate, capacity); err != nil {
		return err
	}
	b.emptyUntil.Store(0)
	if b.waiters != nil {
		if capacity < oldCapacity {
			b.waiters.WakeAbove(capacity)
		}
		b.waiters.WakeFirst()
	}
	return nil
}

// take yields to waiters, so that small takes cannot starve a large wait.
func (b *Bucket) take(now time.Duration, cost float64) bool {
	return b.waiters == nil && b.algorithm.Take(now, cost)
}

func (b *Bucket) delay(now time.Duration, cost float64) time.Duration {
	delay := b.algorithm.Delay(now, cost)
	if b.waiters != nil {
		first, _ := b.waiters.Costs()
		delay = max(delay, b.algorithm.Delay(now, first))
	}
	return delay
}

func (b *Bucket) checkCost(cost float64) error {
	if _, capacity := b.algorithm.Limits(); cost > capacity {
		return fmt.Errorf("%w: %v against %v", ErrCostTooLarge, cost, capacity)
	}
	return checkAmount("cost", cost)
}
