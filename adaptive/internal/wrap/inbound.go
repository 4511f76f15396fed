// Package wrap is the admission path that every wrapper shares. A wrapper adds
// only how it reads a request and writes a refusal.
package wrap

import (
	"context"
	"slices"

	"github.com/flyball-go/flyball/adaptive"
)

// Inbound admits the calls that a server receives. Call is what the wrapper
// hands to the user's functions, each of which may be nil.
type Inbound[Call any] struct {
	Admission

	Bypass         []string
	Priority       func(Call) adaptive.Priority
	PriorityHeader string
	Cost           func(Call) float64
	HideQuota      bool
}

// Bypasses reports whether calls to path skip the gate.
func (in *Inbound[Call]) Bypasses(path string) bool { return slices.Contains(in.Bypass, path) }

// Admit completes the request's demand and asks the gate. It returns the context
// in which to serve the call, or nil if ctx will do. The pass has the quota to
// show, also on a refusal.
func (in *Inbound[Call]) Admit(ctx context.Context, call Call, request *adaptive.Request) (context.Context, adaptive.Pass, error) {
	if in.Cost != nil {
		ctx = adaptive.WithCost(ctx, in.Cost(call))
	}
	request.Demand = demandOf(ctx, request)
	carried := request.Demand
	if in.Priority != nil {
		request.Demand.Priority = in.Priority(call)
	}
	if in.PriorityHeader != "" {
		readPriority(request.Header.Values(in.PriorityHeader), &request.Demand.Priority)
	}
	if _, err := request.Demand.Charge(); err != nil {
		return nil, adaptive.Pass{}, CostError{err}
	}

	pass, err := in.admit(ctx, request)
	if rejection := RejectionOf(err); rejection != nil {
		pass.Quota = rejection.Quota
	}
	if in.HideQuota {
		pass.Quota = adaptive.Quota{}
	}
	if err != nil || in.Cost == nil && carried.Cost == 0 && carried.Priority == request.Demand.Priority {
		return nil, pass, err
	}
	return request.Demand.Serving(ctx), pass, nil
}

// readPriority takes the last value, which is the nearest proxy's if it appended one.
func readPriority(values []string, priority *adaptive.Priority) {
	if len(values) > 0 {
		_ = priority.UnmarshalText([]byte(values[len(values)-1])) // an unknown name changes nothing
	}
}

// A CostError says that a request's cost is out of range.
type CostError struct{ error }
