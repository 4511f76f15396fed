package sim

import (
	"time"

	"github.com/flyball-go/flyball/signals"
	"github.com/flyball-go/flyball/sim/scenario"
)

const (
	// quotaBurst is how much unused quota a backend lets a client save up.
	quotaBurst = 250 * time.Millisecond
	// worstContention bounds the factor by which a queue slows service.
	worstContention = 20
	// quickestRefusal is the least time in which a backend can say no.
	quickestRefusal = 500 * time.Microsecond
)

// A backend is a pool of workers behind a queue. Like most real servers, it
// goes on with work whose caller has left.
type backend struct {
	busy  int
	queue []job

	quotaUsed float64 // drains at the quota's rate
	quotaAsOf time.Duration
}

type job struct {
	work    time.Duration
	attempt *attempt
	serial  uint32
}

// refusal returns the answer that a call would get at once, if any.
func (b *backend) refusal(now time.Duration, p *scenario.Phase) (signals.Outcome, bool) {
	if p.Outage != scenario.NoOutage {
		return signals.Failed, true
	}
	if p.Quota > 0 {
		burst := max(p.Quota.Over(quotaBurst), 2)
		b.quotaUsed = max(min(b.quotaUsed, burst)-p.Quota.Over(now-b.quotaAsOf), 0)
		b.quotaAsOf = now
		if b.quotaUsed+1 > burst {
			return signals.Throttled, true
		}
	}
	return signals.Failed, p.MaxQueue > 0 && len(b.queue) >= p.MaxQueue
}

func (b *backend) accept(j job) {
	b.quotaUsed++
	b.queue = append(b.queue, j)
}

// start gives the oldest queued job to a free worker, and returns how long it will take.
func (b *backend) start(p *scenario.Phase) (j job, takes time.Duration, ok bool) {
	if b.busy >= p.Workers || len(b.queue) == 0 {
		return job{}, 0, false
	}
	j = b.queue[0]
	if len(b.queue) == 1 {
		b.queue = b.queue[:0] // keeps the memory
	} else {
		b.queue = b.queue[1:]
	}
	b.busy++
	slowdown := 1 + p.Contention*float64(len(b.queue))/float64(p.Workers)
	return j, stretch(j.work, min(slowdown, worstContention)), true
}

// wouldServeWell is the oracle, which sees inside the backend. It lets the queue
// reach half the delay that is late, or a tenth of the workers under contention.
func (b *backend) wouldServeWell(now time.Duration, p *scenario.Phase) bool {
	depth := float64(p.Workers) * lateRoundTrips / 2 * float64(p.RoundTrip()) / float64(p.MeanService())
	if p.Contention > 0 {
		depth = float64(p.Workers) / 10
	}
	_, refused := b.refusal(now, p)
	return !refused && float64(len(b.queue)) < max(depth, 1)
}
