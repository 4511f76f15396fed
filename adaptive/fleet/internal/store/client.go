package store

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

// A client is the user's, made safe. By default go-redis waits 5 s for an answer,
// whatever the context says, and sends a script again if the answer is lost.
// Only background work uses it, so no caller ever waits inside go-redis.
type client struct {
	redis.UniversalClient
	// deadline bounds a whole exchange. A maintenance notification stretches go-redis's
	// own timeouts to 10 s, but not this.
	deadline time.Duration
	cluster  *redis.ClusterClient // nil for a *redis.Client
	// leader is the user's Cluster client if its topology comes from elsewhere, as from
	// Sentinel. Only that client hears of a failover.
	leader *redis.ClusterClient
	hook   activityHook
}

// stepsPerExchange leaves a new connection time for the steps of its handshake.
const stepsPerExchange = 3

// newClient takes the timeout of each read and write.
func newClient(users redis.UniversalClient, timeout time.Duration) (*client, error) {
	c := &client{deadline: stepsPerExchange * timeout, hook: activityHook{startup: activity{origin: time.Now()}}}
	if single, _ := users.(*redis.Client); single != nil {
		borrowed := single.WithTimeout(timeout) // it shares the connections, and has its own copy of the options
		borrowed.Options().ContextTimeoutEnabled = true
		borrowed.AddHook(&c.hook)
		c.UniversalClient = borrowed
		return c, nil
	}
	cluster, _ := users.(*redis.ClusterClient)
	if cluster == nil {
		return nil, fmt.Errorf("the client is a %T: it must be a *redis.Client or a *redis.ClusterClient, and not nil", users)
	}
	// A Cluster's client cannot lend its connections under another timeout, so this one has its own.
	options := *cluster.Options()
	options.ContextTimeoutEnabled, options.ReadTimeout, options.WriteTimeout, options.DialTimeout = true, timeout, timeout, timeout
	options.MaxRetries, options.DialerRetries = -1, 1
	options.ReadOnly, options.RouteByLatency, options.RouteRandomly, options.ClientSideCacheConfig = false, false, false, nil
	c.cluster = redis.NewClusterClient(&options)
	c.cluster.OnNewNode(func(node *redis.Client) { node.AddHook(&c.hook) })
	c.UniversalClient = c.cluster
	if options.ClusterSlots != nil {
		c.leader = cluster
	}
	return c, nil
}

// reroute follows a failure. Left alone, a Cluster's client may try a dead primary for a minute.
func (c *client) reroute() {
	if c.cluster != nil {
		c.cluster.ReloadState(context.Background())
	}
}

// followLeader reloads the topology if the leader has another primary for a key. After
// a planned failover the old one goes on taking writes, which are then lost.
func (c *client) followLeader(ctx context.Context, key string) {
	theirs, err := c.leader.MasterForKey(ctx, key)
	if err != nil {
		return
	}
	if ours, err := c.cluster.MasterForKey(ctx, key); err == nil && ours.Options().Addr != theirs.Options().Addr {
		c.leader.ReloadState(ctx) // it may be the one that is behind
		// Unlike ReloadState, this waits for the new topology.
		_ = c.cluster.ForEachMaster(ctx, func(context.Context, *redis.Client) error { return nil })
	}
}

func (c *client) close() {
	if c.cluster != nil {
		_ = c.cluster.Close() // nothing is in flight that could be lost
	}
}

// run leaves each job with its own reply or error. The jobs' keys are on one primary.
// It takes one round trip, or two if the server lacks a script.
func (c *client) run(ctx context.Context, pipeline redis.Pipeliner, jobs ...*job) {
	ctx, cancel := context.WithTimeout(ctx, c.deadline)
	defer cancel()
	if c.leader != nil {
		c.followLeader(ctx, jobs[0].key)
	}
	for _, j := range jobs {
		_ = pipeline.Process(ctx, j.byHash(ctx)) // it only queues
	}
	_, _ = pipeline.Exec(ctx)
	for _, j := range jobs {
		if lacksScript(j.Err()) {
			_ = pipeline.Process(ctx, j.inFull(ctx))
		}
	}
	_, _ = pipeline.Exec(ctx)
}

// runAll is run for any keys. Every primary gets a pipeline of its own, since go-redis
// fails a whole one for a single primary that hangs.
func (c *client) runAll(jobs []*job) {
	ctx, cancel := context.WithTimeout(context.Background(), c.deadline/stepsPerExchange)
	defer cancel()
	byPrimary := make(map[*redis.Client][]*job)
	for _, j := range jobs {
		var primary *redis.Client
		if c.cluster != nil {
			primary, _ = c.cluster.MasterForKey(ctx, j.key) // with none, the job fails in its pipeline
		}
		byPrimary[primary] = append(byPrimary[primary], j)
	}
	var pipelines sync.WaitGroup
	for _, group := range byPrimary {
		pipelines.Go(func() { c.run(context.Background(), c.Pipeline(), group...) })
	}
	pipelines.Wait()
}
