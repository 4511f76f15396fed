package fleet_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"runtime"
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

// A socket's deadlines follow the real clock, so this minute is spent on pipes that nobody reads.
func TestRedisHangsForAMinute(t *testing.T) {
	address := redistest.Start(t).Addr
	hang := func(context.Context, string, string) (net.Conn, error) {
		conn, _ := net.Pipe()
		return conn, nil
	}
	for name, newClient := range map[string]func() redis.UniversalClient{
		"single": func() redis.UniversalClient { return redis.NewClient(&redis.Options{Addr: address, Dialer: hang}) },
		"cluster": func() redis.UniversalClient {
			return redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{address}, Dialer: hang})
		},
	} {
		t.Run(name, func(t *testing.T) {
			emptyPools()
			defer emptyPools()
			synctest.Test(t, func(t *testing.T) {
				client := newClient()
				t.Cleanup(func() {
					_ = client.Close()
					time.Sleep(time.Minute) // for go-redis's own goroutines
				})
				wantNoStall(t, newNode(t, client, fleet.Config{}))
			})
		})
	}
}

// emptyPools keeps timers from crossing a bubble's edge. Callers that queue for a
// connection take one from a global sync.Pool in go-redis, so such a test must run alone.
func emptyPools() {
	runtime.GC()
	runtime.GC()
}

func wantNoStall(t *testing.T, node *fleet.Node) {
	const calls = 60_000
	exact := newLogin(node, 5, 10)
	limiter, lease := newLease(node, thousand())
	var slow, stalled atomic.Int64
	var callers sync.WaitGroup
	idle, most := runtime.NumGoroutine(), 0
	for i := range calls {
		callers.Go(func() {
			began := time.Now()
			taken(exact, fmt.Sprint(i%1000), 1)
			call(limiter)
			if time.Since(began) >= 5*time.Millisecond {
				slow.Add(1)
			}
			if time.Since(began) > 200*time.Millisecond {
				stalled.Add(1)
			}
		})
		time.Sleep(time.Millisecond)
		most = max(most, runtime.NumGoroutine()-idle)
	}
	callers.Wait()
	t.Logf("%d calls took 5 ms or more, and %d over 200 ms; at most %d more goroutines", slow.Load(), stalled.Load(), most)
	if slow.Load() >= calls/100 || stalled.Load() > 0 || most > 300 {
		t.Fail()
	}
	if stats := exact.FleetStats(); !stats.Degraded || stats.Fallbacks != calls || !lease.FleetStats().Degraded {
		t.Errorf("the stats are %+v and %+v", stats, lease.FleetStats())
	}
}

// A pair is both kinds of limit on one node with the default config.
type pair struct {
	exact *fleet.Exact
	lease *fleet.Lease
	keys  int
}

func newPair(t *testing.T, client redis.UniversalClient, config fleet.Config) *pair {
	node := newNode(t, client, config)
	_, lease := newLease(node, thousand())
	p := &pair{exact: newLogin(node, 2, 2), lease: lease}
	p.awaitHealth(t)
	return p
}

// awaitHealth waits until the lease is renewed and Redis decides for many keys in a row.
func (p *pair) awaitHealth(t *testing.T) time.Duration {
	t.Helper()
	renewals := func() uint64 { stats := p.lease.FleetStats(); return stats.RedisCalls - stats.RedisErrors }
	before := renewals()
	return redistest.Await(t, "the limits are healthy", func() bool {
		for range 20 {
			if p.keys++; taken(p.exact, fmt.Sprint("fresh", p.keys), 2) != 2 { // the fallback allows one
				return false
			}
		}
		return renewals() > before && !p.lease.FleetStats().Degraded && !p.exact.FleetStats().Degraded
	})
}

func (p *pair) wantRecovery(t *testing.T, after string) {
	t.Helper()
	took := p.awaitHealth(t)
	if t.Logf("healthy %v after %s", took, after); took > 5*time.Second {
		t.Fail()
	}
}

// fail calls until the exact limit has met the outage, and wants none to stall.
func (p *pair) fail(t *testing.T) {
	t.Helper()
	redistest.Await(t, "the exact limit is degraded", func() bool {
		p.keys++
		began := time.Now()
		if wantTaken(t, p.exact, fmt.Sprint("fresh", p.keys), 1, 1); time.Since(began) > 2*time.Second {
			t.Errorf("a call took %v", time.Since(began))
		}
		return p.exact.FleetStats().Degraded
	})
}

func TestRecoveryOfASingleServer(t *testing.T) {
	t.Parallel()
	server, log := redistest.Start(t), new(transcript)
	p := newPair(t, server.Client(), fleet.Config{Logger: slog.New(slog.NewTextHandler(log, nil))})

	server.Do("script", "flush")
	p.wantRecovery(t, "the scripts were flushed")

	thaw := server.Freeze()
	p.fail(t)
	awaitDegraded(t, p.lease)
	thaw()
	p.wantRecovery(t, "a hang")

	host, port, _ := net.SplitHostPort(redistest.Start(t).Addr)
	server.Do("replicaof", host, port)
	p.fail(t)
	awaitDegraded(t, p.lease)
	server.Do("replicaof", "no", "one")
	p.wantRecovery(t, "a spell as a replica")

	server.Stop()
	p.fail(t)
	server.Restart()
	p.wantRecovery(t, "a restart")

	for _, want := range []string{"level=WARN", "no answer in time", "fleet limits restored"} {
		if !strings.Contains(log.String(), want) {
			t.Errorf("the log lacks %q:\n%s", want, log)
		}
	}
}

func TestSentinelFailover(t *testing.T) {
	t.Parallel()
	sentinel := redistest.StartSentinel(t)
	wantExactUnderContention(t, sentinel.Client)
	p := newPair(t, sentinel.Client(), fleet.Config{})
	counted := newLogin(newNode(t, sentinel.Client(), patient()), 2, 1)
	wantTaken(t, counted, "spent", 2, 2)
	redistest.Await(t, "the replica has caught up", func() bool {
		written := sentinel.Primary.Counter("master_repl_offset:")
		return sentinel.Replica.Counter("master_repl_offset:") >= written
	})

	sentinel.Primary.Freeze()
	p.fail(t)
	sentinel.AwaitFailover()
	p.wantRecovery(t, "the failover")
	wantTaken(t, newLogin(newNode(t, sentinel.Client(), patient()), 2, 1), "spent", 1, 0)
}

func TestCluster(t *testing.T) {
	t.Parallel()
	cluster := redistest.StartCluster(t)
	wantExactUnderContention(t, cluster.Client)
	var armed atomic.Bool
	wantOneDebitForALostReply(t, redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{cluster.Primaries[0].Addr}, Dialer: lossyDialer(&armed)}), &armed)

	node := newNode(t, cluster.Client(), fleet.Config{})
	var leases []*fleet.Lease
	for i := range 12 {
		_, lease := newLease(node, fleet.LeaseConfig{Name: fmt.Sprint("api", i), Limit: 10, Per: time.Second, Nodes: 1})
		leases = append(leases, lease)
	}
	degraded := func() (count int) {
		for _, lease := range leases {
			if lease.FleetStats().Degraded {
				count++
			}
		}
		return count
	}
	p := newPair(t, cluster.Client(), fleet.Config{})
	for i, primary := range cluster.Primaries {
		if keys := must(primary.Do("keys", "*:window:*").StringSlice()); len(keys) == 0 {
			t.Errorf("primary %d has no keys", i)
		}
	}

	cluster.Primaries[0].Freeze()
	p.fail(t)
	redistest.Await(t, "only the hung primary's keys fall back, and at once", func() bool {
		before := p.exact.FleetStats()
		for key := range 30 {
			taken(p.exact, fmt.Sprint(key), 1)
		}
		after := p.exact.FleetStats()
		return after.RedisErrors == before.RedisErrors && after.Fallbacks > before.Fallbacks && after.Fallbacks < before.Fallbacks+20
	})
	redistest.Await(t, "its leases are degraded", func() bool { return degraded() > 0 })
	time.Sleep(50 * time.Millisecond) // for the rest of that round
	if took := redistest.Await(t, "the others are not", func() bool { return degraded() < 9 }); took > 5*time.Second {
		t.Errorf("the leases on other primaries were degraded for %v", took)
	}

	cluster.Replica.Do("cluster", "failover", "takeover")
	p.wantRecovery(t, "the replica took over")
	redistest.Await(t, "every lease is renewed", func() bool { return degraded() == 0 })
}

func TestFallbacksWhenRedisIsDownFromTheStart(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	server.Stop()
	node := newNode(t, server.Client(), fleet.Config{})
	for kind, limit := range hourly(20) {
		config := fleet.ExactConfig{Name: "login", Limit: limit, Nodes: 4}
		exact := must(node.Exact(config))
		awaitDegraded(t, exact)
		wantTaken(t, exact, "a", 10, 5)
		wantTaken(t, exact, "b", 10, 5)
		if stats := exact.FleetStats(); stats.Fallbacks != 20 || stats.Share == 0 || !stats.Exact || stats.ExpectedNodes != 4 {
			t.Errorf("%s: the stats are %+v", kind, stats)
		}
		must(exact.Take(adaptive.WithCost(t.Context(), 15), "heavy"))
		wantTaken(t, exact, "heavy", 1, 0)
		_, err := exact.Take(adaptive.WithCost(t.Context(), 21), "huge")
		_ = rejection(t, err, adaptive.CostTooLarge)

		config.Nodes = 1000
		wantTaken(t, must(node.Exact(config)), "a", 10, 1)

		config.Fallback = rules.Refuse
		_, err = must(node.Exact(config)).Take(t.Context(), "a")
		if r := rejection(t, err, adaptive.BreakerOpen); r.RetryAfter <= 0 {
			t.Errorf("%s: got %+v", kind, r)
		}
	}
}

func TestADeadNodesShareReturns(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	config := patient()
	config.SyncInterval = 100 * time.Millisecond
	dying := server.Client()
	limiter, lease := newLease(newNode(t, server.Client(), config), thousand())
	other, _ := newLease(newNode(t, dying, config), thousand())
	await := func(nodes int, least, most float64) {
		redistest.Await(t, fmt.Sprint("the share is above ", least), func() bool {
			for range 100 {
				call(limiter)
				call(other)
			}
			stats := lease.FleetStats()
			return stats.Nodes == nodes && float64(stats.Share) > least && float64(stats.Share) < most
		})
	}
	await(2, 400, 600)
	_ = dying.Close()
	await(1, 999, 1001)
}

func TestCredentialsReachNoLogOrError(t *testing.T) {
	t.Parallel()
	const secret = "hunter2"
	guarded := redistest.Start(t, "requirepass another")
	// This one repeats the arguments of the commands that it does not know.
	echoing := redistest.Start(t, `rename-command HELLO ""`, `rename-command AUTH ""`)
	for want, options := range map[string]*redis.Options{
		"Redis replied WRONGPASS": {Addr: guarded.Addr, Password: secret},
		"Redis replied ERR":       {Addr: echoing.Addr, Password: secret},
		"no usable connection": {Addr: guarded.Addr, DialerRetries: 1, Dialer: func(context.Context, string, string) (net.Conn, error) {
			return nil, errors.New("cannot dial a URL with " + secret)
		}},
	} {
		client, log := redis.NewClient(options), new(transcript)
		t.Cleanup(func() { _ = client.Close() })
		config := patient()
		config.Logger = slog.New(slog.NewTextHandler(log, nil))
		exact := must(newNode(t, client, config).Exact(fleet.ExactConfig{Name: "a", Limit: hourly(1)["token_bucket"], Nodes: 1, Fallback: rules.Refuse}))
		_, err := exact.Take(t.Context(), "key")
		redistest.Await(t, "the failure is logged", func() bool { return log.String() != "" })
		if told := fmt.Sprintf("%v %+v %s", err, exact.FleetStats(), log); strings.Contains(told, secret) || !strings.Contains(told, want) {
			t.Errorf("want %q and no secret in: %s", want, told)
		}
	}
}

func TestWritesFollowAPlannedFailoverThroughAUniversalClient(t *testing.T) {
	t.Parallel()
	sentinel := redistest.StartSentinel(t)
	client := sentinel.UniversalClient()
	exact := newLogin(newNode(t, client, patient()), 5, 1)
	wantTaken(t, exact, "before", 1, 1)

	sentinel.StartFailover()
	redistest.Await(t, "the program's client knows the new primary", func() bool {
		primary, err := client.(*redis.ClusterClient).MasterForKey(t.Context(), "any")
		return err == nil && primary.Options().Addr == sentinel.Replica.Addr
	})
	keys := func() int { return len(must(sentinel.Replica.Do("keys", "*:window:*").StringSlice())) }
	before := keys()
	if wantTaken(t, exact, "after", 1, 1); keys() != before+1 {
		t.Errorf("the new primary did not get the write; %+v", exact.FleetStats())
	}
}
