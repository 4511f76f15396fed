package wraptest

import (
	"testing"
	"time"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/rules"
)

// SettlesOnlyWhatWasServed fails the test unless a client's static rule is charged the true
// cost of a call that was served, and only the estimate of one that was throttled.
func SettlesOnlyWhatWasServed(t *testing.T, connect func(gate adaptive.Gate, throttle bool) Call) {
	t.Helper()
	const limit, estimate, trueCost = 1000, 10, 500
	for throttle, charge := range map[bool]float64{false: trueCost, true: estimate} {
		quota := rules.Rule{Name: "quota", Limit: rules.SlidingWindow{Limit: limit, Per: time.Hour}}
		set, err := rules.New(rules.Config{Rules: []rules.Rule{quota}}, rules.Options{})
		if err != nil {
			t.Fatal(err)
		}
		ctx := adaptive.WithCost(t.Context(), estimate)
		if err := connect(set, throttle)(ctx); (err != nil) != throttle {
			t.Fatalf("throttled: %v; the call returned %v", throttle, err)
		}
		if err := adaptive.Settle(ctx, trueCost); err != nil {
			t.Fatal(err)
		}
		next, err := set.Admit(t.Context(), new(adaptive.Request))
		if got := limit - 1 - next.Quota.Remaining; err != nil || got != charge {
			t.Errorf("throttled: %v; the call was charged %v, want %v; %v", throttle, got, charge, err)
		}
	}
}
