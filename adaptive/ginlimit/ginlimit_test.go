package ginlimit_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/ginlimit"
	"github.com/flyball-go/flyball/adaptive/httplimit"
	"github.com/flyball-go/flyball/adaptive/internal/wraptest"
)

func TestMain(m *testing.M) {
	gin.SetMode(gin.TestMode)
	m.Run()
}

func route(gate adaptive.Gate, handle gin.HandlerFunc, options ...ginlimit.Option) *gin.Engine {
	router := gin.New()
	router.Use(gin.RecoveryWithWriter(io.Discard), ginlimit.Middleware(gate, options...))
	router.GET("/*path", handle)
	return router
}

func serve(t *testing.T, router *gin.Engine) string {
	server := httptest.NewServer(router)
	t.Cleanup(server.Close)
	return server.URL
}

func record(router *gin.Engine, path string) *httptest.ResponseRecorder {
	recorder, request := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path, nil)
	request.Header.Set("X-Priority", "critical")
	router.ServeHTTP(recorder, request)
	return recorder
}

func TestOverload(t *testing.T) {
	wraptest.HoldsCapacity(t, func(t *testing.T, backend *wraptest.Backend) wraptest.Call {
		router := route(wraptest.Limiter(t, adaptive.Config{}), gin.WrapH(backend))
		return wraptest.Get(wraptest.ServeInMemory(t, router), wraptest.URL)
	})
}

func TestWhatAHandlerShows(t *testing.T) {
	broken := errors.New("broken")
	for name, c := range map[string]struct {
		handle gin.HandlerFunc
		want   adaptive.Outcomes
	}{
		"nothing written":     {func(*gin.Context) {}, adaptive.Outcomes{Succeeded: 1}},
		"bad input":           {func(c *gin.Context) { _ = c.AbortWithError(400, broken) }, adaptive.Outcomes{Succeeded: 1}},
		"one client's limit":  {func(c *gin.Context) { c.Status(429) }, adaptive.Outcomes{Inconclusive: 1}},
		"server error":        {func(c *gin.Context) { c.Status(500) }, adaptive.Outcomes{Failed: 1}},
		"panic":               {func(*gin.Context) { panic("bug") }, adaptive.Outcomes{Failed: 1}},
		"status left to come": {func(c *gin.Context) { _ = c.Error(broken) }, adaptive.Outcomes{Inconclusive: 1}},
		"error in mid-stream": {func(c *gin.Context) { c.Writer.Flush(); _ = c.Error(broken) }, adaptive.Outcomes{Failed: 1}},
	} {
		l := wraptest.Limiter(t, adaptive.Config{})
		_ = wraptest.Get(http.DefaultTransport, serve(t, route(l, c.handle)))(t.Context())
		if got := wraptest.Ended(t, l); got != c.want {
			t.Errorf("%s: counted %+v, want %+v", name, got, c.want)
		}
	}
}

func TestStreamsHoldNoSlot(t *testing.T) {
	large := strings.Repeat("x", 100_000)
	for name, begin := range map[string]gin.HandlerFunc{
		"events": func(c *gin.Context) { c.Stream(func(io.Writer) bool { c.SSEvent("tick", 1); return false }) },
		"bytes":  func(c *gin.Context) { c.Data(http.StatusOK, "text/plain", []byte(large)) },
		"text":   func(c *gin.Context) { _, _ = c.Writer.WriteString(large) },
		"socket": func(c *gin.Context) {
			if conn, _, err := c.Writer.Hijack(); err == nil {
				conn.Close()
			}
		},
	} {
		l := wraptest.Limiter(t, adaptive.Config{})
		url := serve(t, route(l, func(c *gin.Context) {
			if err := http.NewResponseController(c.Writer).SetWriteDeadline(time.Now().Add(time.Minute)); err != nil {
				t.Error(err)
			}
			begin(c)
			if stats := l.Stats(); stats.InFlight != 0 || stats.Streams != 1 {
				t.Errorf("%s: %d calls in flight and %d streams", name, stats.InFlight, stats.Streams)
			}
		}))
		_ = wraptest.Get(http.DefaultTransport, url)(t.Context())
		if got := wraptest.Ended(t, l); got != (adaptive.Outcomes{Succeeded: 1}) {
			t.Errorf("%s: counted %+v", name, got)
		}
	}
}

func TestARefusalEndsTheChain(t *testing.T) {
	gate := &wraptest.Gate{Refusal: &adaptive.Rejection{Reason: adaptive.QuotaSpent, Quota: adaptive.Quota{Limit: 10, Window: time.Minute}}}
	handle := func(c *gin.Context) { c.String(http.StatusOK, "served") }
	got := record(route(gate, handle), "/")
	if header := got.Header(); got.Code != 429 || strings.Contains(got.Body.String(), "served") || header.Get("Retry-After") == "" || header.Get("RateLimit") == "" {
		t.Errorf("got %d %q with %v", got.Code, got.Body, header)
	}

	refuse := ginlimit.WithRefusal(func(c *gin.Context, r *adaptive.Rejection) { c.String(http.StatusTeapot, r.Reason.String()) })
	replaced := route(gate, handle, refuse, ginlimit.WithoutQuotaHeaders(), ginlimit.WithBypass("/ping"))
	if got := record(replaced, "/healthz"); got.Code != http.StatusTeapot || got.Body.String() != "quota spent" || got.Header().Get("RateLimit") != "" {
		t.Errorf("got %d %q with %v", got.Code, got.Body, got.Header())
	}
	if usual, named := record(route(gate, handle), "/healthz"), record(replaced, "/ping"); usual.Body.String() != "served" || named.Body.String() != "served" {
		t.Errorf("bypassed paths got %q and %q", usual.Body, named.Body)
	}
}

func TestTheDemand(t *testing.T) {
	gate := new(wraptest.Gate)
	handle := func(c *gin.Context) {
		c.String(http.StatusOK, adaptive.DemandOf(c.Request.Context()).Priority.String())
	}
	options := []ginlimit.Option{
		ginlimit.WithPriority(func(*gin.Context) adaptive.Priority { return adaptive.Low }),
		ginlimit.WithCost(func(*gin.Context) float64 { return 3 }),
		ginlimit.WithStream(func(*gin.Context) bool { return true }),
	}
	served := record(route(gate, handle, options...), "/").Body.String()
	if demand := gate.Last().Demand; served != "low" || demand.Priority != adaptive.Low || demand.Cost != 3 || !demand.Stream {
		t.Errorf("served as %s with %+v", served, demand)
	}
	if served := record(route(gate, handle, ginlimit.WithPriorityHeader("x-priority")), "/").Body.String(); served != "critical" {
		t.Errorf("with the header trusted, served as %s", served)
	}
}

func TestAnUploadsTemporaryFileIsRemoved(t *testing.T) {
	wraptest.RemovesUploads(t, func(upload http.Handler) *httptest.Server {
		router := gin.New()
		router.Use(ginlimit.Middleware(wraptest.Limiter(t, adaptive.Config{}), ginlimit.WithCost(func(*gin.Context) float64 { return 2 })))
		router.POST("/", gin.WrapH(upload))
		server := httptest.NewServer(router)
		t.Cleanup(server.Close)
		return server
	})
}

func TestGinStreamsBehindTheHTTPHandler(t *testing.T) {
	left := make(chan bool, 1)
	router := gin.New()
	router.GET("/", func(c *gin.Context) {
		left <- c.Stream(func(io.Writer) bool {
			c.SSEvent("tick", 1)
			return true
		})
	})
	server := httptest.NewServer(httplimit.Handler(wraptest.Limiter(t, adaptive.Config{}), router))
	defer server.Close()
	response, err := server.Client().Get(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	if !<-left {
		t.Error("the stream did not hear that its client had left")
	}
}

func TestAnHTTP2ClientThatHangsUpIsNoFailure(t *testing.T) {
	l := wraptest.Limiter(t, adaptive.Config{})
	wraptest.HangUp(t, route(l, func(c *gin.Context) { c.DataFromReader(http.StatusOK, -1, "video/mp4", wraptest.Download(), nil) }))
	if got := wraptest.Ended(t, l); got != (adaptive.Outcomes{Inconclusive: 1}) {
		t.Errorf("counted %+v", got)
	}
}

func TestAnInnerRefusalIsNoFailure(t *testing.T) {
	refusal := &adaptive.Rejection{Reason: adaptive.BreakerOpen}
	for name, inner := range map[string]gin.HandlerFunc{
		"middleware": ginlimit.Middleware(&wraptest.Gate{Refusal: refusal}),
		"custom": ginlimit.Middleware(&wraptest.Gate{Refusal: refusal},
			ginlimit.WithRefusal(func(c *gin.Context, _ *adaptive.Rejection) { c.Status(http.StatusInternalServerError) })),
		"attached": func(c *gin.Context) { _ = c.AbortWithError(http.StatusBadGateway, refusal) },
	} {
		l := wraptest.Limiter(t, adaptive.Config{})
		record(route(l, inner), "/")
		if got := wraptest.Ended(t, l); got != (adaptive.Outcomes{Inconclusive: 1}) {
			t.Errorf("%s: counted %+v", name, got)
		}
	}
}
