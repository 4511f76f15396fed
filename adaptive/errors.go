package adaptive

import (
	"context"
	"errors"
	"time"

	"github.com/flyball-go/flyball/signals"
)

var (
	// ErrRejected matches every refusal under [errors.Is]. [errors.As] with a
	// [*Rejection] gives its reason and retry delay.
	ErrRejected = errors.New("adaptive: call rejected")

	// ErrThrottled says, when wrapped into a call's error, that the backend asked
	// the caller to slow down.
	ErrThrottled = errors.New("adaptive: backend throttled the call")

	// ErrInconclusive says, when wrapped into a call's error, that the call showed
	// nothing about the backend, as when its input was invalid.
	ErrInconclusive = errors.New("adaptive: call showed nothing about the backend")
)

// A Rejection is the error of a refused call. It must not be changed.
type Rejection struct {
	Reason Reason
	// RetryAfter is the least time after which another try could be admitted.
	RetryAfter time.Duration
}

func (r *Rejection) Error() string {
	return ErrRejected.Error() + ": " + r.Reason.String()
}

// Unwrap returns [ErrRejected].
func (r *Rejection) Unwrap() error { return ErrRejected }

// Reason names the gate that refused a call.
type Reason uint8

const (
	// RateExceeded means that the bucket had no token.
	RateExceeded Reason = iota
	// BackendFull means that the in-flight cap was reached and no slot came free in time.
	BackendFull
	// BreakerOpen means that the circuit breaker is open, or is letting traffic return gradually.
	BreakerOpen
	// LimiterClosed means that [Limiter.Close] was called.
	LimiterClosed
)

func (r Reason) String() string {
	switch r {
	case RateExceeded:
		return "rate exceeded"
	case BackendFull:
		return "backend full"
	case BreakerOpen:
		return "breaker open"
	case LimiterClosed:
		return "limiter closed"
	}
	return "unknown"
}

// classify reads a call's error. The engine goes on to judge a timeout by its length.
func classify(callErr error) signals.Outcome {
	switch {
	case callErr == nil:
		return signals.Succeeded
	case errors.Is(callErr, ErrInconclusive), errors.Is(callErr, ErrRejected): // an inner limiter kept it from the backend
		return signals.Withdrawn
	case errors.Is(callErr, ErrThrottled):
		return signals.Throttled
	case errors.Is(callErr, context.Canceled), errors.Is(callErr, context.DeadlineExceeded), isTimeout(callErr):
		return signals.TimedOut
	}
	return signals.Failed
}

// timeoutError is the convention of packages net and os.
type timeoutError interface {
	error
	Timeout() bool
}

func isTimeout(err error) bool {
	timeout, ok := errors.AsType[timeoutError](err)
	return ok && timeout.Timeout()
}
