// Package keyed keeps an adaptive limiter for each key, such as a host, a route
// or a tenant, in a table of bounded size.
package keyed

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/flyball-go/flyball/adaptive"
)

// Config sets up a [Group].
type Config struct {
	// Limiter is the config of each key's limiter.
	Limiter adaptive.Config
	// Key returns a request's key, which may be any text. The default is its Host.
	Key func(*adaptive.Request) string
	// MaxKeys bounds the table. The default is [DefaultMaxKeys].
	MaxKeys int
	// KeyInName adds the key to each limiter's name, and so to its logs and
	// refusals. Leave it off where keys are secrets.
	KeyInName bool
}

// DefaultMaxKeys keeps a full table to some megabytes.
const DefaultMaxKeys = 1024

// A Group is an [adaptive.Gate] with a limiter for each key. It is safe for
// concurrent use and runs no goroutine.
//
// A full table forgets the key that was used longest ago. It passes over a few
// that have calls out, a debt or an open breaker, since to forget one of those
// would lift its limit.
type Group struct {
	key       func(*adaptive.Request) string
	maxKeys   int
	keyInName bool
	config    atomic.Pointer[adaptive.Config]

	mu        sync.Mutex
	table     *simplelru.LRU[shortKey, *member]
	evicted   adaptive.Counts
	evictions uint64
	closed    bool
}

// New returns an empty group, or an error that names the bad field of config.
func New(config Config) (*Group, error) {
	g := &Group{key: config.Key, maxKeys: cmp.Or(config.MaxKeys, DefaultMaxKeys), keyInName: config.KeyInName}
	if g.key == nil {
		g.key = func(request *adaptive.Request) string { return request.Host }
	}
	var err error
	if g.table, err = simplelru.NewLRU[shortKey, *member](g.maxKeys, nil); err != nil {
		return nil, fmt.Errorf("keyed: MaxKeys is %d: %w", config.MaxKeys, err)
	}
	if err := g.Reconfigure(config.Limiter); err != nil {
		return nil, err
	}
	return g, nil
}

// Admit asks the limiter of the request's key.
func (g *Group) Admit(ctx context.Context, request *adaptive.Request) (adaptive.Pass, error) {
	return g.Limiter(g.key(request)).Admit(ctx, request)
}

// Limiter returns the key's limiter, and makes it if need be. Ask again for each
// call: one that has been evicted still works, but is no longer the group's.
func (g *Group) Limiter(key string) *adaptive.Limiter {
	short := shorten(key)
	g.mu.Lock()
	m, ok := g.table.Get(short)
	if !ok {
		m = g.add(short.clone())
	}
	g.mu.Unlock()
	return m.limiter
}

func (g *Group) add(key shortKey) *member {
	if g.table.Len() >= g.maxKeys {
		g.evict()
	}
	limiter, _ := adaptive.New(g.named(*g.config.Load(), key)) // Reconfigure has checked the config
	if g.closed {
		limiter.Close()
	}
	m := &member{key: key, limiter: limiter}
	g.table.Add(key, m)
	return m
}

func (g *Group) named(config adaptive.Config, key shortKey) adaptive.Config {
	if g.keyInName {
		if config.Name != "" {
			config.Name += " "
		}
		config.Name += key.String()
	}
	return config
}

// maxSpared bounds the search for an idle key, and so the time that a miss takes.
const maxSpared = 8

func (g *Group) evict() {
	for spared := 0; ; spared++ {
		key, oldest, _ := g.table.GetOldest()
		if counts := oldest.retire(spared == maxSpared); counts != nil {
			g.evicted.Add(counts)
			g.evictions++
			g.table.Remove(key)
			return
		}
		g.table.Get(key)
	}
}

func (g *Group) members() []*member {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.table.Values()
}

// All yields the keys in the table and their limiters, the longest unused first.
// A key of over [MaxKeyBytes] is cut there, and a hash of the rest is added.
func (g *Group) All() iter.Seq2[string, *adaptive.Limiter] {
	return func(yield func(string, *adaptive.Limiter) bool) {
		for _, m := range g.members() {
			if !yield(m.key.String(), m.limiter) {
				return
			}
		}
	}
}

// Len returns the number of keys in the table.
func (g *Group) Len() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.table.Len()
}

// Evictions counts the keys that have been forgotten to make room.
func (g *Group) Evictions() uint64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.evictions
}

// Reconfigure is [adaptive.Limiter.Reconfigure] for every key, now and to come.
func (g *Group) Reconfigure(config adaptive.Config) error {
	if _, err := adaptive.New(config); err != nil {
		return err
	}
	g.config.Store(&config)
	// No lock is held, since OnChange may run. Where two calls race, each applies the later config.
	for _, m := range g.members() {
		for applied := (*adaptive.Config)(nil); applied != g.config.Load(); {
			applied = g.config.Load()
			if err := m.limiter.Reconfigure(g.named(*applied, m.key)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Close is [adaptive.Limiter.Close] for every key, now and to come.
func (g *Group) Close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.closed = true
	for _, m := range g.table.Values() {
		m.limiter.Close()
	}
}
