package adaptive

import (
	"context"
	"errors"
	"time"

	"github.com/flyball-go/flyball/internal/waitqueue"
)

// waitQueues holds the blocked calls of each priority.
type waitQueues [priorities]waitqueue.Queue

// Wait is [Limiter.Acquire] for a caller who would rather go at the backend's
// pace than be refused. It blocks, also while the breaker is open, until the call
// is admitted, ctx ends or the limiter is closed. Calls of one priority go in order.
func (l *Limiter) Wait(ctx context.Context) (Permit, error) {
	demand := DemandOf(ctx)
	demand.Wait = true
	return l.AcquireFor(ctx, demand)
}

// errOthersWait sends a call to the back of those that are blocked.
var errOthersWait = errors.New("adaptive: other calls are waiting")

// block lets one call of each priority try at a time. The others queue behind it.
func (l *Limiter) block(ctx context.Context, demand *Demand) (Permit, error) {
	var queued time.Duration // when, if at all
	defer func() {
		if queued != 0 || demand.enlisted {
			l.unblock(demand, queued)
		}
	}()
	permit, err := l.arrive(ctx, demand)
	if _, retry := retryDelay(err); !retry && !errors.Is(err, errOthersWait) {
		return permit, err
	}
	queued = l.now()
	waiter := l.queues[demand.Priority.level()].Join(demand.charge())
	defer waiter.Leave()
	if err := waiter.AwaitTurn(ctx); err != nil {
		return Permit{}, err
	}
	return l.persist(ctx, demand, waiter)
}

// retryDelay reports whether an error is a refusal that will not last for ever, and when to try again.
func retryDelay(err error) (time.Duration, bool) {
	if rejection, refused := errors.AsType[*Rejection](err); refused && rejection.Reason != LimiterClosed {
		return rejection.RetryAfter, true
	}
	return 0, false
}

func (l *Limiter) unblock(demand *Demand, queued time.Duration) {
	waited := l.now() - queued
	l.mu.Lock()
	defer l.mu.Unlock()
	if demand.enlisted {
		l.engine.giveUp(demand)
	} else {
		l.engine.counts.setbacks().waits.observe(waited, 1)
	}
}

func (l *Limiter) persist(ctx context.Context, demand *Demand, waiter *waitqueue.Waiter) (Permit, error) {
	for {
		permit, err := l.arrive(ctx, demand)
		delay, retry := retryDelay(err)
		if !retry {
			return permit, err
		}
		if err := waiter.Poll(ctx, delay, l.closing); err != nil {
			return Permit{}, err
		}
	}
}
