package static

import (
	"hash/maphash"
	"math"
	"math/bits"
	"sync"
	"time"

	"github.com/flyball-go/flyball/internal/waitqueue"
)

const (
	// A large table is split into shards, so that keys seldom share a lock and growth is brief.
	maxShards    = 32
	keysPerShard = 1024
	// candidates is about the number of keys from which one is chosen to make room.
	candidates = 8
)

// A table keeps a ledger for each of a bounded number of keys. It stores a key's
// hash in place of its text, so each takes the same few bytes. The seeds are
// secret, so nobody can make up a key that shares another's ledger or shard.
type table struct {
	textSeed, addressSeed maphash.Seed
	shards                []shard // a power of two
	terms                 terms   // that the ledgers follow; for reloads only
}

func newTable(now time.Duration, maxKeys int, t terms) *table {
	shards := make([]shard, 1<<(bits.Len(uint(min(max(maxKeys/keysPerShard, 1), maxShards)))-1))
	for i := range shards {
		shards[i] = shard{maxKeys: maxKeys / len(shards), chains: make([]int32, 1), entries: make([]entry, 1), ledgers: newLedgers(now, t)}
	}
	return &table{textSeed: maphash.MakeSeed(), addressSeed: maphash.MakeSeed(), shards: shards, terms: t}
}

// retune gives every ledger new terms, under which what was spent still counts.
func (t *table) retune(now time.Duration, next terms) {
	if t.terms == next {
		return
	}
	fresh := newLedgers(now, next)
	t.each(func(s *shard) {
		s.ledgers.setFresh(fresh)
		for slot := int32(1); int(slot) <= s.keys(); slot++ {
			if ledger := s.ledgers.at(slot); ledger.Tokens(now) >= t.terms.capacity {
				s.ledgers.reset(slot) // as if it had been forgotten
			} else {
				_ = ledger.Retune(now, next.rate(), next.capacity) // the terms have been checked
			}
		}
	})
	t.terms = next
}

// settle adds extra tokens, which may be negative, to a key's take at that time.
func (t *table) settle(hash uint64, now, taken time.Duration, extra float64) {
	s := t.shard(hash)
	s.Lock()
	defer s.Unlock()
	switch slot := s.find(hash); {
	case extra > 0:
		if slot == 0 {
			slot = s.insert(now, hash)
		}
		s.ledgers.at(slot).Spend(now, extra)
	case slot != 0:
		s.ledgers.at(slot).Refund(now, taken, -extra)
	}
}

func (t *table) hash(key Key) uint64 {
	if key.Address.IsValid() {
		return maphash.Comparable(t.addressSeed, key.Address.As16())
	}
	return maphash.String(t.textSeed, key.Text)
}

func (t *table) shard(hash uint64) *shard { return &t.shards[int(hash>>48)&(len(t.shards)-1)] }

func (t *table) each(do func(*shard)) {
	for i := range t.shards {
		s := &t.shards[i]
		s.Lock()
		do(s)
		s.Unlock()
	}
}

// A shard is a chained hash table in flat arrays, which the collector need not scan.
// Slot zero is no key's: it ends a chain, and has the ledger that a new key starts with.
type shard struct {
	sync.Mutex
	chains    []int32 // the first slot of each; a power of two
	entries   []entry
	ledgers   ledgers
	maxKeys   int
	hand      int // how far from the end the last search for room began
	evictions uint64
	queues    map[uint64]*waitqueue.Queue // by hash, of the keys at which calls wait
}

type entry struct {
	hash    uint64
	next    int32
	refused bool // since its ledger was last full
}

func (s *shard) keys() int { return len(s.entries) - 1 }

func (s *shard) chain(hash uint64) *int32 { return &s.chains[int(hash)&(len(s.chains)-1)] }

// find returns the key's slot, or zero.
func (s *shard) find(hash uint64) int32 {
	slot := *s.chain(hash)
	for slot != 0 && s.entries[slot].hash != hash {
		slot = s.entries[slot].next
	}
	return slot
}

// insert always finds a slot, so that a full table locks nobody out.
func (s *shard) insert(now time.Duration, hash uint64) int32 {
	slot, idle := s.leastMissed(now)
	if !idle && s.keys() < s.maxKeys {
		slot = s.grow()
	} else {
		s.unlink(slot)
		if !idle {
			s.evictions++
		}
	}
	s.entries[slot] = entry{hash: hash}
	s.ledgers.reset(slot)
	s.link(slot)
	return slot
}

// leastMissed picks, from a few keys, the one that gains least by being forgotten.
// An idle one, whose ledger is full, gains nothing. The few lie far apart, so a
// client cannot fill them all without filling the table. Ties always go the same
// way, so a flood of like keys replaces its own and leaves the other slots alone.
func (s *shard) leastMissed(now time.Duration) (slot int32, idle bool) {
	stride := max(s.keys()/candidates, 1)
	s.hand = (s.hand + 1) % stride
	capacity, least := s.ledgers.at(0).Tokens(now), math.Inf(1)
	for candidate := int32(s.keys() - s.hand); candidate > 0; candidate -= int32(stride) {
		gain := math.Ceil(capacity - s.ledgers.at(candidate).Tokens(now))
		if gain <= 0 {
			return candidate, true
		}
		if s.entries[candidate].refused {
			gain += capacity
		}
		if gain < least {
			slot, least = candidate, gain
		}
	}
	return slot, false
}

func (s *shard) grow() int32 {
	if s.keys() == len(s.chains) {
		s.chains = make([]int32, 2*len(s.chains))
		for slot := range int32(s.keys()) {
			s.link(slot + 1)
		}
	}
	s.entries = extend(s.entries, s.maxKeys+1)
	s.ledgers.extend(s.maxKeys + 1)
	return int32(s.keys())
}

func (s *shard) link(slot int32) {
	first := s.chain(s.entries[slot].hash)
	s.entries[slot].next, *first = *first, slot
}

func (s *shard) unlink(slot int32) {
	link := s.chain(s.entries[slot].hash)
	for *link != slot {
		link = &s.entries[*link].next
	}
	*link = s.entries[slot].next
}

// extend adds an element as append does, but never makes room for more than maxLength.
func extend[T any](slice []T, maxLength int) []T {
	if len(slice) == cap(slice) {
		slice = append(make([]T, 0, min(2*len(slice), maxLength)), slice...)
	}
	return slice[:len(slice)+1]
}
