package adaptive

import (
	"runtime"
	"time"
)

// worthYielding is the latency from which a yield, a few hundred nanoseconds,
// costs under 1%. Refusing a shorter call would save next to nothing anyway.
const worthYielding = 100 * time.Microsecond

// A Permit is leave to make one call.
type Permit struct {
	limiter *Limiter
	ticket  Ticket
	yields  bool
}

func (l *Limiter) permit(ticket Ticket) Permit {
	if ticket == (Ticket{}) {
		return Permit{}
	}
	baseline := l.engine.limits.Baseline
	return Permit{limiter: l, ticket: ticket, yields: baseline == 0 || baseline >= worthYielding}
}

// Done reports how the call ended. It is harmless twice, on a copy, and on the
// permit that came with an error.
//
// Nil is a success and an error is a failure, but for [ErrThrottled],
// [ErrInconclusive], another limiter's [ErrRejected], cancellations and
// timeouts. The last two are judged by time: one that comes before the backend's
// usual latency shows nothing, and a later one is a lower bound on latency.
func (p Permit) Done(callErr error) {
	if p.limiter != nil {
		p.limiter.finish(p.ticket, classify(callErr))
	}
}

// Yield lets other runnable goroutines reach the limiter first. Call it before
// work that this process does itself, as package httplimit does.
//
// A server short of CPU queues requests in the Go scheduler, where no limiter
// can see them. Yielding moves that queue inside the measured latency.
func (p Permit) Yield() {
	if p.yields {
		runtime.Gosched()
	}
}
