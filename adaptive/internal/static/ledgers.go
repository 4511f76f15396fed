package static

import (
	"time"

	"github.com/flyball-go/flyball/bucket"
)

// ledgers is an array of one of package bucket's algorithms, by slot.
type ledgers interface {
	at(slot int32) bucket.Algorithm
	reset(slot int32)
	extend(maxSlots int)
	// setFresh takes slot zero from another array of the same algorithm.
	setFresh(from ledgers)
}

// newLedgers returns an array with one full ledger. The terms have been checked.
func newLedgers(now time.Duration, t terms) ledgers {
	switch t.algorithm {
	case FixedWindow:
		return arrayOf(bucket.NewFixedLedger(now, t.limit, t.per))
	case SlidingWindow:
		return arrayOf(bucket.NewSlidingLedger(now, t.limit, t.per))
	case TokenBucket, LeakyBucket:
	}
	return arrayOf(bucket.NewLedger(now, t.rate(), t.capacity))
}

type ledgerPointer[L any] interface {
	*L
	bucket.Algorithm
}

type ledgerArray[L any, P ledgerPointer[L]] struct{ slots []L }

func arrayOf[L any, P ledgerPointer[L]](fresh L, _ error) ledgers {
	return &ledgerArray[L, P]{[]L{fresh}}
}

func (l *ledgerArray[L, P]) at(slot int32) bucket.Algorithm { return P(&l.slots[slot]) }
func (l *ledgerArray[L, P]) reset(slot int32)               { l.slots[slot] = l.slots[0] }
func (l *ledgerArray[L, P]) extend(maxSlots int)            { l.slots = extend(l.slots, maxSlots) }
func (l *ledgerArray[L, P]) setFresh(from ledgers)          { l.slots[0] = from.(*ledgerArray[L, P]).slots[0] }
