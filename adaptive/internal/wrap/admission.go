package wrap

import (
	"context"
	"sync"

	"github.com/flyball-go/flyball/adaptive"
)

// An Admission asks a gate without allocating, although a request that is passed
// through an interface has to be on the heap.
type Admission struct {
	gate    adaptive.Gate
	limiter *adaptive.Limiter // if that is what the gate is
	spare   sync.Pool
}

// SetGate must come before any call is admitted.
func (a *Admission) SetGate(gate adaptive.Gate) {
	a.gate = gate
	a.limiter, _ = gate.(*adaptive.Limiter)
	a.spare.New = func() any { return new(adaptive.Request) }
}

// ReadsRequest reports whether the gate may look at more of a request than its
// demand. If not, a wrapper can leave out what is costly to find.
func (a *Admission) ReadsRequest() bool { return a.gate != nil && a.limiter == nil }

// Ask takes the priority and the cost from ctx, and the rest from the request.
func (a *Admission) Ask(ctx context.Context, request *adaptive.Request) (adaptive.Pass, error) {
	request.Demand = demandOf(ctx, request)
	return a.admit(ctx, request)
}

func (a *Admission) admit(ctx context.Context, request *adaptive.Request) (adaptive.Pass, error) {
	if a.limiter != nil {
		return a.limiter.Admit(ctx, request)
	}
	lent := a.spare.Get().(*adaptive.Request)
	*lent = *request
	pass, err := a.gate.Admit(ctx, lent)
	request.Demand, *lent = lent.Demand, adaptive.Request{}
	a.spare.Put(lent)
	return pass, err
}

// demandOf joins what the context carries to what the wrapper has read.
func demandOf(ctx context.Context, request *adaptive.Request) adaptive.Demand {
	demand := adaptive.DemandOf(ctx)
	demand.Stream, demand.Wait = request.Demand.Stream, request.Demand.Wait
	return demand
}
