package httplimit

import (
	"log"
	"net/http"

	"github.com/flyball-go/flyball/adaptive/internal/wrap"
)

// WriteProxyError is the ErrorHandler for a [net/http/httputil.ReverseProxy] that uses a
// [Transport]. It passes a refusal on with [WriteRefusal]. It logs any other error and
// answers 502, as the proxy does by default.
func WriteProxyError(w http.ResponseWriter, r *http.Request, err error) {
	if rejection := wrap.RejectionOf(err); rejection != nil {
		WriteRefusal(w, r, rejection)
		return
	}
	log.Printf("http: proxy error: %v", err)
	w.WriteHeader(http.StatusBadGateway)
}
