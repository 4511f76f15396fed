package httplimit_test

import (
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/httplimit"
)

func ExampleHandler() {
	limiter, err := adaptive.New(adaptive.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer limiter.Close()

	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	handler := httplimit.Handler(limiter, mux)

	recorder := httptest.NewRecorder()
	handler.ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, "/", nil))
	fmt.Println(recorder.Code)
	// Output: 204
}

func ExampleTransport() {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()

	transport, err := httplimit.NewTransport(httplimit.TransportConfig{Limiter: adaptive.Config{MaxRate: 0.1}})
	if err != nil {
		fmt.Println(err)
		return
	}
	client := &http.Client{Transport: transport}
	for range 2 {
		response, err := client.Get(server.URL)
		if rejection, ok := errors.AsType[*adaptive.Rejection](err); ok {
			fmt.Println("not sent:", rejection.Reason)
		} else if err == nil {
			fmt.Println(response.Status)
			response.Body.Close()
		}
	}
	// Output:
	// 404 Not Found
	// not sent: rate exceeded
}
