package sim

import (
	"math/rand/v2"
	"time"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/signals"
)

// A CallKind is what a call asks of the backend. A limiter is not told it.
// Only ordinary calls use a worker or the quota, and only they are scored.
type CallKind uint8

const (
	// Ordinary calls need a worker.
	Ordinary CallKind = iota
	// CacheHit calls are answered quickly.
	CacheHit
	// LongPoll calls are answered after a long time.
	LongPoll
	// BadInput calls always fail.
	BadInput
	// Endless calls are never answered, and their callers cancel them.
	Endless
)

// An Attempt is one try at a request. Times are offsets from the run's start, as
// the limiter's process sees them: a call that comes while it is paused starts later.
type Attempt struct {
	Start, End time.Duration
	Instance   int
	Priority   adaptive.Priority
	Kind       CallKind
	Waited     time.Duration // in the limiter
	Admitted   bool
	Cancelled  bool            // by a caller who lost interest before the timeout
	Outcome    signals.Outcome // if admitted
	Reason     adaptive.Reason // if not
}

// An attempt is a request's current try. It is reused, and serial tells its uses apart.
type attempt struct {
	Attempt
	serial uint32

	random rand.PCG // the request's own, so that every policy meets the same work
	caller int
	size   float64
	try    int

	instance     *instance
	ticket       ticket
	note         int // a gate's
	roundTrip    time.Duration
	unloaded     time.Duration // its own latency with no queue
	work         time.Duration
	graceAtStart time.Duration // the grace clock's reading
	doomed       bool          // fails whatever the load
	impatient    bool
	droppable    bool // the backend has it, and could still drop it
}

func (a *attempt) due(kind eventKind) reference { return reference{a, a.serial, kind} }

// looped reports whether it comes from a [scenario.Loop].
func (a *attempt) looped() bool { return a.Kind >= LongPoll }
