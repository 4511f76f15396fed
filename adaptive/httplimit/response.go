package httplimit

import (
	"bufio"
	"io"
	"net"
	"net/http"

	"github.com/flyball-go/flyball/adaptive"
)

// A response watches what a handler writes, and reports it to the permit.
type response struct {
	http.ResponseWriter
	request *http.Request
	permit  adaptive.Permit
	status  int // zero until the header is sent
}

// writer claims to hijack only where the connection can, since handlers ask in
// order to tell HTTP/1 from HTTP/2.
func (r *response) writer() http.ResponseWriter {
	for w := r.ResponseWriter; ; {
		switch inner := w.(type) {
		case http.Hijacker:
			return hijackable{r}
		case interface{ Unwrap() http.ResponseWriter }:
			w = inner.Unwrap()
		default:
			return r
		}
	}
}

// report takes the handler's own 429 for some one client's limit, which says
// nothing of the server's capacity.
func (r *response) report() {
	err := statusError(r.status)
	if r.status == http.StatusTooManyRequests {
		err = adaptive.ErrInconclusive
	}
	r.permit.Done(orContextError(r.request, err))
}

func (r *response) send(status int) {
	if r.status == 0 && status >= http.StatusOK { // 1xx may come before the real status
		r.status = status
	}
}

func (r *response) WriteHeader(status int) {
	r.send(status)
	r.ResponseWriter.WriteHeader(status)
}

func (r *response) Write(data []byte) (int, error) {
	r.send(http.StatusOK)
	return r.ResponseWriter.Write(data)
}

func (r *response) WriteString(text string) (int, error) {
	r.send(http.StatusOK)
	return io.WriteString(r.ResponseWriter, text)
}

// ReadFrom keeps sendfile within reach of io.Copy.
func (r *response) ReadFrom(source io.Reader) (int64, error) {
	written, err := io.Copy(r.ResponseWriter, source)
	if written > 0 {
		r.send(http.StatusOK)
	}
	return written, err
}

func (r *response) Flush() { _ = r.FlushError() } // http.Flusher has no way to report it

func (r *response) FlushError() error {
	r.send(http.StatusOK)
	r.report()
	return http.NewResponseController(r.ResponseWriter).Flush()
}

// Unwrap lets http.ResponseController reach the connection.
func (r *response) Unwrap() http.ResponseWriter { return r.ResponseWriter }

type hijackable struct{ *response }

func (h hijackable) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffered, err := http.NewResponseController(h.ResponseWriter).Hijack()
	if err == nil {
		h.report()
	}
	return conn, buffered, err
}
