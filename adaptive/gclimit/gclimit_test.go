package gclimit_test

import (
	"context"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/platinummonkey/go-concurrency-limits/core"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/gclimit"
	"github.com/flyball-go/flyball/adaptive/internal/wraptest"
)

func TestOverload(t *testing.T) {
	wraptest.HoldsCapacity(t, func(t *testing.T, backend *wraptest.Backend) wraptest.Call {
		limiter := gclimit.From(wraptest.Limiter(t, adaptive.Config{}))
		transport := wraptest.ServeInMemory(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			listener, ok := limiter.Acquire(r.Context())
			if !ok {
				w.WriteHeader(http.StatusTooManyRequests)
				return
			}
			if backend.Work(r.Context()); r.Context().Err() == nil {
				listener.OnSuccess()
			} else {
				listener.OnDropped()
			}
		}))
		return wraptest.Get(transport, wraptest.URL)
	})
}

func TestWhatAListenerShows(t *testing.T) {
	for name, c := range map[string]struct {
		report  func(core.Listener)
		timeout time.Duration
		want    adaptive.Outcomes
	}{
		"success":   {core.Listener.OnSuccess, time.Hour, adaptive.Outcomes{Succeeded: 1}},
		"ignored":   {core.Listener.OnIgnore, time.Hour, adaptive.Outcomes{Inconclusive: 1}},
		"dropped":   {core.Listener.OnDropped, time.Hour, adaptive.Outcomes{Failed: 1}},
		"timed out": {core.Listener.OnDropped, time.Second, adaptive.Outcomes{TimedOut: 1}},
	} {
		synctest.Test(t, func(t *testing.T) {
			l := wraptest.Limiter(t, adaptive.Config{})
			ctx, cancel := context.WithTimeout(t.Context(), c.timeout)
			defer cancel()
			listener, _ := gclimit.From(l).Acquire(ctx)
			time.Sleep(time.Second)
			c.report(listener)
			listener.OnSuccess()
			if got := wraptest.Ended(t, l); got != c.want {
				t.Errorf("%s: counted %+v, want %+v", name, got, c.want)
			}
		})
	}
}

func TestARefusalOrAWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := wraptest.Limiter(t, adaptive.Config{MaxRate: 0.1})
		first, _ := gclimit.From(l).Acquire(t.Context())
		first.OnSuccess()
		if listener, ok := gclimit.From(l).Acquire(t.Context()); ok || listener != nil {
			t.Errorf("got %v, %v", listener, ok)
		}
		if _, ok := gclimit.From(l, gclimit.WithWait()).Acquire(t.Context()); !ok {
			t.Error("the call did not wait")
		}
	})
}

func TestBadConfigIsAnError(t *testing.T) {
	if _, err := gclimit.New(adaptive.Config{MinRate: -1}); err == nil {
		t.Error("no error")
	}
}
