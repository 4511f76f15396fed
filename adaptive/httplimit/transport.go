package httplimit

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/flyball-go/flyball/adaptive"
)

// TransportConfig sets up a [Transport]. The zero value is the recommended setting.
type TransportConfig struct {
	// Base makes the admitted calls. The default is [http.DefaultTransport].
	Base http.RoundTripper
	// Limiter is the config of each host's limiter. The host and port are added to its name.
	Limiter adaptive.Config
	// MaxHosts bounds the table of limiters. Past it, the host that was called
	// longest ago is forgotten. The default is 1024.
	MaxHosts int
}

// A Transport is an [http.RoundTripper] with a limiter for each host and port.
//
// A refusal is an error that matches [adaptive.ErrRejected]. A 429, or a 503
// with Retry-After, is a throttle; any other 5xx is a failure. A permit ends
// when the response's header arrives.
type Transport struct {
	base   http.RoundTripper
	config adaptive.Config

	mu    sync.Mutex
	hosts *simplelru.LRU[destination, *adaptive.Limiter]
}

type destination struct{ host, port string }

func destinationOf(u *url.URL) destination {
	port := "80"
	if u.Scheme == "https" {
		port = "443"
	}
	return destination{strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port)}
}

func (d destination) String() string { return net.JoinHostPort(d.host, d.port) }

// NewTransport returns a transport, or an error that names the bad field of config.
func NewTransport(config TransportConfig) (*Transport, error) {
	if _, err := adaptive.New(config.Limiter); err != nil {
		return nil, err
	}
	hosts, err := simplelru.NewLRU[destination, *adaptive.Limiter](cmp.Or(config.MaxHosts, 1024), nil)
	if err != nil {
		return nil, fmt.Errorf("httplimit: MaxHosts is %d: %w", config.MaxHosts, err)
	}
	if config.Base == nil {
		config.Base = http.DefaultTransport
	}
	return &Transport{base: config.Base, config: config.Limiter, hosts: hosts}, nil
}

var errBasePanicked = errors.New("httplimit: base transport panicked")

// RoundTrip makes the call if its host's limiter admits it.
func (t *Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	permit, err := t.acquire(r)
	if err != nil {
		if r.Body != nil {
			_ = r.Body.Close() // a RoundTripper must; the refusal is the error that matters
		}
		return nil, err
	}
	shown := errBasePanicked
	defer func() { permit.Done(shown) }()
	r, body := watchBody(r)
	response, err := t.base.RoundTrip(r)
	if err != nil {
		shown = orContextError(r, err)
		if body != nil && body.failed.Load() {
			shown = adaptive.ErrInconclusive
		}
		return nil, err
	}
	shown = upstreamError(response.StatusCode, response.Header)
	return response, nil
}

// A requestBody notes its own read errors, which are the caller's and not the host's.
type requestBody struct {
	io.ReadCloser
	failed atomic.Bool
}

// watchBody leaves alone a body that can be had again: it is in memory, and cannot fail.
func watchBody(r *http.Request) (*http.Request, *requestBody) {
	if r.Body == nil || r.Body == http.NoBody || r.GetBody != nil {
		return r, nil
	}
	watched, body := *r, &requestBody{ReadCloser: r.Body}
	watched.Body = body
	return &watched, body
}

func (b *requestBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	if err != nil && !errors.Is(err, io.EOF) {
		b.failed.Store(true)
	}
	return n, err
}

func (t *Transport) acquire(r *http.Request) (adaptive.Permit, error) {
	if r.URL == nil {
		return adaptive.Permit{}, errors.New("httplimit: the request has no URL")
	}
	l, err := t.limiter(destinationOf(r.URL))
	if err != nil {
		return adaptive.Permit{}, err
	}
	return l.Acquire(r.Context())
}

func (t *Transport) limiter(to destination) (*adaptive.Limiter, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if l, ok := t.hosts.Get(to); ok {
		return l, nil
	}
	config := t.config
	config.Name = strings.TrimSpace(config.Name + " " + to.String())
	l, err := adaptive.New(config)
	if err == nil {
		// The clone keeps the table from holding on to the whole URL.
		t.hosts.Add(destination{strings.Clone(to.host), strings.Clone(to.port)}, l)
	}
	return l, err
}

// Limiters returns the limiters in the table, by "host:port", for reading their
// stats, reconfiguring them or forcing a breaker.
func (t *Transport) Limiters() map[string]*adaptive.Limiter {
	t.mu.Lock()
	defer t.mu.Unlock()
	limiters := make(map[string]*adaptive.Limiter, t.hosts.Len())
	for _, to := range t.hosts.Keys() {
		limiters[to.String()], _ = t.hosts.Peek(to)
	}
	return limiters
}

// CloseIdleConnections passes [http.Client.CloseIdleConnections] on to the base.
func (t *Transport) CloseIdleConnections() {
	(&http.Client{Transport: t.base}).CloseIdleConnections()
}
