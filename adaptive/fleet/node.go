// Package fleet lets many processes share one limit through Redis: a single server,
// Sentinel or Cluster.
//
// A [Lease] gives a process a share of a rate, which follows its demand. Calls never
// wait on the network. An [Exact] limit asks Redis about each call, and suits small
// quotas for each key, such as logins. Both go on without Redis, at the limit divided
// by the expected number of nodes.
//
// Both come from a [Node], or from a rules file once the node is in [rules.Options].
package fleet

import (
	"cmp"
	"fmt"
	"log/slog"
	"regexp"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/flyball-go/flyball/adaptive/fleet/internal/store"
	"github.com/flyball-go/flyball/adaptive/internal/remote"
	"github.com/flyball-go/flyball/internal/yamlfile"
)

// Config sets up a [Node]. The zero value is the recommended setting.
type Config struct {
	// Prefix starts every Redis key, and keeps fleets on one Redis apart. It has up to
	// 64 letters, digits, dots, dashes, underscores and colons. The default is "flyball".
	Prefix string
	// Timeout is how long Redis may be silent before an exact limit falls back. The default is 100 ms.
	Timeout time.Duration
	// SyncInterval is the time between a lease's syncs. A lease lasts for ten of them.
	// The default is 500 ms.
	SyncInterval time.Duration
	// Logger is told when Redis fails and when it is back. With none, nothing is logged.
	Logger *slog.Logger
}

// A Node is one process's part in a fleet. It is safe for concurrent use.
type Node struct{ store *store.Store }

// New returns a node, whether or not Redis is up. The client is a [*redis.Client],
// as for a single server or Sentinel, or a [*redis.ClusterClient]. Its timeouts and
// retries do not apply to the node, and it stays the caller's to close.
func New(client redis.UniversalClient, config Config) (*Node, error) {
	c := store.Config{
		Prefix:       cmp.Or(config.Prefix, "flyball"),
		Timeout:      cmp.Or(config.Timeout, 100*time.Millisecond),
		SyncInterval: cmp.Or(config.SyncInterval, 500*time.Millisecond),
		Logger:       cmp.Or(config.Logger, slog.New(slog.DiscardHandler)),
	}
	if err := yamlfile.CheckAll([]yamlfile.Field{
		keyPart("Prefix", c.Prefix),
		yamlfile.Span("Timeout", &c.Timeout, time.Millisecond, time.Minute),
		yamlfile.Span("SyncInterval", &c.SyncInterval, 10*time.Millisecond, time.Hour),
	}); err != nil {
		return nil, fmt.Errorf("fleet: %w", err)
	}
	s, err := store.New(client, c)
	if err != nil {
		return nil, fmt.Errorf("fleet: %w", err)
	}
	return &Node{s}, nil
}

// keyPart does not quote a bad value, which may be a URL with a password.
func keyPart(field, text string) yamlfile.Field {
	return yamlfile.Field{Check: func() error {
		if ok, _ := regexp.MatchString(`^[\w.:-]{1,64}$`, text); !ok {
			return fmt.Errorf("%s must be from 1 to 64 letters, digits, dots, dashes, underscores and colons", field)
		}
		return nil
	}}
}

// Store is for package rules: it makes a node a [rules.FleetNode].
func (n *Node) Store() remote.Store {
	if n == nil { // as in a program where Redis is optional
		return nil
	}
	return n.store
}

// Close gives back every lease, if Redis answers in time, and stops the node's
// goroutines. Its limits go on at their fallbacks. Closing twice is harmless.
func (n *Node) Close() { n.store.Close() }
