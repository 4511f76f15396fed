package wraptest

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
)

// RemovesUploads fails the test unless the temporary file of a multipart upload is
// removed by the server that serve starts.
func RemovesUploads(t *testing.T, serve func(upload http.Handler) *httptest.Server) {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	files := func() int {
		entries, _ := os.ReadDir(dir)
		return len(entries)
	}
	server := serve(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if err := r.ParseMultipartForm(1); err != nil || files() != 1 {
			t.Errorf("the upload made %d files: %v", files(), err)
		}
	}))

	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, _ := form.CreateFormFile("file", "photo")
	_, _ = io.WriteString(file, "more than one byte")
	_ = form.Close()
	response, err := server.Client().Post(server.URL, form.FormDataContentType(), &body)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	Eventually(t, "the temporary file is removed", func() bool { return files() == 0 })
}

// Download returns a body that is larger than all of a connection's buffers.
func Download() io.Reader { return io.LimitReader(rand.Reader, 256<<20) }

// HangUp asks a handler for a [Download] over HTTP/2, and leaves after the header.
//
// The server fails the handler's write a moment before it cancels the request's context.
// Here the context is never cancelled, so the handler always meets that moment.
func HangUp(t *testing.T, handler http.Handler) {
	t.Helper()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
		defer cancel()
		handler.ServeHTTP(w, r.WithContext(ctx))
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	response, err := server.Client().Get(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	server.CloseClientConnections()
}
