package store

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

// activity records when a server was last heard from.
type activity struct {
	origin time.Time
	last   atomic.Int64 // since origin
	// A dial counts only once between replies, since a Redis that hangs still accepts connections.
	dialCounted atomic.Bool
}

func (a *activity) dialed() {
	if a != nil && !a.dialCounted.Swap(true) {
		a.last.Store(int64(time.Since(a.origin)))
	}
}

// ended takes the result of a round trip. An error that Redis sent is a reply too.
func (a *activity) ended(err error) {
	if _, replied := errors.AsType[redis.Error](err); a != nil && (err == nil || replied) {
		a.last.Store(int64(time.Since(a.origin)))
		a.dialCounted.Store(false)
	}
}

type activityKey struct{}

// activityHook sees the round trips that go-redis makes inside one pipeline: a new
// connection's handshake, and a Cluster's redirects.
type activityHook struct {
	// startup is the activity before the first script. Every caller waits for it, since a
	// Cluster's client loads its topology once for all.
	startup activity
	started atomic.Bool
}

// activityOf returns nil for work that no caller waits for.
func (h *activityHook) activityOf(ctx context.Context) *activity {
	if !h.started.Load() {
		return &h.startup
	}
	a, _ := ctx.Value(activityKey{}).(*activity)
	return a
}

// DialHook is of no use, since a shared pool dials through the user's client.
func (*activityHook) DialHook(next redis.DialHook) redis.DialHook { return next }

func (h *activityHook) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		a := h.activityOf(ctx)
		if cmd.Name() == "hello" { // the first command on a connection
			a.dialed()
		}
		err := next(ctx, cmd)
		a.ended(err)
		return err
	}
}

func (h *activityHook) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		if slices.ContainsFunc(cmds, isJob) {
			h.started.Store(true)
		}
		err := next(ctx, cmds)
		h.activityOf(ctx).ended(err)
		for _, cmd := range cmds {
			if j, ok := cmd.(*job); ok {
				j.sent.Store(0)
			}
		}
		return err
	}
}

func isJob(cmd redis.Cmder) bool {
	_, ok := cmd.(*job)
	return ok
}
