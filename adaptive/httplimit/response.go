package httplimit

import (
	"io"
	"net/http"
	"os"

	"github.com/flyball-go/flyball/adaptive/internal/httpwrap"
)

// A response watches what a handler writes.
type response struct {
	http.ResponseWriter
	reply     httpwrap.Reply
	hasStatus bool
	outcome   error // what the status shows
}

func (r *response) setStatus(status int) {
	if !r.hasStatus && status >= http.StatusOK { // 1xx may come before the real status
		r.hasStatus, r.outcome = true, httpwrap.HandlerError(r.ResponseWriter, status)
	}
}

func (r *response) writing(bytes int64) {
	r.hasStatus = true
	r.reply.Writing(r.outcome, bytes)
}

func (r *response) WriteHeader(status int) {
	r.setStatus(status)
	r.ResponseWriter.WriteHeader(status)
}

func (r *response) Write(data []byte) (int, error) {
	r.writing(int64(len(data)))
	n, err := r.ResponseWriter.Write(data)
	r.reply.Wrote(err)
	return n, err
}

func (r *response) WriteString(text string) (int, error) {
	r.writing(int64(len(text)))
	n, err := io.WriteString(r.ResponseWriter, text)
	r.reply.Wrote(err)
	return n, err
}

// ReadFrom keeps sendfile within reach of io.Copy. Where the length is unknown,
// it stops once on the way, for the reply to become a stream.
func (r *response) ReadFrom(source io.Reader) (int64, error) {
	// Only HTTP/1 has sendfile, and only Write tells a client that has left from a source that failed.
	if _, ok := r.ResponseWriter.(io.ReaderFrom); !ok || r.reply.Request.ProtoMajor > 1 {
		return io.Copy(writeOnly{r}, source)
	}
	if part, ok := source.(*io.LimitedReader); ok {
		if _, isFile := part.R.(*os.File); isFile { // as from http.ServeContent
			r.writing(part.N)
			return io.Copy(r.ResponseWriter, source)
		}
	}
	room := max(r.reply.Room(), 0)
	first, err := io.Copy(r.ResponseWriter, io.LimitReader(source, room))
	if first > 0 {
		r.writing(first)
	}
	if err != nil || first < room {
		return first, err
	}
	rest, err := io.Copy(r.ResponseWriter, source)
	return first + rest, err
}

// writeOnly hides ReadFrom from io.Copy.
type writeOnly struct{ response *response }

func (w writeOnly) Write(data []byte) (int, error) { return w.response.Write(data) }

func (r *response) Flush() { _ = r.FlushError() } // http.Flusher has no way to report it

func (r *response) FlushError() error {
	r.hasStatus = true
	r.reply.Stream(r.outcome)
	err := r.controller().Flush()
	r.reply.Wrote(err)
	return err
}
