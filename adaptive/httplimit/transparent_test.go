package httplimit_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/httplimit"
	"github.com/flyball-go/flyball/adaptive/internal/wraptest"
)

func serveHTTP2(t *testing.T, handler http.Handler) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.EnableHTTP2 = true
	server.StartTLS()
	t.Cleanup(server.Close)
	return server
}

func protocols() map[string]func(*testing.T, http.Handler) *httptest.Server {
	return map[string]func(*testing.T, http.Handler) *httptest.Server{"HTTP1": serve, "HTTP2": serveHTTP2}
}

// copyingOptions each give the handler a copy of the request, with a new context.
func copyingOptions() map[string]httplimit.Option {
	return map[string]httplimit.Option{
		"cost":     httplimit.WithCost(func(*http.Request) float64 { return 2 }),
		"priority": httplimit.WithPriority(func(*http.Request) adaptive.Priority { return adaptive.High }),
	}
}

func TestAnUploadsTemporaryFileIsRemoved(t *testing.T) {
	for protocol, serve := range protocols() {
		for name, option := range copyingOptions() {
			t.Run(protocol+" "+name, func(t *testing.T) {
				wraptest.RemovesUploads(t, func(upload http.Handler) *httptest.Server {
					limiter := wraptest.Limiter(t, adaptive.Config{})
					return serve(t, httplimit.Handler(limiter, httplimit.Handler(limiter, upload, option), option))
				})
			})
		}
	}
}

func TestOuterMiddlewareSeesThePatternAndTheForm(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/users/{id}", func(_ http.ResponseWriter, r *http.Request) { r.FormValue("page") })
	for name, option := range copyingOptions() {
		request := httptest.NewRequest(http.MethodGet, "/users/7?page=2", nil)
		httplimit.Handler(wraptest.Limiter(t, adaptive.Config{}), mux, option).ServeHTTP(httptest.NewRecorder(), request)
		if request.Pattern != "/users/{id}" || request.Form.Get("page") != "2" {
			t.Errorf("%s: the pattern is %q and the form %v", name, request.Pattern, request.Form)
		}
	}
}

func offers[Method any](w http.ResponseWriter) bool {
	_, ok := w.(Method)
	return ok
}

type (
	closeNotifier interface{ CloseNotify() <-chan bool }
	deadlines     interface {
		SetReadDeadline(time.Time) error
		SetWriteDeadline(time.Time) error
	}
)

func TestTheWriterOffersWhatTheOriginalDoes(t *testing.T) {
	for protocol, serve := range protocols() {
		limiter := wraptest.Limiter(t, adaptive.Config{})
		get(t, serve(t, http.HandlerFunc(func(original http.ResponseWriter, r *http.Request) {
			httplimit.Handler(limiter, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				for name, has := range map[string]func(http.ResponseWriter) bool{
					"CloseNotify": offers[closeNotifier], "Flush": offers[http.Flusher], "deadlines": offers[deadlines],
					"ReadFrom": offers[io.ReaderFrom], "WriteString": offers[io.StringWriter],
					"EnableFullDuplex": offers[interface{ EnableFullDuplex() error }],
				} {
					if has(original) && !has(w) {
						t.Errorf("%s: the writer lacks %s", protocol, name)
					}
				}
				// Handlers ask for these two to tell the protocols apart.
				if offers[http.Pusher](w) != offers[http.Pusher](original) || offers[http.Hijacker](w) != offers[http.Hijacker](original) {
					t.Errorf("%s: a %T stands for a %T", protocol, w, original)
				}
			})).ServeHTTP(original, r)
		})), "/")
	}
}
