package wrap

import (
	"errors"
	"math/rand/v2"
	"time"

	"github.com/flyball-go/flyball/adaptive"
)

// RejectionOf returns nil unless err is a refusal.
func RejectionOf(err error) *adaptive.Rejection {
	rejection, _ := errors.AsType[*adaptive.Rejection](err)
	return rejection
}

// A Refusal is what a rejection means to the caller. Each protocol has a status for each.
type Refusal uint8

const (
	// TooMany calls were made.
	TooMany Refusal = iota
	// Unavailable means that no call is being served.
	Unavailable
	// TooLarge means that the call will never be admitted.
	TooLarge
)

// RefusalFor sorts the reasons.
func RefusalFor(reason adaptive.Reason) Refusal {
	switch reason {
	case adaptive.BreakerOpen, adaptive.LimiterClosed, adaptive.Paused:
		return Unavailable
	case adaptive.CostTooLarge:
		return TooLarge
	case adaptive.RateExceeded, adaptive.BackendFull, adaptive.TooManyStreams, adaptive.QuotaSpent:
	}
	return TooMany
}

// A static limit's delay is exact and may be a day, so its jitter is one part in
// quotaJitterParts, up to maxQuotaJitter.
const (
	quotaJitterParts = 10
	maxQuotaJitter   = time.Minute
)

// RetryDelay returns the delay to tell a refused caller, as a count of units. It
// rounds up, and draws from up to twice the delay so that callers do not all return together.
func RetryDelay(rejection *adaptive.Rejection, unit time.Duration) int64 {
	delay := max(roundUp(rejection.RetryAfter, unit), 1)
	jitter := delay
	if rejection.Reason == adaptive.QuotaSpent {
		jitter = roundUp(min(rejection.RetryAfter/quotaJitterParts, maxQuotaJitter), unit)
	}
	return delay + rand.Int64N(jitter+1)
}

func roundUp(span, unit time.Duration) int64 {
	if span <= 0 {
		return 0
	}
	return int64((span-1)/unit) + 1
}
