package store

import (
	"context"
	_ "embed" // for the scripts
	"encoding/hex"
	"errors"
	"math"
	"sync/atomic"
	"time"

	"github.com/flyball-go/flyball/adaptive/internal/remote"
	"github.com/flyball-go/flyball/bucket"
)

var (
	//go:embed token_bucket.lua
	tokenBucketSource string
	//go:embed sliding_window.lua
	slidingWindowSource string
)

const (
	// keyBytes of a digest go into a key, which is too many to find a match for another's.
	keyBytes = 16
	// noTake stands for the time of a take, in a call that is a take itself.
	noTake = -1
	// A limit whose last script was refused counts as degraded for scriptErrorMemory,
	// which is long enough for a scrape to see it.
	scriptErrorMemory = time.Minute
)

// A ledger is an exact limit. Its numbers go with each call, so Redis holds no settings.
type ledger struct {
	store    *Store
	script   *script
	counts   *remote.Counts
	stems    [tags]string
	capacity float64
	pace     float64 // a bucket's tokens a second, or a window's microseconds

	scriptFailed atomic.Pointer[time.Time] // nil since the last success
}

// Ledger implements [remote.Store].
func (s *Store) Ledger(terms remote.Terms, counts *remote.Counts) remote.Ledger {
	kind, source, pace := "bucket", tokenBucketSource, terms.Rate()
	if terms.Sliding {
		kind, source, pace = "window", slidingWindowSource, microseconds(terms.Per)
	}
	l := &ledger{store: s, script: newScript(source), counts: counts, capacity: terms.Capacity, pace: pace}
	for tag := range l.stems {
		l.stems[tag] = s.stem(tag) + kind + ":" + terms.Name + ":"
	}
	s.warming.Do(func() { s.spawn(s.lanes[0].warmUp) })
	return l
}

func (l *ledger) Take(ctx context.Context, key *remote.Key, cost float64) (remote.Answer, bool) {
	return l.ask(ctx, key, cost, noTake)
}

func (l *ledger) Settle(ctx context.Context, key *remote.Key, taken time.Duration, extra float64) bool {
	_, ok := l.ask(ctx, key, extra, float64(taken.Microseconds()))
	return ok
}

func (l *ledger) Degraded() bool {
	failed := l.scriptFailed.Load()
	return l.store.health.failingLanes.Load() > 0 || l.store.closed.Err() != nil || failed != nil && time.Since(*failed) < scriptErrorMemory
}

func (l *ledger) ask(ctx context.Context, key *remote.Key, cost, taken float64) (remote.Answer, bool) {
	tag := tagOf(*key)
	lane := l.store.lanes[tag]
	pass, ok := lane.allow()
	if !ok {
		return remote.Answer{}, false
	}
	var digits [2 * keyBytes]byte
	hex.Encode(digits[:], key[:keyBytes])
	var at, tokens, delay, reset float64
	err := lane.batcher.run(ctx, l.script, l.stems[tag]+string(digits[:]), newRecord(l.capacity, l.pace, cost, taken), &at, &tokens, &delay, &reset)
	l.record(err)
	lane.report(pass, err)
	return remote.Answer{Taken: delay < 0, At: time.Duration(at) * time.Microsecond, Tokens: tokens, Delay: span(delay), Reset: span(reset)}, err == nil
}

func (l *ledger) record(err error) {
	switch {
	case err == nil:
		if l.scriptFailed.Load() != nil {
			l.scriptFailed.Store(nil)
		}
	case errors.Is(err, errAbandoned):
		return
	case isScriptError(err):
		l.scriptFailed.Store(new(time.Now()))
	}
	l.counts.Count(err)
}

func microseconds(span time.Duration) float64 { return float64(span) / float64(time.Microsecond) }

// span rounds up to what Redis's clock can tell.
func span(micros float64) time.Duration {
	if micros >= microseconds(bucket.Never)-1e3 {
		return bucket.Never
	}
	return time.Duration(math.Ceil(max(micros, 0))) * time.Microsecond
}
