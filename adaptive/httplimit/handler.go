// Package httplimit puts a limiter, or any other [adaptive.Gate], in front of an
// HTTP handler and behind an HTTP client.
package httplimit

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/internal/httpwrap"
	"github.com/flyball-go/flyball/adaptive/internal/wrap"
)

// An Option changes a [Handler].
type Option func(*handler)

// WithBypass replaces the paths that skip the gate. They are matched exactly.
// The default is /healthz, /livez, /readyz and /metrics.
func WithBypass(paths ...string) Option {
	return func(h *handler) { h.Bypass = slices.Clone(paths) }
}

// WithPriority sets each request's priority, in place of that in its context.
func WithPriority(priority func(*http.Request) adaptive.Priority) Option {
	return func(h *handler) { h.Priority = priority }
}

// WithPriorityHeader trusts the named header to say low, normal, high or
// critical. Use it only behind a proxy that sets or strips that header.
func WithPriorityHeader(name string) Option {
	return func(h *handler) { h.PriorityHeader = http.CanonicalHeaderKey(name) }
}

// WithCost estimates each request's cost. The handler may correct it by calling
// [adaptive.Settle] with the request's context. A cost out of range gets 400.
func WithCost(estimate func(*http.Request) float64) Option {
	return func(h *handler) { h.Cost = estimate }
}

// WithStream says which requests will stay open, and so are bounded by
// [adaptive.Config.MaxStreams]. The default is those that ask for a WebSocket or
// for server-sent events.
func WithStream(isStream func(*http.Request) bool) Option {
	return func(h *handler) { h.Stream = isStream }
}

// WithoutQuotaHeaders keeps the RateLimit headers of static limits from clients.
func WithoutQuotaHeaders() Option {
	return func(h *handler) { h.HideQuota = true }
}

// WithRefusal replaces [WriteRefusal] as the answer to a refused request.
func WithRefusal(refuse func(http.ResponseWriter, *http.Request, *adaptive.Rejection)) Option {
	return func(h *handler) {
		if refuse != nil {
			h.refuse = refuse
		}
	}
}

// Handler returns a handler that serves with next the requests that gate admits.
//
// A 5xx status or a panic is a failure. A handler that flushes, hijacks or has
// written 32 KiB has begun a stream: its latency ends there, and it holds no slot.
func Handler(gate adaptive.Gate, next http.Handler, options ...Option) http.Handler {
	h := &handler{Server: httpwrap.NewServer[*http.Request](gate), next: next, refuse: WriteRefusal}
	for _, option := range options {
		option(h)
	}
	return h
}

type handler struct {
	*httpwrap.Server[*http.Request]
	next   http.Handler
	refuse func(http.ResponseWriter, *http.Request, *adaptive.Rejection)
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if h.Bypasses(r.URL.Path) {
		h.next.ServeHTTP(w, r)
		return
	}
	reply, rejection, admitted := h.Admit(r, w, r, r.Pattern)
	if !admitted {
		if rejection != nil {
			h.refuse(w, r, rejection)
		}
		return
	}
	watched, shown := &response{ResponseWriter: w, reply: reply}, wrap.ErrPanicked
	defer func() { watched.reply.End(shown) }()
	reply.Pass.Yield()
	h.next.ServeHTTP(watched.writer(), reply.Request)
	shown = watched.outcome
}

// WriteRefusal answers 429 with a Retry-After header. It answers 503 when the
// breaker is open or the limiter is paused or closed, and 413 with no Retry-After
// to a cost that can never be admitted. No outer limiter counts the answer as a failure.
func WriteRefusal(w http.ResponseWriter, _ *http.Request, rejection *adaptive.Rejection) {
	httpwrap.MarkRefusal(w)
	refusal := wrap.RefusalFor(rejection.Reason)
	status := [...]int{
		wrap.TooMany:     http.StatusTooManyRequests,
		wrap.Unavailable: http.StatusServiceUnavailable,
		wrap.TooLarge:    http.StatusRequestEntityTooLarge,
	}[refusal]
	if refusal != wrap.TooLarge {
		w.Header().Set("Retry-After", strconv.FormatInt(wrap.RetryDelay(rejection, time.Second), 10))
	}
	http.Error(w, http.StatusText(status), status)
}
