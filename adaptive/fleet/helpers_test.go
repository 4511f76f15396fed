package fleet_test

import (
	"context"
	"errors"
	"flag"
	"log/slog"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/fleet"
	"github.com/flyball-go/flyball/adaptive/rules"
	"github.com/flyball-go/flyball/internal/redistest"
)

func TestMain(m *testing.M) {
	logging.Disable() // go-redis prints each failed dial
	if os.Getenv(redisVariable) != "" {
		runNodeProcess()
		return
	}
	_ = flag.Set("test.parallel", "6") // the tests mostly sleep; the command line can still change it
	m.Run()
}

// patient is for tests that count, where a busy machine must not pass for an outage.
func patient() fleet.Config { return fleet.Config{Timeout: 10 * time.Second} }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newNode(t testing.TB, client redis.UniversalClient, config fleet.Config) *fleet.Node {
	t.Helper()
	node := must(fleet.New(client, config))
	t.Cleanup(node.Close)
	return node
}

// thousand is 1,000 calls a second among ten nodes.
func thousand() fleet.LeaseConfig {
	return fleet.LeaseConfig{Name: "api", Limit: 1000, Per: time.Second, Nodes: 10}
}

func newLease(node *fleet.Node, config fleet.LeaseConfig) (*adaptive.Limiter, *fleet.Lease) {
	limiter := must(adaptive.New(adaptive.Config{}))
	return limiter, must(node.Lease(limiter, config))
}

// hourly refills too slowly for a test to notice.
func hourly(limit float64) map[string]rules.Limit {
	return map[string]rules.Limit{
		"token_bucket":   rules.TokenBucket{Limit: 1, Per: time.Hour, Burst: limit},
		"sliding_window": rules.SlidingWindow{Limit: limit, Per: time.Hour},
	}
}

func newLogin(node *fleet.Node, limit float64, nodes int) *fleet.Exact {
	return must(node.Exact(fleet.ExactConfig{Name: "login", Limit: rules.SlidingWindow{Limit: limit, Per: time.Hour}, Nodes: nodes}))
}

func taken(exact *fleet.Exact, key string, tries int) (count int) {
	for range tries {
		if _, err := exact.Take(context.Background(), key); err == nil {
			count++
		}
	}
	return count
}

func wantTaken(t *testing.T, exact *fleet.Exact, key string, tries, want int) {
	t.Helper()
	if got := taken(exact, key, tries); got != want {
		t.Errorf("key %.40q: %d of %d admitted, want %d; %+v", key, got, tries, want, exact.FleetStats())
	}
}

func rejection(t *testing.T, err error, want adaptive.Reason) *adaptive.Rejection {
	t.Helper()
	r, ok := errors.AsType[*adaptive.Rejection](err)
	if !ok || r.Reason != want {
		t.Fatalf("got %v, want a refusal for %v", err, want)
	}
	return r
}

func call(limiter *adaptive.Limiter) bool {
	permit, err := limiter.Acquire(context.Background())
	permit.Done(nil)
	return err == nil
}

type limit interface{ FleetStats() rules.FleetStats }

func awaitDegraded(t *testing.T, limits ...limit) {
	t.Helper()
	for _, l := range limits {
		redistest.Await(t, "the limit is degraded", func() bool { return l.FleetStats().Degraded })
	}
}

// logTo gives the config a logger, and returns what that is told.
func logTo(config *fleet.Config) *transcript {
	log := new(transcript)
	config.Logger = slog.New(slog.NewTextHandler(log, nil))
	return log
}

// A transcript collects a log.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(text []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(text)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}
