package fleet_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/fleet"
	"github.com/flyball-go/flyball/internal/redistest"
)

const aclUser, aclPassword = "flyball", "PASSWORD"

// addDocumentedUser runs the ACL SETUSER command of the docs, with more rules after it.
func addDocumentedUser(t *testing.T, server *redistest.Server, more ...string) {
	t.Helper()
	documented := regexp.MustCompile("ACL SETUSER .*").Find(must(os.ReadFile("../../docs/fleet.md")))
	var command []any
	for _, word := range append(strings.Fields(string(documented)), more...) {
		command = append(command, word)
	}
	server.Do(command...)
}

func clientAsUser(t *testing.T, server *redistest.Server) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: server.Addr, Username: aclUser, Password: aclPassword, DB: 1, ClientName: "api"})
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func wantEveryScriptToWork(t *testing.T, client redis.UniversalClient) {
	t.Helper()
	node := newNode(t, client, patient())
	for kind, limit := range hourly(2) {
		exact := must(node.Exact(fleet.ExactConfig{Name: "acl", Limit: limit, Nodes: 2}))
		for key := range 20 {
			ctx := adaptive.WithCost(t.Context(), 2)
			must(exact.Take(ctx, fmt.Sprint(key)))
			_ = adaptive.Settle(ctx, 1)
			wantTaken(t, exact, fmt.Sprint(key), 2, 1)
		}
		if stats := exact.FleetStats(); stats.RedisErrors+stats.Fallbacks > 0 || stats.Degraded {
			t.Fatalf("%s: the stats are %+v", kind, stats)
		}
	}
	_, first := newLease(node, thousand())
	redistest.Await(t, "there is a lease", func() bool { return first.FleetStats().Nodes == 1 })
	_, second := newLease(node, thousand())
	redistest.Await(t, "there are two", func() bool { return second.FleetStats().Nodes == 2 })
	node.Close()
	if errors := first.FleetStats().RedisErrors + second.FleetStats().RedisErrors; errors > 0 {
		t.Errorf("%d syncs failed", errors)
	}
}

func TestTheDocumentedACLWorksOnASingleServer(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	addDocumentedUser(t, server)
	wantEveryScriptToWork(t, clientAsUser(t, server))
}

func TestTheDocumentedACLWorksOnACluster(t *testing.T) {
	t.Parallel()
	cluster := redistest.StartCluster(t)
	for _, server := range append(cluster.Primaries[:], cluster.Replica) {
		addDocumentedUser(t, server)
	}
	// A slot that is being moved answers ASK.
	from, to := cluster.Primaries[1], cluster.Primaries[2]
	fromID, toID := must(from.Do("cluster", "myid").Text()), must(to.Do("cluster", "myid").Text())
	for tag := range 32 {
		if slot := must(from.Do("cluster", "keyslot", tag).Int()); slot >= 16384/3 && slot < 2*16384/3 {
			to.Do("cluster", "setslot", slot, "importing", fromID)
			from.Do("cluster", "setslot", slot, "migrating", toID)
		}
	}
	client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{from.Addr}, Username: aclUser, Password: aclPassword})
	t.Cleanup(func() { _ = client.Close() })
	wantEveryScriptToWork(t, client)
}

// wantDegradedThroughout leaves time between calls for a probe to succeed.
func wantDegradedThroughout(t *testing.T, exact *fleet.Exact) {
	t.Helper()
	for range 5 {
		taken(exact, "key", 1)
		time.Sleep(50 * time.Millisecond)
		if stats := exact.FleetStats(); !stats.Degraded {
			t.Fatalf("the stats are %+v", stats)
		}
	}
}

func TestAnACLThatLacksACommandDegradesTheLimitAndTheLogSaysWhy(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"TIME", "GET", "SET", "EVALSHA"} {
		server, config := redistest.Start(t), patient()
		addDocumentedUser(t, server, "-"+command)
		log := logTo(&config)
		exact := newLogin(newNode(t, clientAsUser(t, server), config), 5, 1)
		wantDegradedThroughout(t, exact)
		redistest.Await(t, "the failure is logged", func() bool { return log.String() != "" })
		if told := log.String(); !strings.Contains(told, "ACL") || !strings.Contains(told, command) || strings.Contains(told, "restored") {
			t.Errorf("without %s, the log says: %s", command, told)
		}
		addDocumentedUser(t, server)
		redistest.Await(t, "the limit has recovered", func() bool { taken(exact, "key", 1); return !exact.FleetStats().Degraded })
	}
}

func TestALimitWhoseOwnScriptsFailIsDegraded(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	exact := newLogin(newNode(t, server.Client(), patient()), 5, 1)
	wantTaken(t, exact, "key", 1, 1)
	key := must(server.Do("keys", "*:window:*").StringSlice())[0]
	server.Do("set", key, "another program's")
	wantDegradedThroughout(t, exact)
	server.Do("del", key)
	redistest.Await(t, "the limit has recovered", func() bool { taken(exact, "key", 1); return !exact.FleetStats().Degraded })
}
