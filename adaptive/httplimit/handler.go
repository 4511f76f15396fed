// Package httplimit puts an adaptive limiter in front of an HTTP handler, and
// one for each host behind an HTTP client.
package httplimit

import (
	"errors"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/flyball-go/flyball/adaptive"
)

// An Option changes a [Handler].
type Option func(*handler)

// WithBypass replaces the paths that skip the limiter. They are matched exactly.
// The default is /healthz, /livez, /readyz and /metrics.
func WithBypass(paths ...string) Option {
	return func(h *handler) { h.bypass = slices.Clone(paths) }
}

// WithRefusal replaces [WriteRefusal] as the answer to a refused request.
func WithRefusal(refuse func(http.ResponseWriter, *http.Request, *adaptive.Rejection)) Option {
	return func(h *handler) {
		if refuse != nil {
			h.refuse = refuse
		}
	}
}

// Handler returns a handler that serves with next the requests that l admits.
//
// A 5xx status or a panic is a failure. A handler that flushes or hijacks has
// begun a stream, so its permit ends there and the stream holds no slot.
func Handler(l *adaptive.Limiter, next http.Handler, options ...Option) http.Handler {
	h := &handler{
		limiter: l,
		next:    next,
		bypass:  []string{"/healthz", "/livez", "/readyz", "/metrics"},
		refuse:  WriteRefusal,
	}
	for _, option := range options {
		option(h)
	}
	return h
}

type handler struct {
	limiter *adaptive.Limiter
	next    http.Handler
	bypass  []string
	refuse  func(http.ResponseWriter, *http.Request, *adaptive.Rejection)
}

var errPanicked = errors.New("httplimit: handler panicked")

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if slices.Contains(h.bypass, r.URL.Path) {
		h.next.ServeHTTP(w, r)
		return
	}
	permit, err := h.limiter.Acquire(r.Context())
	if rejection, refused := errors.AsType[*adaptive.Rejection](err); refused {
		h.refuse(w, r, rejection)
		return
	}
	if err != nil {
		// The context has ended. Should the client still listen, silence would read as 200.
		http.Error(w, http.StatusText(http.StatusServiceUnavailable), http.StatusServiceUnavailable)
		return
	}

	watched := &response{ResponseWriter: w, request: r, permit: permit}
	returned := false
	defer func() {
		if !returned {
			permit.Done(orContextError(r, errPanicked))
		}
	}()
	permit.Yield()
	h.next.ServeHTTP(watched.writer(), r)
	returned = true
	watched.report()
}

// WriteRefusal answers 429, or 503 when the breaker is open or the limiter is
// closed, with a Retry-After header.
func WriteRefusal(w http.ResponseWriter, _ *http.Request, rejection *adaptive.Rejection) {
	status := http.StatusTooManyRequests
	if rejection.Reason == adaptive.BreakerOpen || rejection.Reason == adaptive.LimiterClosed {
		status = http.StatusServiceUnavailable
	}
	w.Header().Set("Retry-After", retryAfterSeconds(rejection.RetryAfter))
	http.Error(w, http.StatusText(status), status)
}

// retryAfterSeconds rounds up, and draws from up to twice the delay so that
// refused clients do not all return together.
func retryAfterSeconds(delay time.Duration) string {
	seconds := max(int((delay+time.Second-1)/time.Second), 1)
	return strconv.Itoa(seconds + rand.IntN(seconds+1))
}
