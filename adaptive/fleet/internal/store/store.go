// Package store keeps fleet limits in Redis: its keys and scripts, the breakers in
// front of it, and the loop that renews leases.
package store

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

// Config has been checked, and has its defaults.
type Config struct {
	Prefix       string
	Timeout      time.Duration // of a call that someone waits for
	SyncInterval time.Duration
	Logger       *slog.Logger
}

// A Store is one node's use of one Redis.
type Store struct {
	config Config
	client *client
	lanes  [tags]*lane // by tag
	health *health
	leases leaseSet

	closed  context.Context // is done once Close is called
	stop    context.CancelFunc
	mu      sync.Mutex // orders the start of a goroutine with Close
	running sync.WaitGroup

	warming, syncing, closing sync.Once
}

// New sends nothing to Redis.
func New(users redis.UniversalClient, config Config) (*Store, error) {
	client, err := newClient(users, max(config.SyncInterval, 2*config.Timeout))
	if err != nil {
		return nil, err
	}
	s := &Store{config: config, client: client, health: newHealth(config.Logger), leases: newLeaseSet()}
	s.closed, s.stop = context.WithCancel(context.Background())
	for tag := range s.lanes {
		if s.lanes[tag] = s.lanes[0]; tag == 0 || client.cluster != nil {
			s.lanes[tag] = newLane(s, s.stem(tag)+"probe")
		}
	}
	return s, nil
}

// spawn runs work in the background, unless the store is closed.
func (s *Store) spawn(work func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed.Err() == nil {
		s.running.Go(work)
	}
}

// Close gives back every lease, and returns once no goroutine is left.
func (s *Store) Close() {
	s.closing.Do(func() {
		s.mu.Lock()
		s.stop()
		s.mu.Unlock()
		s.running.Wait()
		s.client.close()
	})
}

const (
	layoutVersion = 1
	// tags is the number of hash tags that keys are spread over. All keys with one tag
	// are on one shard of a Cluster, so a breaker for each tag tells a dead shard from
	// the others without knowing the topology.
	tags = 32
)

// stem starts every key. A prefix has no braces, so no prefix can spell another's stem.
func (s *Store) stem(tag int) string {
	return fmt.Sprintf("%s:v%d:{%d}:", s.config.Prefix, layoutVersion, tag)
}

func tagOf(digest [sha256.Size]byte) int { return int(digest[0]) % tags }
