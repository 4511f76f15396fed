// Package remote is what package rules asks of package fleet, so that a program
// with no fleet limit links no Redis client.
package remote

import (
	"context"
	"crypto/sha256"
	"sync/atomic"
	"time"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/signals"
)

// A Store keeps the state of limits where every node can reach it.
type Store interface {
	// Ledger returns an exact limit's ledger, which adds to counts. It holds nothing
	// that needs closing.
	Ledger(terms Terms, counts *Counts) Ledger
	// Lease keeps the limiter's share up to date until the lease ends.
	Lease(terms Terms, limiter *adaptive.Limiter) Lease
}

// Terms are the numbers of a whole fleet's limit, which have been checked.
type Terms struct {
	Name     string
	Limit    float64
	Per      time.Duration
	Capacity float64 // zero gives a lease the default
	Nodes    int
	Sliding  bool // of an exact limit: a sliding window, and not a token bucket
}

// The bounds on a limit's numbers.
const (
	MinLimit = 0.001
	MaxPer   = 366 * 24 * time.Hour
	MaxNodes = 100_000
)

// Rate returns the limit in tokens a second.
func (t *Terms) Rate() float64 { return t.Limit / t.Per.Seconds() }

// A Key is a digest of a caller's key.
type Key [sha256.Size]byte

// A Ledger is an exact limit. Its methods report false if the store gave no answer.
type Ledger interface {
	// Take removes cost tokens if the key has them. It gives up if ctx ends before it is sent.
	Take(ctx context.Context, key *Key, cost float64) (Answer, bool)
	// Settle adds extra tokens, which may be negative, to the take at that time.
	Settle(ctx context.Context, key *Key, taken time.Duration, extra float64) bool
	Degraded() bool
}

// An Answer is a ledger's word on a take.
type Answer struct {
	Taken bool
	// At is the time on the store's clock.
	At time.Duration
	// Tokens are those left, and one more comes after Reset.
	Tokens float64
	Reset  time.Duration
	// Delay is the time until a take that failed would succeed.
	Delay time.Duration
}

// A Lease is one limiter's part in a fleet's rate. Close or Lift ends it.
type Lease interface {
	// Retune takes new numbers under the same name.
	Retune(terms Terms)
	// Close gives the share back, and leaves the limiter at its fallback.
	Close()
	// Lift gives the share back, and leaves the limiter with no ceiling.
	Lift()
	Stats() Stats
}

// Counts are those of a limit's scripts, and of the calls that were decided without the store.
type Counts struct{ Sent, Failed, Fallbacks atomic.Uint64 }

// Count records one script.
func (c *Counts) Count(err error) {
	if c.Sent.Add(1); err != nil {
		c.Failed.Add(1)
	}
}

// Stats converts to rules.FleetStats, which describes the fields.
type Stats struct {
	Name                               string
	Exact, Degraded                    bool
	Limit, Share                       signals.QPS
	Nodes, ExpectedNodes               int
	RedisCalls, RedisErrors, Fallbacks uint64
}
