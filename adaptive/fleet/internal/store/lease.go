package store

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"sync"
	"time"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/internal/remote"
	"github.com/flyball-go/flyball/internal/outbox"
	"github.com/flyball-go/flyball/signals"
)

const (
	// A lease lasts for leaseIntervals, and one with no traffic is renewed every quietIntervals.
	leaseIntervals = 10
	quietIntervals = 3
	// defaultBurst adds 4% to any five seconds, and covers the gaps in random arrivals.
	defaultBurst = 200 * time.Millisecond
	// idLength is 60 random bits.
	idLength = 12
	// maxPressure bounds a demand, in limits, so that one absurd cost cannot swamp the sums in Redis.
	maxPressure = 1e6
)

// A lease keeps one limiter's ceiling at its share.
type lease struct {
	store   *Store
	limiter *adaptive.Limiter
	key, id string
	counts  remote.Counts
	// ceilings are set with no lock held, since that may run the limiter's callbacks.
	ceilings outbox.Outbox

	mu      sync.Mutex
	terms   remote.Terms
	gauge   gauge
	grant   grant
	due     bool // a sync must not be put off
	failing bool // the last sync failed
	ended   bool
	expiry  *time.Timer // nil before the first grant
}

// A grant is Redis's last answer. Its part is of the limit, so it follows a retune.
type grant struct {
	part     float64 // zero with no lease
	nodes    int
	pressure float64
	asked    time.Time
}

// Lease implements [remote.Store].
func (s *Store) Lease(terms remote.Terms, limiter *adaptive.Limiter) remote.Lease {
	l := s.newLease(terms, limiter)
	s.leases.add(l)
	s.syncing.Do(func() { s.spawn(s.syncLoop) })
	return l
}

func (s *Store) newLease(terms remote.Terms, limiter *adaptive.Limiter) *lease {
	l := &lease{
		store: s, limiter: limiter, terms: terms, due: true,
		key: s.stem(tagOf(sha256.Sum256([]byte(terms.Name)))) + "lease:" + terms.Name,
		id:  rand.Text()[:idLength],
	}
	l.gauge = newGauge(time.Now(), new(limiter.Stats()))
	l.gauge.offered = l.evenShare() // until it is measured
	l.change(func() {})
	return l
}

func (l *lease) evenShare() float64 { return l.terms.Rate() / float64(l.terms.Nodes) }
func (l *lease) share() float64     { return cmp.Or(l.grant.part*l.terms.Rate(), l.evenShare()) }

// ceiling splits half the burst evenly, since a small share's arrivals are the least regular.
func (l *lease) ceiling() adaptive.Share {
	rate, nodes := l.terms.Rate(), l.terms.Nodes
	if l.grant.part > 0 {
		nodes = max(nodes, l.grant.nodes)
	}
	burst := cmp.Or(l.terms.Capacity, rate*defaultBurst.Seconds())
	return adaptive.Share{Rate: signals.QPS(l.share()), Burst: burst * (l.share()/rate + 1/float64(nodes)) / 2}
}

// change runs edit under the lock and applies the result, unless the lease has ended.
func (l *lease) change(edit func()) {
	l.mu.Lock()
	if !l.ended {
		edit()
		l.post(l.ceiling())
	}
	l.mu.Unlock()
	l.ceilings.Deliver()
}

func (l *lease) post(ceiling adaptive.Share) {
	l.ceilings.Post(func() { _ = l.limiter.SetShare(ceiling) }) // the terms were checked, and grants are
}

func (l *lease) Retune(terms remote.Terms) {
	l.change(func() { l.terms, l.due = terms, l.due || terms != l.terms })
}

func (l *lease) Close() {
	l.change(func() {
		l.ended, l.failing, l.grant = true, false, grant{}
		l.stopExpiry()
	})
	l.store.leases.wake()
}

func (l *lease) Lift() {
	l.Close()
	l.post(adaptive.Share{})
	l.ceilings.Deliver()
}

func (l *lease) Stats() remote.Stats {
	l.mu.Lock()
	defer l.mu.Unlock()
	return remote.Stats{
		Name: l.terms.Name, Degraded: l.failing || l.store.closed.Err() != nil,
		Limit: signals.QPS(l.terms.Rate()), Share: signals.QPS(l.share()),
		Nodes: l.grant.nodes, ExpectedNodes: l.terms.Nodes,
		RedisCalls: l.counts.Sent.Load(), RedisErrors: l.counts.Failed.Load(), Fallbacks: l.counts.Fallbacks.Load(),
	}
}

// measure reads the limiter's demand, and decides whether the lease needs a sync.
func (l *lease) measure(now time.Time) {
	stats, interval := l.limiter.Stats(), l.store.config.SyncInterval
	l.mu.Lock()
	defer l.mu.Unlock()
	if now.Sub(l.gauge.read) < interval/2 { // too brief to tell
		return
	}
	wasQuiet := l.gauge.quiet
	calls := l.gauge.observe(now, &stats, l.share())
	if l.failing && l.grant.part == 0 {
		l.counts.Fallbacks.Add(calls)
	}
	l.due = l.due || l.failing || !wasQuiet || !l.gauge.quiet || now.Sub(l.grant.asked) > quietIntervals*interval-interval/2
}

// A request is a lease's part in a round.
type request struct {
	*lease
	rate   float64 // the limit that was sent
	parted bool
}

// request returns the input of lease.lua, or nil if there is nothing to say.
func (l *lease) request() (request, record) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.due && !l.ended {
		return request{}, nil
	}
	l.due = false
	rate, life := l.terms.Rate(), l.store.leaseLife()
	if l.ended {
		life = 0
	}
	demand := min(l.gauge.demand(l.share(), l.evenShare(), l.grant.pressure), maxPressure*rate)
	input := newRecord(rate, float64(l.terms.Nodes), demand, l.share(), float64(life.Milliseconds()))
	return request{l, rate, l.ended}, append(input, l.id...)
}

func (s *Store) leaseLife() time.Duration { return leaseIntervals * s.config.SyncInterval }

// conclude takes Redis's answer. A lease is timed from the asking, so it ends here
// no later than in Redis, whatever the two clocks say.
func (r request) conclude(asked time.Time, answer command) error {
	var share, nodes, pressure float64
	err := answer.read(&share, &nodes, &pressure)
	if usable := share > 0 && share <= r.rate; err == nil && !r.parted && !usable {
		err = errBadReply
	}
	r.counts.Count(err)
	r.change(func() {
		if r.failing = err != nil; !r.failing {
			r.grant = grant{part: share / r.rate, nodes: int(nodes), pressure: pressure, asked: asked}
			r.stopExpiry()
			r.expiry = time.AfterFunc(r.store.leaseLife()-time.Since(asked), r.expire)
		}
	})
	return err
}

// expire runs on a timer, so a grant ends on time however long a sync is stuck.
func (l *lease) expire() {
	l.change(func() {
		if time.Since(l.grant.asked) >= l.store.leaseLife() { // or else it has just been renewed
			l.grant.part, l.failing = 0, true
		}
	})
}

func (l *lease) stopExpiry() {
	if l.expiry != nil {
		l.expiry.Stop()
	}
}
