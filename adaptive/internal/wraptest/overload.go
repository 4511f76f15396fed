package wraptest

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

const (
	workers  = 10
	service  = 50 * time.Millisecond
	capacity = workers * float64(time.Second/service)

	patience = 500 * time.Millisecond
	warmUp   = 1500 * time.Millisecond
	measured = 3 * time.Second
)

// A Backend is a pool of workers behind an endless queue. It goes on working for
// callers who have left, so overload without a limiter serves next to nothing.
type Backend struct {
	mu     sync.Mutex
	freeAt [workers]time.Time
}

// Work books a worker and sleeps until it is done.
func (b *Backend) Work(ctx context.Context) {
	b.mu.Lock()
	slices.SortFunc(b.freeAt[:], time.Time.Compare)
	wait := max(time.Until(b.freeAt[0]), 0) + service
	b.freeAt[0] = time.Now().Add(wait)
	b.mu.Unlock()
	select {
	case <-time.After(wait):
	case <-ctx.Done():
	}
}

func (b *Backend) ServeHTTP(_ http.ResponseWriter, r *http.Request) { b.Work(r.Context()) }

// A Call returns nil if it was served.
type Call func(context.Context) error

// ServedShare offers a [Backend] three times its capacity, in virtual time, through the
// call that connect returns. It returns the share of that capacity which was answered in time.
func ServedShare(t *testing.T, connect func(*testing.T, *Backend) Call) (share float64) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		const gap = time.Second / time.Duration(3*capacity)
		var (
			calls  sync.WaitGroup
			served atomic.Int64
		)
		call, start := connect(t, new(Backend)), time.Now()
		for ; time.Since(start) < warmUp+measured; time.Sleep(gap) {
			calls.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				defer cancel()
				err := call(ctx)
				if age := time.Since(start); err == nil && age >= warmUp && age < warmUp+measured {
					served.Add(1)
				}
			})
		}
		calls.Wait()
		share = float64(served.Load()) / (capacity * measured.Seconds())
	})
	return share
}

// HoldsCapacity fails the test unless [ServedShare] is at least 90%.
func HoldsCapacity(t *testing.T, connect func(*testing.T, *Backend) Call) {
	t.Helper()
	if share := ServedShare(t, connect); share < 0.9 {
		t.Errorf("served %.1f%% of capacity, want at least 90%%", 100*share)
	}
}

// Get returns a call that succeeds if url answers 200.
func Get(transport http.RoundTripper, url string) Call {
	return func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		response, err := transport.RoundTrip(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if _, err := io.Copy(io.Discard, response.Body); err != nil || response.StatusCode == http.StatusOK {
			return err
		}
		return fmt.Errorf("status %d", response.StatusCode)
	}
}
