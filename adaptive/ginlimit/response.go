package ginlimit

import (
	"bufio"
	"errors"
	"net"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/internal/httpwrap"
)

// A response watches what a handler writes.
type response struct {
	gin.ResponseWriter
	reply httpwrap.Reply
}

// shows heeds the errors that the handlers attached only where the status cannot tell.
func (r *response) shows(attached []*gin.Error) error {
	if len(attached) == 0 {
		return r.outcome()
	}
	switch last := attached[len(attached)-1]; {
	case errors.Is(last, adaptive.ErrRejected) && r.Status() >= http.StatusBadRequest:
		return last
	case r.Status() >= http.StatusBadRequest:
	case r.reply.Streams():
		return last
	case !r.Written(): // an outer middleware has yet to choose the status
		return adaptive.ErrInconclusive
	}
	return r.outcome()
}

func (r *response) outcome() error { return httpwrap.HandlerError(r.ResponseWriter, r.Status()) }

func (r *response) Write(data []byte) (int, error) {
	r.reply.Writing(r.outcome(), int64(len(data)))
	n, err := r.ResponseWriter.Write(data)
	r.reply.Wrote(err)
	return n, err
}

func (r *response) WriteString(text string) (int, error) {
	r.reply.Writing(r.outcome(), int64(len(text)))
	n, err := r.ResponseWriter.WriteString(text)
	r.reply.Wrote(err)
	return n, err
}

func (r *response) Flush() {
	r.reply.Stream(r.outcome())
	r.ResponseWriter.Flush()
}

func (r *response) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffered, err := r.ResponseWriter.Hijack()
	if err == nil {
		r.reply.Hijacked(r.outcome(), conn)
	}
	return conn, buffered, err
}

// Unwrap lets http.ResponseController reach the connection.
func (r *response) Unwrap() http.ResponseWriter { return r.ResponseWriter }
