package httplimit_test

import (
	"net/http"
	"testing"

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
