package store

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/flyball-go/flyball/breaker"
)

const (
	// Every call waits out the timeout until the breaker opens, and probes close it
	// within moments of a false alarm. So it opens early.
	failuresToOpen = 5
	openPatience   = 10 * time.Millisecond

	shortestProbeGap = 20 * time.Millisecond
	longestProbeGap  = 500 * time.Millisecond
)

// The probe uses every command that an exact limit does, since a replica, a full server
// or a user who lacks a permission still gets an answer to PING.
const probeSource = `redis.call('TIME') redis.call('GET', KEYS[1]) redis.call('SET', KEYS[1], '', 'PX', 1000) return ''`

// A lane is the way to the keys that share a server's fate. After a failure it is
// probed in the background, so that no caller ever waits to learn that Redis is
// still down, and its return is noticed without traffic.
type lane struct {
	store    *Store
	batcher  *batcher
	breaker  *breaker.Breaker
	probe    *script
	probeKey string

	mu      sync.Mutex
	probing bool
}

func newLane(s *Store, probeKey string) *lane {
	b, _ := breaker.New(breaker.Config{Failures: failuresToOpen, Patience: openPatience, MaxProbeInterval: longestProbeGap})
	senders := int32(maxSenders)
	if s.client.cluster != nil {
		senders = maxClusterSenders
	}
	return &lane{store: s, batcher: newBatcher(s, senders), breaker: b, probe: newScript(probeSource), probeKey: probeKey}
}

// allow reports whether a caller should ask Redis. If so, call report.
func (l *lane) allow() (breaker.Pass, bool) {
	if l.breaker.State() != breaker.Closed || l.store.closed.Err() != nil {
		return 0, false
	}
	return l.breaker.Allow()
}

func (l *lane) report(pass breaker.Pass, err error) {
	switch {
	case err == nil:
		l.breaker.Report(pass, breaker.Success)
	case errors.Is(err, errAbandoned):
		l.breaker.Report(pass, breaker.Inconclusive)
	default:
		l.breaker.Report(pass, breaker.Failure)
		l.suspect(err)
	}
}

func (l *lane) suspect(err error) {
	l.mu.Lock()
	first := !l.probing
	if l.probing = true; first {
		l.store.health.failingLanes.Add(1)
	}
	l.mu.Unlock()
	if first {
		l.store.spawn(func() { l.watch(err) })
	}
}

func (l *lane) runProbe() error {
	probe := job{script: l.probe, key: l.probeKey}
	l.store.client.run(context.Background(), l.store.client.Pipeline(), &probe)
	return probe.read()
}

// warmUp spares the first call the cost of connecting, and shows an outage before that call.
func (l *lane) warmUp() {
	if err := l.runProbe(); err != nil {
		l.suspect(err)
	}
}

// watch probes until Redis has answered in time and the breaker is closed.
func (l *lane) watch(err error) {
	l.store.health.fail(err)
	for l.store.closed.Err() == nil {
		if pass, ok := l.breaker.Allow(); ok {
			err = l.try()
			if l.report(pass, err); err == nil {
				if l.recovered() {
					l.store.health.end(true)
					return
				}
				continue
			}
			l.store.health.stillFails(err)
			l.store.client.reroute()
		}
		select {
		case <-time.After(max(l.breaker.RetryAfter(), shortestProbeGap)):
		case <-l.store.closed.Done():
		}
	}
}

// try lets a slow probe finish, so that the next one finds a connection ready.
func (l *lane) try() error {
	began := time.Now()
	err := l.runProbe()
	if err == nil && time.Since(began) > l.store.config.Timeout {
		return errNoAnswer
	}
	return err
}

// recovered decides under the lock, so a breaker that is not closed always has a watcher.
func (l *lane) recovered() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.probing = l.breaker.State() != breaker.Closed; !l.probing {
		l.store.health.failingLanes.Add(-1)
	}
	return !l.probing
}
