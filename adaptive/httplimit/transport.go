package httplimit

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/internal/httpwrap"
	"github.com/flyball-go/flyball/adaptive/internal/wrap"
	"github.com/flyball-go/flyball/adaptive/keyed"
)

// TransportConfig sets up a [Transport]. The zero value is the recommended setting.
type TransportConfig struct {
	// Base makes the admitted calls. The default is [http.DefaultTransport].
	Base http.RoundTripper
	// Limiter is the config of each key's limiter. With the default Key, the host
	// and port are added to its name.
	Limiter adaptive.Config
	// Key says which calls share a limiter. The default is their host and port.
	Key func(*http.Request) string
	// MaxHosts bounds the table of limiters, as [keyed.Config.MaxKeys] does.
	MaxHosts int
	// Gate, such as a shared limiter or a set of rules, decides in place of that table.
	Gate adaptive.Gate
	// Wait has each call wait for as long as its context allows, rather than be refused.
	Wait bool
}

// A Transport is an [http.RoundTripper] with a limiter for each host and port.
// A call's priority and cost are those of its request's context.
//
// A refusal is an error that matches [adaptive.ErrRejected]. A 429, or a 503
// with Retry-After, is a throttle; any other 5xx is a failure. A call's latency
// ends, and its slot is freed, when the response's header arrives. An error in
// reading the body is still a failure.
type Transport struct {
	base     http.RoundTripper
	outbound *wrap.Outbound[*http.Request]
}

// NewTransport returns a transport, or an error that names the bad field of config.
func NewTransport(config TransportConfig) (*Transport, error) {
	outbound, err := wrap.NewOutbound(wrap.OutboundConfig[*http.Request]{
		Limiter: config.Limiter, Key: config.Key, MaxHosts: config.MaxHosts, Gate: config.Gate, Wait: config.Wait,
	})
	if err != nil {
		return nil, fmt.Errorf("httplimit: %w", err)
	}
	if config.Base == nil {
		config.Base = http.DefaultTransport
	}
	return &Transport{base: config.Base, outbound: outbound}, nil
}

// RoundTrip makes the call if it is admitted.
func (t *Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	pass, err := t.admit(r)
	if err != nil {
		if r.Body != nil {
			_ = r.Body.Close() // a RoundTripper must; the refusal is the error that matters
		}
		return nil, err
	}
	shown, streaming := wrap.ErrPanicked, false
	defer func() {
		if !streaming {
			pass.Done(shown)
		}
	}()
	r, sent := watchRequestBody(r)
	response, err := t.base.RoundTrip(r)
	if err != nil {
		shown = sent.blame(r.Context(), err)
		return nil, err
	}
	shown = upstreamError(response)
	if shown == nil && hasBody(r, response) {
		pass.Streaming(nil)
		streaming = true // only now, since a limiter's OnChange may panic above
		body := &responseBody{ctx: r.Context(), pass: pass, sent: sent}
		body.watch(response)
	}
	return response, nil
}

func (t *Transport) admit(r *http.Request) (adaptive.Pass, error) {
	if r.URL == nil {
		return adaptive.Pass{}, errors.New("httplimit: the request has no URL")
	}
	request := adaptive.Request{Method: r.Method, Path: r.URL.Path, Host: hostAndPort(r.URL), Header: r.Header}
	if request.Method == "" {
		request.Method = http.MethodGet
	}
	if request.Path == "" {
		request.Path = "/"
	}
	request.Demand.Stream = httpwrap.AsksForStream(r.Header)
	return t.outbound.Admit(r.Context(), r, &request)
}

func hostAndPort(u *url.URL) string {
	host := strings.ToLower(strings.TrimSuffix(u.Host, ":"))
	switch {
	case u.Port() != "":
		return host
	case u.Scheme == "https":
		return host + ":443"
	}
	return host + ":80"
}

// Group returns the table of limiters, for its stats or to reconfigure or close
// it. It is nil where [TransportConfig.Gate] is set.
func (t *Transport) Group() *keyed.Group { return t.outbound.Group }

// Limiters returns the limiters now in the table, by "host:port" or the user's key.
func (t *Transport) Limiters() map[string]*adaptive.Limiter {
	if t.Group() == nil {
		return nil
	}
	return maps.Collect(t.Group().All())
}

// CloseIdleConnections passes [http.Client.CloseIdleConnections] on to the base.
func (t *Transport) CloseIdleConnections() {
	(&http.Client{Transport: t.base}).CloseIdleConnections()
}
