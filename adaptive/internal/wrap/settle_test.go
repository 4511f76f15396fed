package wrap_test

import (
	"context"
	"maps"
	"testing"

	"github.com/flyball-go/flyball/adaptive"
)

type gateFunc func(context.Context, *adaptive.Request) (adaptive.Pass, error)

func (g gateFunc) Admit(ctx context.Context, request *adaptive.Request) (adaptive.Pass, error) {
	return g(ctx, request)
}

func TestGatesThatAreFuncsAreEachSettledOnce(t *testing.T) {
	settled := map[string]float64{}
	newGate := func(name string) (gate gateFunc) {
		gate = func(_ context.Context, request *adaptive.Request) (adaptive.Pass, error) {
			request.Demand.OnSettle(gate, func(cost float64) { settled[name] += cost })
			return adaptive.Pass{}, nil
		}
		return gate
	}
	ctx, retried, other := adaptive.WithCost(t.Context(), 10), newGate("retried"), newGate("other")
	for _, gate := range []adaptive.Gate{retried, other, retried} {
		_, _ = gate.Admit(ctx, &adaptive.Request{Demand: adaptive.DemandOf(ctx)})
	}
	if err := adaptive.Settle(ctx, 30); err != nil || !maps.Equal(settled, map[string]float64{"retried": 30, "other": 30}) {
		t.Errorf("settled %v: %v", settled, err)
	}
}
