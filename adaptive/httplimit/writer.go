package httplimit

import (
	"bufio"
	"net"
	"net/http"
	"time"
)

// writer returns the response with the optional methods of the writer that it wraps. It
// offers Hijack and Push only where they work, since handlers ask in order to tell
// HTTP/1 from HTTP/2.
func (r *response) writer() http.ResponseWriter {
	_, hijacks := unwrapTo[http.Hijacker](r.ResponseWriter)
	_, pushes := r.ResponseWriter.(http.Pusher)
	switch {
	case hijacks && pushes:
		return hijackerPusher{hijacker{r}}
	case hijacks:
		return hijacker{r}
	case pushes:
		return pusher{r}
	}
	return r
}

// unwrapTo finds a writer with some method, as http.ResponseController does.
func unwrapTo[Writer any](w http.ResponseWriter) (Writer, bool) {
	for {
		found, ok := w.(Writer)
		if ok {
			return found, true
		}
		wrapper, ok := w.(interface{ Unwrap() http.ResponseWriter })
		if !ok {
			return found, false
		}
		w = wrapper.Unwrap()
	}
}

// Unwrap lets http.ResponseController reach the connection.
func (r *response) Unwrap() http.ResponseWriter { return r.ResponseWriter }

func (r *response) controller() *http.ResponseController {
	return http.NewResponseController(r.ResponseWriter)
}

func (r *response) SetReadDeadline(at time.Time) error  { return r.controller().SetReadDeadline(at) }
func (r *response) SetWriteDeadline(at time.Time) error { return r.controller().SetWriteDeadline(at) }
func (r *response) EnableFullDuplex() error             { return r.controller().EnableFullDuplex() }

// CloseNotify is deprecated, but Gin's Stream panics without it. Where the wrapped
// writer lacks it, the channel never delivers.
func (r *response) CloseNotify() <-chan bool {
	if notifier, ok := unwrapTo[interface{ CloseNotify() <-chan bool }](r.ResponseWriter); ok {
		return notifier.CloseNotify()
	}
	return nil
}

type (
	hijacker       struct{ *response }
	pusher         struct{ *response }
	hijackerPusher struct{ hijacker }
)

func (h hijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffered, err := h.controller().Hijack()
	if err == nil {
		h.reply.Hijacked(h.outcome, conn)
	}
	return conn, buffered, err
}

func (p pusher) Push(target string, options *http.PushOptions) error {
	return p.ResponseWriter.(http.Pusher).Push(target, options)
}

func (h hijackerPusher) Push(target string, options *http.PushOptions) error {
	return pusher(h.hijacker).Push(target, options)
}
