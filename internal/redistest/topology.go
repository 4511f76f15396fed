package redistest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
)

// A Cluster has three primaries, and a replica of the first.
type Cluster struct {
	Primaries [3]*Server
	Replica   *Server
}

// StartCluster returns once every server finds the cluster whole. It goes on serving
// the other slots when a primary is lost, and fails over only when told to.
func StartCluster(t testing.TB) *Cluster {
	t.Helper()
	const slots = 16384
	var all []*Server
	for i := range 4 {
		s := Start(t, "cluster-enabled yes", "cluster-require-full-coverage no", "cluster-replica-no-failover yes")
		s.Do("cluster", "set-config-epoch", i+1)
		if i < 3 {
			s.Do("cluster", "addslotsrange", i*slots/3, (i+1)*slots/3-1)
		}
		for _, other := range all {
			s.Do("cluster", "meet", host, other.port, other.busPort)
		}
		all = append(all, s)
	}
	c := &Cluster{Primaries: [3]*Server(all), Replica: all[3]}
	first, _ := all[0].Do("cluster", "myid").Text()
	Await(t, "the replica has met its primary", func() bool { return c.Replica.says(first, "cluster", "nodes") })
	c.Replica.Do("cluster", "replicate", first)
	for _, s := range all {
		Await(t, "the cluster is whole", func() bool {
			return s.says("cluster_state:ok", "cluster", "info") && s.says(fmt.Sprint("cluster_slots_ok:", slots), "cluster", "info") &&
				s.says("slave,nofailover "+first, "cluster", "nodes")
		})
	}
	c.Replica.awaitSync()
	return c
}

func (s *Server) awaitSync() {
	s.t.Helper()
	Await(s.t, "the replica is in sync", func() bool { return s.says("master_link_status:up", "info", "replication") })
}

// Client returns a new client with go-redis's defaults.
func (c *Cluster) Client() *redis.ClusterClient {
	p := c.Primaries
	return closing(p[0].t, redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{p[0].Addr, p[1].Addr, p[2].Addr}}))
}

// A Sentinel watches a primary and its replica.
type Sentinel struct {
	Primary, Replica *Server
	watcher          *Server
}

const group = "fleet"

// StartSentinel returns once a failover is possible. A primary counts as down after two seconds.
func StartSentinel(t testing.TB) *Sentinel {
	t.Helper()
	s := &Sentinel{Primary: Start(t)}
	s.Replica = Start(t, "replicaof "+host+" "+s.Primary.port)
	s.Replica.awaitSync()
	s.watcher = start(t, []string{"--sentinel"}, []string{
		fmt.Sprintf("sentinel monitor %s %s %s 1", group, host, s.Primary.port),
		"sentinel down-after-milliseconds " + group + " 2000",
		"sentinel failover-timeout " + group + " 3000",
	})
	Await(t, "Sentinel knows the replica", func() bool {
		return strings.Contains(s.watcher.Do("sentinel", "replicas", group).String(), "master-link-status ok")
	})
	return s
}

// Client returns a new client with go-redis's defaults.
func (s *Sentinel) Client() *redis.Client {
	return closing(s.watcher.t, redis.NewFailoverClient(&redis.FailoverOptions{MasterName: group, SentinelAddrs: []string{s.watcher.Addr}}))
}

// UniversalClient returns a client that spreads its reads, which go-redis builds as a Cluster's.
func (s *Sentinel) UniversalClient() redis.UniversalClient {
	return closing(s.watcher.t, redis.NewUniversalClient(&redis.UniversalOptions{MasterName: group, Addrs: []string{s.watcher.Addr}, RouteRandomly: true}))
}

// StartFailover begins a planned failover, after which the old primary takes writes for some seconds.
func (s *Sentinel) StartFailover() {
	s.watcher.t.Helper()
	s.watcher.Do("sentinel", "failover", group)
}

// AwaitFailover returns once Sentinel names the replica as the primary.
func (s *Sentinel) AwaitFailover() {
	s.watcher.t.Helper()
	Await(s.watcher.t, "Sentinel fails over", func() bool {
		address, _ := s.watcher.Do("sentinel", "get-master-addr-by-name", group).StringSlice()
		return address[1] == s.Replica.port
	})
}
