package httpwrap

import (
	"errors"
	"net/http"

	"github.com/flyball-go/flyball/adaptive"
)

var errServerStatus = errors.New("server error status")

// StatusError is nil for what was served, whether or not the client was at fault.
func StatusError(status int) error {
	if status >= http.StatusInternalServerError {
		return errServerStatus
	}
	return nil
}

// refusalMark is a header with no value, which net/http does not send. Unlike a method
// of the writer, it reaches an outer limiter through any middleware.
const refusalMark = "Flyball-Refusal"

// MarkRefusal tells outer limiters that a response is a refusal, whatever its error status.
func MarkRefusal(w http.ResponseWriter) { w.Header()[refusalMark] = nil }

// HandlerError says what the status that a handler gave to w shows about the server. Its
// own 429 is taken for some one client's limit, which says nothing of the server's capacity.
func HandlerError(w http.ResponseWriter, status int) error {
	if status < http.StatusBadRequest {
		return nil
	}
	if _, refused := w.Header()[refusalMark]; refused || status == http.StatusTooManyRequests {
		return adaptive.ErrInconclusive
	}
	return StatusError(status)
}
