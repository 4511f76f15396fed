package httplimit_test

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/httplimit"
	"github.com/flyball-go/flyball/adaptive/internal/wraptest"
	"github.com/flyball-go/flyball/breaker"
)

func newProxy(t *testing.T, upstream *httptest.Server) (*httputil.ReverseProxy, *httplimit.Transport) {
	target, _ := url.Parse(upstream.URL)
	_, transport := newClient(t, httplimit.TransportConfig{})
	return &httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport:    transport,
		ErrorHandler: httplimit.WriteProxyError,
		ErrorLog:     log.New(io.Discard, "", 0),
	}, transport
}

func TestAProxyPassesARefusalOnAndNoOuterLimiterCountsIt(t *testing.T) {
	proxy, _ := newProxy(t, serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "60")
		w.WriteHeader(http.StatusTooManyRequests)
	})))
	outer, inner := wraptest.Limiter(t, adaptive.Config{}), wraptest.Limiter(t, adaptive.Config{})
	// TimeoutHandler stands for middleware whose writer has no Unwrap.
	server := serve(t, httplimit.Handler(outer, http.TimeoutHandler(httplimit.Handler(inner, proxy), time.Minute, "")))
	if got := get(t, server, "/"); got.status != http.StatusTooManyRequests {
		t.Fatalf("the upstream's answer became %+v", got)
	}
	for range 3 {
		got := get(t, server, "/")
		if got.status != http.StatusServiceUnavailable || got.header.Get("Retry-After") == "" {
			t.Errorf("during the pause: %+v", got)
		}
		for name := range got.header {
			if strings.Contains(name, "Flyball") {
				t.Errorf("the client was sent %s", name)
			}
		}
	}
	for _, limiter := range []*adaptive.Limiter{outer, inner} {
		if got := wraptest.Ended(t, limiter); got != (adaptive.Outcomes{Inconclusive: 4}) {
			t.Errorf("counted %+v", got)
		}
	}
}

func TestEveryHeaderOfARefusalHasAValue(t *testing.T) {
	limiter := wraptest.Limiter(t, adaptive.Config{})
	limiter.ForceBreaker(breaker.ForceOpen)
	_, refusal := limiter.Acquire(t.Context())
	for _, handler := range []http.Handler{
		httplimit.Handler(limiter, answerByPath),
		http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { httplimit.WriteProxyError(w, r, refusal) }),
	} {
		for name, values := range record(handler, "/").Header() {
			if len(values) == 0 {
				t.Errorf("%s has no value", name)
			}
		}
	}
}

func TestAnUpstreamCannotMarkItsAnswerAsARefusal(t *testing.T) {
	upstream, outer := wraptest.Limiter(t, adaptive.Config{}), wraptest.Limiter(t, adaptive.Config{})
	upstream.ForceBreaker(breaker.ForceOpen)
	proxy, _ := newProxy(t, serve(t, httplimit.Handler(upstream, answerByPath)))
	record(httplimit.Handler(outer, proxy), "/")
	if got := wraptest.Ended(t, outer); got != (adaptive.Outcomes{Failed: 1}) {
		t.Errorf("counted %+v", got)
	}
}

func TestAProxysOtherErrorsAreFailures(t *testing.T) {
	proxy, _ := newProxy(t, serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })))
	limiter := wraptest.Limiter(t, adaptive.Config{})
	got := get(t, serve(t, httplimit.Handler(limiter, proxy)), "/")
	if counted := wraptest.Ended(t, limiter); got.status != http.StatusBadGateway || counted != (adaptive.Outcomes{Failed: 1}) {
		t.Errorf("got %d, and counted %+v", got.status, counted)
	}
}

func TestAnInnerHandlersRefusalIsNoFailure(t *testing.T) {
	inner := wraptest.Limiter(t, adaptive.Config{})
	inner.ForceBreaker(breaker.ForceOpen)
	custom := func(w http.ResponseWriter, _ *http.Request, _ *adaptive.Rejection) {
		w.WriteHeader(http.StatusInternalServerError)
	}
	for name, option := range map[string]httplimit.Option{"usual": httplimit.WithRefusal(nil), "custom": httplimit.WithRefusal(custom)} {
		outer := wraptest.Limiter(t, adaptive.Config{})
		record(httplimit.Handler(outer, httplimit.Handler(inner, answerByPath, option)), "/")
		if got := wraptest.Ended(t, outer); got != (adaptive.Outcomes{Inconclusive: 1}) {
			t.Errorf("%s: counted %+v", name, got)
		}
	}
}

func TestAnHTTP2ClientThatHangsUpIsNoFailure(t *testing.T) {
	proxy, transport := newProxy(t, serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.Copy(w, wraptest.Download())
	})))
	for name, handler := range map[string]http.Handler{
		"proxied": proxy,
		"copied": http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if _, err := io.Copy(w, wraptest.Download()); err != nil {
				panic(http.ErrAbortHandler)
			}
		}),
	} {
		outer, inner := wraptest.Limiter(t, adaptive.Config{}), wraptest.Limiter(t, adaptive.Config{})
		wraptest.HangUp(t, httplimit.Handler(outer, httplimit.Handler(inner, handler)))
		for _, limiter := range []*adaptive.Limiter{outer, inner} {
			if got := wraptest.Ended(t, limiter); got != (adaptive.Outcomes{Inconclusive: 1}) {
				t.Errorf("%s: counted %+v", name, got)
			}
		}
	}
	if got := wraptest.Ended(t, transport.Group()); got.Failed > 0 {
		t.Errorf("the transport counted %+v", got)
	}
}

func TestAWriteThatTheHandlerGotWrongHidesNoFailure(t *testing.T) {
	limiter := wraptest.Limiter(t, adaptive.Config{})
	server := serve(t, httplimit.Handler(limiter, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "1")
		w.WriteHeader(http.StatusInternalServerError)
		_, _ = io.WriteString(w, "too long")
	})))
	_, _ = fetch(t.Context(), server.Client(), server.URL)
	if got := wraptest.Ended(t, limiter); got != (adaptive.Outcomes{Failed: 1}) {
		t.Errorf("counted %+v", got)
	}
}
