package fleet_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/fleet"
	"github.com/flyball-go/flyball/adaptive/rules"
	"github.com/flyball-go/flyball/internal/redistest"
)

// wantExactUnderContention has four nodes of eight goroutines race for three keys.
func wantExactUnderContention[C redis.UniversalClient](t *testing.T, newClient func() C) {
	t.Helper()
	for kind, limit := range hourly(50) {
		var admitted [3]atomic.Int64
		var callers sync.WaitGroup
		for range 4 {
			exact := must(newNode(t, newClient(), patient()).Exact(fleet.ExactConfig{Name: "race", Limit: limit, Nodes: 1}))
			for range 8 {
				callers.Go(func() {
					for key := range admitted {
						admitted[key].Add(int64(taken(exact, fmt.Sprint(key), 5)))
					}
				})
			}
		}
		callers.Wait()
		for key := range admitted {
			if got := admitted[key].Load(); got != 50 {
				t.Errorf("%s, key %d: %d admitted, want 50", kind, key, got)
			}
		}
	}
}

func TestExactLimitsHoldUnderConcurrentClients(t *testing.T) {
	t.Parallel()
	wantExactUnderContention(t, redistest.Start(t).Client)
}

func TestQuotasCostsAndSettling(t *testing.T) {
	t.Parallel()
	node := newNode(t, redistest.Start(t).Client(), patient())
	for kind, limit := range hourly(10) {
		exact := must(node.Exact(fleet.ExactConfig{Name: "llm", Limit: limit, Nodes: 3}))
		ctx := adaptive.WithCost(t.Context(), 8)
		if quota := must(exact.Take(ctx, "low")); quota.Name != "llm" || quota.Remaining != 2 || quota.Window != time.Hour || quota.Reset < 59*time.Minute {
			t.Errorf("%s: the quota is %+v", kind, quota)
		}
		_ = adaptive.Settle(ctx, 3)
		wantTaken(t, exact, "low", 10, 7)

		ctx = adaptive.WithCost(t.Context(), 1)
		must(exact.Take(ctx, "high"))
		_ = adaptive.Settle(ctx, 25)
		quota, err := exact.Take(t.Context(), "high")
		if r := rejection(t, err, adaptive.QuotaSpent); r.RetryAfter < 59*time.Minute || quota != r.Quota || quota.Limit == 0 {
			t.Errorf("%s: in debt, got %+v and %+v", kind, r, quota)
		}

		_, err = exact.Take(adaptive.WithCost(t.Context(), 11), "huge")
		_ = rejection(t, err, adaptive.CostTooLarge)
		wantTaken(t, exact, "huge", 11, 10)
	}
}

func TestWaitGoesAtTheLimitsPace(t *testing.T) {
	t.Parallel()
	node := newNode(t, redistest.Start(t).Client(), patient())
	exact := must(node.Exact(fleet.ExactConfig{Name: "paced", Limit: rules.TokenBucket{Limit: 1, Per: 50 * time.Millisecond}, Nodes: 1}))
	began := time.Now()
	for range 5 {
		must(exact.Wait(t.Context(), "key"))
	}
	if took := time.Since(began); took < 199*time.Millisecond {
		t.Errorf("five calls took %v", took)
	}
}

func TestKeysStayApartAndInsideThePrefix(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	long := strings.Repeat("x", 1<<20)
	keys := []string{"", "a", "A", "a ", "a:b", "{a}", "}:lease:api", "a\r\nFLUSHALL\r\n", "\x00", "\xff", "*", long, long + "y"}
	for _, prefix := range []string{"one", "one:v1"} {
		config := patient()
		config.Prefix = prefix
		for _, name := range []string{"a", "a.b"} {
			exact := must(newNode(t, server.Client(), config).Exact(fleet.ExactConfig{Name: name, Limit: hourly(1)["sliding_window"], Nodes: 1}))
			for _, key := range keys {
				wantTaken(t, exact, key, 2, 1)
			}
		}
	}
	for _, key := range must(server.Do("keys", "*").StringSlice()) {
		if !strings.HasPrefix(key, "one:v1:") || len(key) > 64 {
			t.Errorf("Redis has the key %.80q", key)
		}
	}
	digest := sha256.Sum256([]byte("a.b route=a:b"))
	if documented := fmt.Sprintf("one:v1:{%d}:window:a.b:%x", digest[0]%32, digest[:16]); must(server.Do("exists", documented).Int()) != 1 {
		t.Errorf("Redis lacks %s", documented)
	}
}

// A bubble's clock is decades from Redis's, and jumps whenever the test sleeps.
func TestANodesClockEarnsNoTokens(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	for _, limit := range hourly(5) {
		config := fleet.ExactConfig{Name: "clock", Limit: limit, Nodes: 1}
		wantTaken(t, must(newNode(t, server.Client(), patient()).Exact(config)), "key", 3, 3)
		synctest.Test(t, func(t *testing.T) {
			exact := must(newNode(t, clientInBubble(t, server), patient()).Exact(config))
			wantTaken(t, exact, "key", 5, 2)
			for _, skew := range []time.Duration{time.Second, 2 * time.Hour} {
				time.Sleep(skew)
				wantTaken(t, exact, "key", 5, 0)
			}
		})
	}
}

// A lossyConn loses the reply to one script, as when a client or a link dies between two steps.
type lossyConn struct {
	net.Conn
	armed  *atomic.Bool
	doomed bool
}

func (c *lossyConn) Write(data []byte) (int, error) {
	c.doomed = strings.Contains(string(data), ":window:") && c.armed.Swap(false)
	return c.Conn.Write(data)
}

func (c *lossyConn) Read(data []byte) (int, error) {
	count, err := c.Conn.Read(data)
	if c.doomed {
		_ = c.Close()
		return c.Conn.Read(data)
	}
	return count, err
}

func lossyDialer(armed *atomic.Bool) func(context.Context, string, string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return &lossyConn{Conn: conn, armed: armed}, nil
	}
}

func wantOneDebitForALostReply(t *testing.T, client redis.UniversalClient, armed *atomic.Bool) {
	t.Helper()
	t.Cleanup(func() { _ = client.Close() })
	exact := newLogin(newNode(t, client, patient()), 10, 1)
	wantTaken(t, exact, "lossy", 1, 1)
	armed.Store(true)
	wantTaken(t, exact, "lossy", 1, 1)
	wantTaken(t, exact, "lossy", 10, 8)
	if stats := exact.FleetStats(); stats.RedisCalls != 12 || stats.RedisErrors != 1 || stats.Fallbacks != 1 {
		t.Errorf("the stats are %+v", stats)
	}
}

func TestALostReplyIsDebitedOnceAndEveryKeyExpires(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	var armed atomic.Bool
	wantOneDebitForALostReply(t, redis.NewClient(&redis.Options{Addr: server.Addr, Dialer: lossyDialer(&armed)}), &armed)

	// This client dies with a lease, an estimate and a debt open.
	client := server.Client()
	node := newNode(t, client, patient())
	_, lease := newLease(node, thousand())
	redistest.Await(t, "there is a lease", func() bool { return lease.FleetStats().Nodes == 1 })
	for _, limit := range hourly(5) {
		exact := must(node.Exact(fleet.ExactConfig{Name: "dying", Limit: limit, Nodes: 1}))
		ctx := adaptive.WithCost(t.Context(), 2)
		must(exact.Take(ctx, "unsettled"))
		must(exact.Take(ctx, "in debt"))
		_ = adaptive.Settle(ctx, 50)
	}
	_ = client.Close()
	keys := must(server.Do("keys", "*").StringSlice())
	for _, key := range keys {
		if must(server.Do("pttl", key).Int()) == -1 {
			t.Errorf("%s has no expiry", key)
		}
	}
	if len(keys) < 6 {
		t.Errorf("Redis has only %q", keys)
	}
}

func TestAHastyCallerDoesNotDegradeTheLimit(t *testing.T) {
	t.Parallel()
	exact := newLogin(newNode(t, redistest.Start(t).Client(), patient()), 1000, 1)
	for i := range 200 {
		ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i)*time.Microsecond)
		if _, err := exact.Take(ctx, "key"); err != nil && !errors.Is(err, context.DeadlineExceeded) {
			t.Error(err)
		}
		cancel()
	}
	if stats := exact.FleetStats(); stats.Degraded || stats.RedisErrors > 0 || stats.RedisCalls == 0 {
		t.Errorf("the stats are %+v", stats)
	}
}

func TestBadConfigsAreNamed(t *testing.T) {
	t.Parallel()
	client := redistest.Start(t).Client()
	node, limiter := newNode(t, client, patient()), must(adaptive.New(adaptive.Config{}))
	errorOf := func(_ any, err error) error { return err }
	lease := func(edit func(*fleet.LeaseConfig)) error {
		config := thousand()
		edit(&config)
		return errorOf(node.Lease(limiter, config))
	}
	window := hourly(1)["sliding_window"]
	for want, err := range map[string]error{
		"the client is a <nil>": errorOf(fleet.New(nil, fleet.Config{})),
		"and not nil":           errorOf(fleet.New((*redis.Client)(nil), fleet.Config{})),
		"Prefix must be":        errorOf(fleet.New(client, fleet.Config{Prefix: "a{b}"})),
		"Timeout is 50ns":       errorOf(fleet.New(client, fleet.Config{Timeout: 50})),
		"SyncInterval is -1s":   errorOf(fleet.New(client, fleet.Config{SyncInterval: -time.Second})),
		"set Options.Fleet": errorOf(rules.New(
			rules.Config{Rules: []rules.Rule{{Name: "a", Limit: window, Fleet: &rules.Fleet{Nodes: 1}}}}, rules.Options{Fleet: (*fleet.Node)(nil)})),
		"the limiter is nil":            errorOf(node.Lease(nil, thousand())),
		"Name must be":                  lease(func(c *fleet.LeaseConfig) { c.Name = "a\n" }),
		"Limit is NaN":                  lease(func(c *fleet.LeaseConfig) { c.Limit = math.NaN() }),
		"Per is 0s":                     lease(func(c *fleet.LeaseConfig) { c.Per = 0 }),
		"Burst is -1":                   lease(func(c *fleet.LeaseConfig) { c.Burst = -1 }),
		"Nodes is 0":                    lease(func(c *fleet.LeaseConfig) { c.Nodes = 0 }),
		"Limit must be a rules.":        errorOf(node.Exact(fleet.ExactConfig{Name: "a", Limit: rules.FixedWindow{}, Nodes: 1})),
		"Nodes is -1":                   errorOf(node.Exact(fleet.ExactConfig{Name: "a", Limit: window, Nodes: -1})),
		`Name is ""`:                    errorOf(node.Exact(fleet.ExactConfig{Limit: window, Nodes: 1})),
		"must be one of [divide refuse": errorOf(node.Exact(fleet.ExactConfig{Name: "a", Limit: window, Nodes: 1, Fallback: "open"})),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
