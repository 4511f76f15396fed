package store

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

const (
	// maxSenders leaves two of go-redis's ten pipeline connections to leases and probes.
	// A Cluster has several lanes for each primary, so each gets fewer.
	maxSenders, maxClusterSenders = 8, 2
	// maxBatch takes Redis a few milliseconds, which is small beside a call's timeout.
	maxBatch = 256
)

var (
	errNoAnswer  = errors.New("no answer in time")
	errAbandoned = errors.New("the call ended before it was sent")
)

// A batcher runs the jobs that callers wait for. Those that find every sender busy go
// together in the next pipeline, so a burst needs few connections and round trips.
//
// A caller's timeout runs from its arrival, or from Redis's last activity before its job was
// sent. So it measures Redis's silence, and never a queue or a handshake that is moving.
type batcher struct {
	store     *Store
	queue     chan *call // unbuffered, so a caller who leaves takes its job along
	spare     chan *call
	unstarted atomic.Int32 // senders
	activity
}

type call struct {
	job
	done  chan struct{}
	timer *time.Timer
}

func newBatcher(s *Store, senders int32) *batcher {
	b := &batcher{store: s, queue: make(chan *call), spare: make(chan *call, 2*senders), activity: activity{origin: s.client.hook.startup.origin}}
	b.unstarted.Store(senders)
	return b
}

// run outlasts ctx once the job is sent, since the script takes its tokens anyway.
func (b *batcher) run(ctx context.Context, s *script, key string, input record, reply ...*float64) error {
	c, arrived := b.newCall(), time.Since(b.origin)
	c.script, c.key, c.input = s, key, append(c.input[:0], input...)
	if err := b.enqueue(ctx, c, arrived); err != nil {
		return err
	}
	if !b.await(c, arrived) {
		return errNoAnswer // the sender still has the call
	}
	err := c.read(reply...)
	c.timer.Stop()
	select {
	case b.spare <- c:
	default:
	}
	return err
}

func (b *batcher) newCall() *call {
	select {
	case c := <-b.spare:
		return c
	default:
		return &call{job: job{origin: b.origin}, done: make(chan struct{}, 1), timer: time.NewTimer(b.store.config.Timeout)}
	}
}

// patience is what is left of a caller's timeout.
func (b *batcher) patience(c *call, arrived time.Duration) time.Duration {
	sent := c.sent.Load()
	last := max(b.last.Load(), b.store.client.hook.startup.last.Load())
	if sent != 0 { // replies on other connections do not show that this one works
		last = min(last, sent)
	}
	return max(arrived, time.Duration(last)) + b.store.config.Timeout - time.Since(b.origin)
}

// await reports whether the call was done in time.
func (b *batcher) await(c *call, arrived time.Duration) bool {
	for patience := b.patience(c, arrived); patience > 0 || len(c.done) > 0; patience = b.patience(c, arrived) {
		c.timer.Reset(patience)
		select {
		case <-c.done:
			return true
		case <-c.timer.C:
		}
	}
	return false
}

func (b *batcher) enqueue(ctx context.Context, c *call, arrived time.Duration) error {
	select {
	case b.queue <- c:
		return nil
	default:
	}
	if b.unstarted.Load() > 0 && b.unstarted.Add(-1) >= 0 {
		b.store.spawn(b.send)
	}
	for patience := b.store.config.Timeout; patience > 0; patience = b.patience(c, arrived) {
		c.timer.Reset(patience)
		select {
		case b.queue <- c:
			return nil
		case <-c.timer.C:
		case <-ctx.Done():
			return errAbandoned
		case <-b.store.closed.Done():
			return errAbandoned
		}
	}
	return errNoAnswer
}

// send is a sender's goroutine, which lasts until the store is closed.
func (b *batcher) send() {
	var batch batch
	ctx := context.WithValue(context.Background(), activityKey{}, &b.activity)
	for pipeline := b.store.client.Pipeline(); ; {
		select {
		case first := <-b.queue:
			batch.fill(first, b.queue)
			b.store.client.run(ctx, pipeline, batch.jobs...)
			for _, c := range batch.calls {
				c.done <- struct{}{}
			}
		case <-b.store.closed.Done():
			return
		}
	}
}

type batch struct {
	calls []*call
	jobs  []*job // the calls'
}

// fill replaces the batch with one call and those that are queued behind it.
func (b *batch) fill(c *call, queue <-chan *call) {
	for b.calls, b.jobs = b.calls[:0], b.jobs[:0]; ; {
		if b.calls, b.jobs = append(b.calls, c), append(b.jobs, &c.job); len(b.calls) == maxBatch {
			return
		}
		select {
		case c = <-queue:
		default:
			return
		}
	}
}
