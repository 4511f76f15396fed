package httpwrap

import (
	"context"
	"errors"
	"net"
	"net/http"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/internal/wrap"
)

// buffered is the bytes that a connection takes whether or not the client reads.
// Past that, the time is the client's and no longer the handler's.
const buffered = 32 << 10

// A Reply follows what a handler sends, and reports it to the pass.
type Reply struct {
	// Request is the one to serve.
	Request *http.Request
	Pass    adaptive.Pass

	received   *http.Request // of which Request may be a copy
	written    int64
	streaming  bool
	clientGone bool
	hijacked   net.Conn
}

// Room returns the bytes that can still be written before the reply is a stream.
func (r *Reply) Room() int64 { return buffered - r.written }

// Streams reports whether the reply has become a stream.
func (r *Reply) Streams() bool { return r.streaming }

// Writing must come before the write, which may block. The outcome is that of [HandlerError].
func (r *Reply) Writing(outcome error, bytes int64) {
	if r.written += bytes; r.Room() <= 0 {
		r.Stream(outcome)
	}
}

// Wrote takes the error of a write or a flush. When an HTTP/2 client leaves, that error
// comes before the request's context is cancelled.
func (r *Reply) Wrote(err error) {
	if err != nil && !isMisuse(err) {
		r.clientGone = true
	}
}

func isMisuse(err error) bool {
	return errors.Is(err, http.ErrBodyNotAllowed) || errors.Is(err, http.ErrContentLength) ||
		errors.Is(err, http.ErrHijacked) || errors.Is(err, http.ErrNotSupported)
}

// Stream frees the slot, and counts the reply as a stream from here on.
func (r *Reply) Stream(outcome error) {
	if !r.streaming {
		r.streaming = true
		r.Pass.Streaming(wrap.OrContextError(r.Request.Context(), outcome))
	}
}

// Hijacked makes the reply a stream that lasts for as long as conn.
func (r *Reply) Hijacked(outcome error, conn net.Conn) {
	r.Stream(outcome)
	r.hijacked = conn
}

// End reports how the handler ended.
func (r *Reply) End(outcome error) {
	if r.Request != r.received {
		copyParsed(r.received, r.Request)
	}
	if outcome == nil && r.hijacked != nil {
		afterClose(r.hijacked, r.Pass)
		return
	}
	if r.clientGone {
		outcome = context.Canceled
	}
	r.Pass.Done(wrap.OrContextError(r.Request.Context(), outcome))
}

// copyParsed hands back what a handler set on its copy of a request. The server removes
// the temporary files of the original's form only, and outer middleware reads its pattern.
func copyParsed(to, from *http.Request) {
	to.Form, to.PostForm, to.MultipartForm, to.Pattern = from.Form, from.PostForm, from.MultipartForm, from.Pattern
}
