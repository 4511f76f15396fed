package httplimit_test

import (
	"testing"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/httplimit"
	"github.com/flyball-go/flyball/adaptive/internal/wraptest"
)

func TestOverloadWithNoLimiterServesNextToNothing(t *testing.T) {
	share := wraptest.ServedShare(t, func(t *testing.T, backend *wraptest.Backend) wraptest.Call {
		return wraptest.Get(wraptest.ServeInMemory(t, backend), wraptest.URL)
	})
	if share > 0.1 {
		t.Errorf("served %.1f%% of capacity, so the load is no overload", 100*share)
	}
}

func TestOverloadBehindTheHandler(t *testing.T) {
	wraptest.HoldsCapacity(t, func(t *testing.T, backend *wraptest.Backend) wraptest.Call {
		handler := httplimit.Handler(wraptest.Limiter(t, adaptive.Config{}), backend)
		return wraptest.Get(wraptest.ServeInMemory(t, handler), wraptest.URL)
	})
}

func TestOverloadThroughTheTransport(t *testing.T) {
	wraptest.HoldsCapacity(t, func(t *testing.T, backend *wraptest.Backend) wraptest.Call {
		_, transport := newClient(t, httplimit.TransportConfig{Base: wraptest.ServeInMemory(t, backend)})
		return wraptest.Get(transport, wraptest.URL)
	})
}
