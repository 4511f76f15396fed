package httplimit

import (
	"errors"
	"net/http"

	"github.com/flyball-go/flyball/adaptive"
)

var errServerStatus = errors.New("httplimit: server error status")

// upstreamError says what an upstream's response shows about it.
func upstreamError(status int, header http.Header) error {
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable && header.Get("Retry-After") != "" {
		return adaptive.ErrThrottled
	}
	return statusError(status)
}

// statusError is nil for what was served, whether or not the client was at fault.
func statusError(status int) error {
	if status >= http.StatusInternalServerError {
		return errServerStatus
	}
	return nil
}

// orContextError prefers the end of the request's context as the cause: code
// that is cut short fails in ways that say nothing of the backend.
func orContextError(r *http.Request, err error) error {
	if ended := r.Context().Err(); ended != nil {
		return ended
	}
	return err
}
