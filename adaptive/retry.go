package adaptive

import "time"

const (
	// The backlog fades over backlogMemory even if nothing drains it, since most
	// refused callers never return.
	backlogMemory = 8 * time.Second
	// longestBacklog bounds what the backlog adds to a retry delay.
	longestBacklog = 30 * time.Second
	// streamRetry is a guess: nothing tells when a stream will end.
	streamRetry = time.Second
)

// A backlog is the time that the calls refused lately would take to serve.
// Sending each caller to its end spreads their return at the backend's pace.
type backlog struct{ span time.Duration }

func (b *backlog) add(span time.Duration) { b.span = min(b.span+span, longestBacklog) }

func (b *backlog) drain(elapsed time.Duration) {
	b.span = time.Duration(float64(max(b.span-elapsed, 0)) / (1 + float64(elapsed)/float64(backlogMemory)))
}

// retryAfter is when a call that was just refused should try again. A call that
// waits is next in turn, so the backlog is not ahead of it.
func (e *Engine) retryAfter(reason Reason, demand *Demand) time.Duration {
	var least time.Duration
	switch reason {
	case RateExceeded:
		least = e.tokens.ledgers[demand.Priority.level()].Delay(e.now, e.deposit(demand))
	case BackendFull:
		if least = e.roundTrip(); demand.enlisted {
			least /= time.Duration(e.ramp.cap)
		}
	case BreakerOpen:
		return max(e.breaker.RetryAfter(e.now), e.probes.skipUntil-e.now)
	case Paused:
		return e.paused.until - e.now
	case TooManyStreams:
		return streamRetry
	case LimiterClosed, QuotaSpent, CostTooLarge, reasons:
		return 0
	}
	if demand.enlisted {
		return least
	}
	return max(least, e.backlog.span)
}
