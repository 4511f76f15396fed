package httplimit_test

import (
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/httplimit"
	"github.com/flyball-go/flyball/adaptive/internal/wraptest"
)

func TestAThrottledAttemptIsNotSettledInAStaticRule(t *testing.T) {
	wraptest.SettlesOnlyWhatWasServed(t, func(gate adaptive.Gate, throttle bool) wraptest.Call {
		_, transport := newClient(t, httplimit.TransportConfig{Gate: gate, Base: inProcess(func(w http.ResponseWriter, _ *http.Request) {
			if throttle {
				w.WriteHeader(http.StatusTooManyRequests)
			}
		})})
		return wraptest.Get(transport, "http://a.test")
	})
}

func TestAPanickingOnChangeLeavesNoStreamOpen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, panics := time.Now(), new(atomic.Int64)
		_, transport := newClient(t, httplimit.TransportConfig{
			Limiter: adaptive.Config{OnChange: func(adaptive.Change) { panic("bug") }},
			Base: inProcess(func(w http.ResponseWriter, _ *http.Request) {
				// Each answer takes longer than the last for a while, and then they are quick again.
				time.Sleep(10*time.Millisecond + time.Since(start)%(20*time.Second)/100)
				_, _ = io.WriteString(w, "a body")
			}),
		})
		var calls sync.WaitGroup
		for range 6000 {
			calls.Go(func() {
				defer func() {
					if recover() != nil {
						panics.Add(1)
					}
				}()
				_ = wraptest.Get(transport, "http://a.test")(t.Context())
			})
			time.Sleep(10 * time.Millisecond)
		}
		calls.Wait()
		if stats := transport.Group().Stats(); panics.Load() == 0 || stats.Streams+stats.InFlight > 0 {
			t.Errorf("after %d panics, %d streams are open and %d calls in flight", panics.Load(), stats.Streams, stats.InFlight)
		}
	})
}
