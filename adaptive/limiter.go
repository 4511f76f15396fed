// Package adaptive provides a limiter that finds out for itself how much a
// backend can take.
//
// A call passes a circuit breaker, a token bucket and an in-flight cap with a
// short wait. A feedback controller watches how calls end, and keeps retuning
// the bucket and the cap. [Config]{} needs no knowledge of the backend.
package adaptive

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/flyball-go/flyball/breaker"
	"github.com/flyball-go/flyball/internal/outbox"
	"github.com/flyball-go/flyball/signals"
)

// A Limiter guards one backend. It is safe for concurrent use and runs no
// goroutine. Most callers want [Limiter.Do] or [Call]; [Limiter.Acquire] is for
// work that does not fit in a function.
type Limiter struct {
	origin  time.Time
	epoch   time.Duration // of origin
	changes outbox.Outbox
	closing chan struct{}

	mu         sync.Mutex
	engine     *Engine
	observers  observers
	announced  State
	waiters    map[Ticket]chan<- struct{}
	queues     waitQueues
	rejections rejections
	closed     bool
}

// New returns a limiter, or an error that names the bad field of config.
func New(config Config) (*Limiter, error) {
	origin := time.Now()
	epoch := time.Duration(origin.UnixNano())
	engine, err := NewEngine(epoch, config)
	if err != nil {
		return nil, err
	}
	return &Limiter{
		origin:    origin,
		epoch:     epoch,
		closing:   make(chan struct{}),
		engine:    engine,
		observers: config.observers(),
		announced: engine.State(),
		waiters:   make(map[Ticket]chan<- struct{}),
	}, nil
}

// now follows the monotonic clock, so a step of the wall clock changes nothing.
func (l *Limiter) now() time.Duration { return l.epoch + time.Since(l.origin) }

// Acquire asks to make one call, with the priority and the cost that ctx carries,
// and may wait briefly for a slot. The error is a refusal, which matches
// [ErrRejected], or that of ctx, or names a cost out of range. Report the call's
// end with [Permit.Done].
func (l *Limiter) Acquire(ctx context.Context) (Permit, error) {
	return l.AcquireFor(ctx, DemandOf(ctx))
}

// AcquireFor is [Limiter.Acquire] with the demand given, and not read from ctx.
func (l *Limiter) AcquireFor(ctx context.Context, demand Demand) (permit Permit, err error) {
	if err := ctx.Err(); err != nil {
		return Permit{}, err
	}
	if !validCost(demand.Cost) {
		return Permit{}, checkCost(demand.Cost)
	}
	if demand.Wait {
		permit, err = l.block(ctx, &demand)
	} else {
		permit, err = l.arrive(ctx, &demand)
	}
	if demand.Settles() && permit.limiter != nil {
		permit = permit.charged(demand)
	}
	return permit, err
}

func (l *Limiter) arrive(ctx context.Context, demand *Demand) (Permit, error) {
	l.mu.Lock()
	if l.closed {
		return Permit{}, l.rejectAndUnlock(LimiterClosed, demand)
	}
	if ticket, ok := l.engine.admitUntimed(demand); ok {
		permit := l.permit(ticket)
		l.mu.Unlock()
		return permit, nil
	}
	if demand.Wait && !demand.enlisted && !l.engine.enlist(demand) {
		l.mu.Unlock()
		return Permit{}, errOthersWait
	}
	admission := l.engine.arrive(l.now(), demand)
	switch admission.Verdict {
	case Waiting:
		return l.waitAndUnlock(ctx, admission, demand)
	case Refused:
		return Permit{}, l.rejectAndUnlock(admission.Reason, demand)
	case Admitted:
		demand.enlisted = false
	}
	permit := l.permit(admission.Ticket)
	if l.unlockQuietly() {
		l.announceOr(func() { permit.Done(ErrInconclusive) })
	}
	return permit, nil
}

func (l *Limiter) waitAndUnlock(ctx context.Context, admission Admission, demand *Demand) (Permit, error) {
	woken := make(chan struct{})
	l.waiters[admission.Ticket] = woken
	permit := l.permit(admission.Ticket)
	timer := time.NewTimer(admission.MaxWait)
	defer timer.Stop()
	if l.unlockQuietly() {
		l.announceOr(func() { l.abandon(admission.Ticket, demand) })
	}

	select {
	case <-woken:
	case <-timer.C:
	case <-ctx.Done():
	}

	now := l.now()
	l.mu.Lock()
	if _, stillWaiting := l.waiters[admission.Ticket]; !stillWaiting {
		demand.enlisted = false
		l.mu.Unlock()
		return permit, nil
	}
	delete(l.waiters, admission.Ticket)
	if l.closed {
		l.engine.Withdraw(now, admission.Ticket)
		return Permit{}, l.rejectAndUnlock(LimiterClosed, demand)
	}
	if err := ctx.Err(); err != nil {
		l.engine.Withdraw(now, admission.Ticket)
		l.unlock()
		return Permit{}, err
	}
	reason, _ := l.engine.Expire(now, admission.Ticket)
	return Permit{}, l.rejectAndUnlock(reason, demand)
}

func (l *Limiter) rejectAndUnlock(reason Reason, demand *Demand) error {
	rejection := l.rejections.get(l.observers.name, reason, l.engine.retryAfter(reason, demand))
	l.unlock()
	return rejection
}

// abandon ends a call that was waiting, or was admitted meanwhile, for a caller who cannot.
func (l *Limiter) abandon(ticket Ticket, demand *Demand) {
	now := l.now()
	l.mu.Lock()
	defer l.unlockQuietly()
	delete(l.waiters, ticket)
	if !l.engine.Withdraw(now, ticket) {
		demand.enlisted = false
		l.engine.Finish(now, ticket, signals.Withdrawn)
	}
}

// unlock ends every use of the engine, and announces any change of state once the lock is free.
func (l *Limiter) unlock() {
	if l.unlockQuietly() {
		l.changes.Deliver()
	}
}

// unlockQuietly wakes the waiters that now fit, and reports whether there is a change to announce.
func (l *Limiter) unlockQuietly() bool {
	for len(l.waiters) > 0 && !l.closed {
		ticket, ok := l.engine.Promote()
		if !ok {
			break
		}
		close(l.waiters[ticket])
		delete(l.waiters, ticket)
	}
	changed := l.engine.State() != l.announced
	if changed {
		l.postChange()
	}
	l.mu.Unlock()
	return changed
}

// errPanicked reports a call that did not return.
var errPanicked = errors.New("adaptive: call panicked")

// Do runs call unless the limiter refuses it, and returns its error. A panic
// counts as a failure and goes on up.
func (l *Limiter) Do(ctx context.Context, call func(context.Context) error) error {
	permit, err := l.Acquire(ctx)
	if err != nil {
		return err
	}
	err = errPanicked
	defer func() { permit.Done(err) }()
	err = call(ctx)
	return err
}

// Call is [Limiter.Do] for a call that returns a value.
func Call[T any](ctx context.Context, l *Limiter, call func(context.Context) (T, error)) (T, error) {
	var value T
	err := l.Do(ctx, func(ctx context.Context) (err error) {
		value, err = call(ctx)
		return err
	})
	return value, err
}

// Stats returns a snapshot.
func (l *Limiter) Stats() Stats {
	now := l.now()
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.engine.Stats(now)
}

// Reconfigure replaces the whole config, and keeps what the limiter has learned
// and the calls it holds. On an error nothing changes.
func (l *Limiter) Reconfigure(config Config) error {
	now := l.now()
	l.mu.Lock()
	defer l.unlock()
	if err := l.engine.Reconfigure(now, config); err != nil {
		return err
	}
	l.observers, l.rejections = config.observers(), rejections{}
	return nil
}

// SetShare bounds the rate as [Config.MaxRate] does, for code that divides a
// quota among many limiters. It outlasts Reconfigure. The zero Share lifts it.
func (l *Limiter) SetShare(share Share) error {
	now := l.now()
	l.mu.Lock()
	defer l.unlock()
	return l.engine.setShare(now, share)
}

// ForceBreaker holds the breaker open or closed until it is called with
// [breaker.Automatic].
func (l *Limiter) ForceBreaker(override breaker.Override) {
	now := l.now()
	l.mu.Lock()
	defer l.unlock()
	l.engine.ForceBreaker(now, override)
}

// Close refuses the calls that are waiting and all later ones. Permits that are
// out stay valid. Closing twice is harmless.
func (l *Limiter) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return
	}
	l.closed = true
	close(l.closing)
	for _, woken := range l.waiters {
		close(woken)
	}
}
