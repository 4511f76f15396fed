package wraptest

import (
	"context"
	"net"
	"net/http"
	"testing"

	"google.golang.org/grpc/test/bufconn"
)

// URL reaches the handler of any transport from [ServeInMemory].
const URL = "http://server.test"

// ServeInMemory serves HTTP/1.1 with no socket, so that a test can run in virtual time.
// It returns a transport whose every connection leads to the handler.
func ServeInMemory(t testing.TB, handler http.Handler) *http.Transport {
	const bufferBytes, idleConnections = 4 << 10, 256
	listener, server := bufconn.Listen(bufferBytes), &http.Server{Handler: handler}
	go func() { _ = server.Serve(listener) }()
	transport := &http.Transport{
		MaxIdleConnsPerHost: idleConnections,
		DialContext:         func(ctx context.Context, _, _ string) (net.Conn, error) { return listener.DialContext(ctx) },
	}
	t.Cleanup(func() {
		transport.CloseIdleConnections()
		_ = server.Close()
	})
	return transport
}
