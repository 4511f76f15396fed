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

// refusalMark is a header that suits any refusal, in a spelling that neither Header.Set nor
// an upstream's response can produce. Unlike a method of the writer, a header reaches an
// outer limiter through middleware that has no Unwrap.
const refusalMark = "cache-Control"

// MarkRefusal tells outer limiters that a response is a refusal, whatever its error status.
func MarkRefusal(w http.ResponseWriter) { w.Header()[refusalMark] = []string{"no-store"} }

// HandlerError says what the status that a handler gave to w shows about the server. Its
// own 429 is taken for some one client's limit, which says nothing of the server's capacity.
func HandlerError(w http.ResponseWriter, status int) error {
	if status < http.StatusBadRequest {
		return nil
	}
	if _, refused := w.Header()[refusalMark]; refused || status == http.StatusTooManyRequests { //nolint:staticcheck // the mark is not canonical on purpose
		return adaptive.ErrInconclusive
	}
	return StatusError(status)
}
