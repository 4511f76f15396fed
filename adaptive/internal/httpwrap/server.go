// Package httpwrap holds what the wrappers for net/http and Gin share.
package httpwrap

import (
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/internal/wrap"
)

// A Server admits inbound HTTP requests.
type Server[Call any] struct {
	wrap.Inbound[Call]
	// Stream replaces [AsksForStream] unless it is nil.
	Stream func(Call) bool
}

// NewServer returns a server with the default settings.
func NewServer[Call any](gate adaptive.Gate) *Server[Call] {
	s := new(Server[Call])
	s.SetGate(gate)
	s.Bypass = []string{"/healthz", "/livez", "/readyz", "/metrics"}
	return s
}

// Admit asks the gate and sets the quota's headers. On a refusal it returns the
// rejection, for the wrapper to write. Any other error it answers itself.
func (s *Server[Call]) Admit(call Call, w http.ResponseWriter, r *http.Request, route string) (_ Reply, _ *adaptive.Rejection, admitted bool) {
	request := adaptive.Request{Method: r.Method, Path: r.URL.Path, Route: route, Host: r.Host, Peer: r.RemoteAddr, Header: r.Header}
	if s.Stream != nil {
		request.Demand.Stream = s.Stream(call)
	} else {
		request.Demand.Stream = AsksForStream(r.Header)
	}
	ctx, pass, err := s.Inbound.Admit(r.Context(), call, &request)
	if pass.Quota.Limit > 0 {
		setQuota(w.Header(), wrap.RoundQuota(&pass.Quota))
	}
	if err != nil {
		MarkRefusal(w)
		rejection := wrap.RejectionOf(err)
		if rejection == nil {
			writeError(w, err)
		}
		return Reply{}, rejection, false
	}
	served := r
	if ctx != nil {
		served = r.WithContext(ctx)
	}
	return Reply{Request: served, Pass: pass, received: r}, nil, true
}

// AsksForStream reports whether a request is for a WebSocket or for server-sent events.
func AsksForStream(header http.Header) bool {
	if upgrade := header["Upgrade"]; len(upgrade) > 0 && strings.EqualFold(upgrade[0], "websocket") {
		return true
	}
	accept := header["Accept"]
	return len(accept) > 0 && strings.HasPrefix(accept[0], "text/event-stream")
}

// setQuota writes the names in their canonical form, which Header.Set would allocate to find.
func setQuota(header http.Header, quota wrap.Quota) {
	values := []string{
		quota.Policy(),
		quota.Standing(),
		strconv.FormatInt(quota.Limit, 10),
		strconv.FormatInt(quota.Remaining, 10),
		strconv.FormatInt(time.Now().Add(time.Second-1).Unix()+quota.Reset, 10),
	}
	for i, name := range [...]string{"Ratelimit-Policy", "Ratelimit", "X-Ratelimit-Limit", "X-Ratelimit-Remaining", "X-Ratelimit-Reset"} {
		header[name] = values[i : i+1 : i+1]
	}
}

func writeError(w http.ResponseWriter, err error) {
	if _, badCost := errors.AsType[wrap.CostError](err); badCost {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	// The context has ended. Should the client still listen, silence would read as 200.
	http.Error(w, http.StatusText(http.StatusServiceUnavailable), http.StatusServiceUnavailable)
}
