package fleet_test

import (
	"bytes"
	"context"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/fleet"
	"github.com/flyball-go/flyball/internal/redistest"
)

// A link leads to a real Redis in virtual time, which stands still while Redis works. It
// also plays a managed server, which offers maintenance notifications.
type link struct {
	roundTrip time.Duration
	dialDelay time.Duration // beyond one round trip
	// A maintenance is announced before each reply, and then comes the stall.
	announces, stalls atomic.Bool
}

func (l *link) dial(ctx context.Context, network, address string) (net.Conn, error) {
	time.Sleep(l.roundTrip + l.dialDelay)
	conn, err := new(net.Dialer).DialContext(context.WithoutCancel(ctx), network, address)
	if err != nil {
		return nil, err
	}
	return &linkConn{Conn: conn, link: l}, nil
}

type linkConn struct {
	net.Conn
	link     *link
	deadline time.Time
	asked    bool
}

func (c *linkConn) SetReadDeadline(at time.Time) error { c.deadline = at; return nil }
func (c *linkConn) SetWriteDeadline(time.Time) error   { return nil }

func (c *linkConn) Write(data []byte) (int, error) {
	c.asked = true
	if bytes.Contains(data, []byte("maint_notifications")) {
		_, err := c.Conn.Write([]byte("client reply on\r\n")) // for its OK
		return len(data), err
	}
	return c.Conn.Write(data)
}

func (c *linkConn) Read(into []byte) (int, error) {
	if c.asked {
		if c.link.stalls.Load() || time.Until(c.deadline) < c.link.roundTrip {
			time.Sleep(time.Until(c.deadline))
			return 0, os.ErrDeadlineExceeded
		}
		c.asked = false
		if time.Sleep(c.link.roundTrip); c.link.announces.Load() {
			return copy(into, ">3\r\n$9\r\nMIGRATING\r\n:1\r\n:30\r\n"), nil
		}
	}
	return c.Conn.Read(into)
}

// overLink gives the test a client with go-redis's defaults on two cores. It must run alone.
func overLink(t *testing.T, l *link, test func(*testing.T, *redis.Client)) {
	address := redistest.Start(t).Addr
	emptyPools()
	defer emptyPools()
	synctest.Test(t, func(t *testing.T) {
		client := redis.NewClient(&redis.Options{Addr: address, Dialer: l.dial, PoolSize: 20})
		t.Cleanup(func() {
			_ = client.Close()
			time.Sleep(time.Minute) // for go-redis's own goroutines
		})
		test(t, client)
	})
}

func takenAtOnce(ctx context.Context, exact *fleet.Exact, calls int) int {
	var admitted atomic.Int64
	var callers sync.WaitGroup
	for range calls {
		callers.Go(func() {
			if _, err := exact.Take(ctx, "key"); err == nil {
				admitted.Add(1)
			}
		})
	}
	callers.Wait()
	return int(admitted.Load())
}

func TestABurstOnAHealthyRedisIsCountedExactly(t *testing.T) {
	for _, c := range []struct {
		calls     int
		roundTrip time.Duration
	}{
		{1000, 2 * time.Millisecond},
		{1000, 40 * time.Millisecond},   // a handshake takes longer than Timeout
		{10_000, 99 * time.Millisecond}, // and so do any two of its steps
		{10_000, 15 * time.Millisecond}, // the last call is queued for longer than Timeout
	} {
		overLink(t, &link{roundTrip: c.roundTrip}, func(t *testing.T, client *redis.Client) {
			exact := newLogin(newNode(t, client, fleet.Config{}), 5, 1)
			time.Sleep(time.Second)
			wantTaken(t, exact, "loads the script", 1, 1)
			if got, stats := takenAtOnce(t.Context(), exact, c.calls), exact.FleetStats(); got != 5 || stats.Fallbacks > 0 || stats.Degraded {
				t.Errorf("%+v: %d admitted, with %+v", c, got, stats)
			}
		})
	}
}

func TestABurstOnANewNodeIsCountedExactly(t *testing.T) {
	overLink(t, &link{roundTrip: 99 * time.Millisecond}, func(t *testing.T, client *redis.Client) {
		exact := newLogin(newNode(t, client, fleet.Config{}), 5, 1)
		if got, stats := takenAtOnce(t.Context(), exact, 5000), exact.FleetStats(); got != 5 || stats.Fallbacks > 0 || stats.Degraded {
			t.Errorf("%d admitted, with %+v", got, stats)
		}
	})
}

func TestABurstWhileAClustersTopologyLoadsIsCountedExactly(t *testing.T) {
	address, l := redistest.StartCluster(t).Primaries[0].Addr, &link{roundTrip: 90 * time.Millisecond}
	emptyPools()
	defer emptyPools()
	synctest.Test(t, func(t *testing.T) {
		client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{address}, Dialer: l.dial})
		t.Cleanup(func() {
			_ = client.Close()
			time.Sleep(time.Minute) // for go-redis's own goroutines
		})
		exact := newLogin(newNode(t, client, fleet.Config{}), 5, 1)
		time.Sleep(time.Millisecond) // so that the load is the node's own, and no caller's
		if got, stats := takenAtOnce(t.Context(), exact, 1000), exact.FleetStats(); got != 5 || stats.Fallbacks > 0 {
			t.Errorf("%d admitted, with %+v", got, stats)
		}
	})
}

func TestABurstIsCountedExactlyWhereADialTakesTwoRoundTrips(t *testing.T) { // as with TLS or Sentinel
	overLink(t, &link{roundTrip: 90 * time.Millisecond, dialDelay: 90 * time.Millisecond}, func(t *testing.T, client *redis.Client) {
		exact := newLogin(newNode(t, client, fleet.Config{}), 5, 1)
		time.Sleep(time.Second)
		if got, stats := takenAtOnce(t.Context(), exact, 1000), exact.FleetStats(); got != 5 || stats.Fallbacks > 0 {
			t.Errorf("%d admitted, with %+v", got, stats)
		}
	})
}

// The kernel goes on accepting connections for a Redis that hangs.
func TestNewConnectionsToAHungRedisStretchNoTimeout(t *testing.T) {
	l := &link{roundTrip: 10 * time.Millisecond}
	overLink(t, l, func(t *testing.T, client *redis.Client) {
		exact := newLogin(newNode(t, client, fleet.Config{}), 5, 1)
		time.Sleep(time.Second)
		l.stalls.Store(true)
		var callers sync.WaitGroup
		for range 50 {
			callers.Go(func() {
				began := time.Now()
				if taken(exact, "key", 1); time.Since(began) > 100*time.Millisecond+l.roundTrip {
					t.Errorf("a call took %v", time.Since(began))
				}
			})
			time.Sleep(30 * time.Millisecond)
		}
		callers.Wait()
	})
}

func TestACallerWhoLeavesTheQueueIsNotAdmittedByTheFallback(t *testing.T) {
	overLink(t, &link{roundTrip: 10 * time.Millisecond}, func(t *testing.T, client *redis.Client) {
		exact := newLogin(newNode(t, client, fleet.Config{}), 5, 1)
		time.Sleep(time.Second)
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if got, stats := takenAtOnce(ctx, exact, 5000), exact.FleetStats(); got != 5 || stats.Fallbacks+stats.RedisErrors > 0 || stats.RedisCalls == 5000 {
			t.Errorf("%d admitted, with %+v", got, stats)
		}
	})
}

func TestTheProgramsOwnUseOfThePoolIsNoFailureOfRedis(t *testing.T) {
	overLink(t, &link{roundTrip: 2 * time.Millisecond}, func(t *testing.T, client *redis.Client) {
		for range client.Options().PoolSize {
			held := client.Conn()
			must(held.Ping(t.Context()).Result())
			defer func() { _ = held.Close() }()
		}
		exact := newLogin(newNode(t, client, fleet.Config{}), 5, 5)
		wantTaken(t, exact, "key", 10, 5)
	})
}

func TestADistantRedisConnectsAndIsUsed(t *testing.T) {
	overLink(t, &link{roundTrip: 80 * time.Millisecond}, func(t *testing.T, client *redis.Client) {
		node := newNode(t, client, fleet.Config{})
		exact := newLogin(node, 5, 5)
		_, lease := newLease(node, thousand())
		time.Sleep(5 * time.Second)
		taken(exact, "loads the script", 1)
		time.Sleep(5 * time.Second)
		if wantTaken(t, exact, "key", 10, 5); lease.FleetStats().Nodes != 1 {
			t.Errorf("the lease has %+v", lease.FleetStats())
		}
	})
}

func TestAnAnnouncedMaintenanceStretchesNoTimeout(t *testing.T) {
	l := &link{roundTrip: time.Millisecond}
	overLink(t, l, func(t *testing.T, client *redis.Client) {
		const timeout, leaseLife = 100 * time.Millisecond, 5 * time.Second
		node := newNode(t, client, fleet.Config{})
		exact := newLogin(node, 5, 1)
		limiter, lease := newLease(node, thousand())
		l.announces.Store(true)
		for range 3000 {
			call(limiter)
			time.Sleep(time.Millisecond)
		}
		if wantTaken(t, exact, "key", 1, 1); lease.FleetStats().Share <= 100 || exact.FleetStats().Fallbacks > 0 {
			t.Fatalf("before the stall: %+v and %+v", lease.FleetStats(), exact.FleetStats())
		}

		l.stalls.Store(true)
		stalled := time.Now()
		if wantTaken(t, exact, "key", 1, 1); time.Since(stalled) > timeout {
			t.Errorf("a call took %v", time.Since(stalled))
		}
		time.Sleep(leaseLife - time.Since(stalled))
		if stats := lease.FleetStats(); stats.Share != 100 || !stats.Degraded {
			t.Errorf("once its lease has ended, the node has %+v", stats)
		}
		if client.Options().ContextTimeoutEnabled {
			t.Error("the node changed the program's client")
		}
	})
}

func TestALongOutageIsLoggedEvenAfterManyShortOnes(t *testing.T) {
	l := &link{roundTrip: time.Millisecond}
	overLink(t, l, func(t *testing.T, client *redis.Client) {
		config := fleet.Config{SyncInterval: 100 * time.Millisecond}
		log := logTo(&config)
		must(newNode(t, client, config).Lease(must(adaptive.New(adaptive.Config{})), thousand()))
		for i := range 15 {
			time.Sleep(time.Second)
			l.stalls.Store(i%2 == 0)
		}
		time.Sleep(time.Minute)
		if lines := bytes.Split(bytes.TrimSpace([]byte(log.String())), []byte("\n")); !bytes.Contains(lines[len(lines)-1], []byte("degraded")) {
			t.Errorf("the log ends with %s", lines[len(lines)-1])
		}
	})
}
