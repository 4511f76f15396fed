package store

import (
	_ "embed" // for the script
	"maps"
	"slices"
	"sync"
	"time"
)

//go:embed lease.lua
var leaseSource string

// A leaseSet lists the leases that Redis may know of.
type leaseSet struct {
	news chan struct{} // full if a lease has come or gone

	mu     sync.Mutex
	leases map[*lease]struct{}
}

func newLeaseSet() leaseSet {
	return leaseSet{news: make(chan struct{}, 1), leases: make(map[*lease]struct{})}
}

func (r *leaseSet) add(l *lease) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.leases[l] = struct{}{}
	r.wake()
}

func (r *leaseSet) remove(l *lease) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.leases, l)
}

func (r *leaseSet) all() []*lease {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Keys(r.leases))
}

func (r *leaseSet) wake() {
	select {
	case r.news <- struct{}{}:
	default:
	}
}

// syncLoop is the one goroutine that serves all of a store's leases.
func (s *Store) syncLoop() {
	script, failing := newScript(leaseSource), false
	ticker := time.NewTicker(s.config.SyncInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			for _, l := range s.leases.all() {
				l.measure(time.Now())
			}
		case <-s.leases.news:
		case <-s.closed.Done():
		}
		if s.closed.Err() != nil { // while Redis hangs a tick is always ready, and select may prefer it
			for _, l := range s.leases.all() {
				l.Close()
			}
			_, _ = s.sync(script) // a lease that is not given back runs out
			return
		}
		synced, err := s.sync(script)
		switch {
		case err != nil:
			if s.client.reroute(); failing {
				s.health.stillFails(err)
			} else {
				s.health.fail(err)
			}
			failing = true
		case failing && (synced > 0 || len(s.leases.all()) == 0):
			s.health.end(synced > 0)
			failing = false
		}
	}
}

// sync renews the leases that are due and gives back those that ended, all in one
// round trip. It returns their number and one of the errors.
func (s *Store) sync(script *script) (synced int, failure error) {
	var requests []request
	var jobs []*job
	for _, l := range s.leases.all() {
		if r, input := l.request(); input != nil {
			requests, jobs = append(requests, r), append(jobs, &job{script: script, key: l.key, input: input})
		}
	}
	asked := time.Now()
	s.client.runAll(jobs)
	for i, r := range requests {
		if err := r.conclude(asked, jobs[i].command); err != nil {
			failure = err
		}
		if r.parted {
			s.leases.remove(r.lease)
		}
	}
	return len(requests), failure
}
