package rules_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/rules"
)

func panics(do func()) (panicked bool) {
	defer func() { panicked = recover() != nil }()
	do()
	return false
}

func TestALaterRulesOnChangePanicsAndNoPermitLeaks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		set, err := rules.New(rules.Config{Rules: []rules.Rule{
			{Name: "earlier", Paths: []string{"/both"}, Limit: rules.Adaptive{}},
			{Name: "later", Limit: rules.Adaptive{OnChange: func(adaptive.Change) { panic("bug") }}},
		}}, rules.Options{})
		if err != nil {
			t.Fatal(err)
		}
		// The later rule's backend hangs, so its state changes as calls arrive.
		duringAdmit := 0
		for range 10_000 {
			time.Sleep(10 * time.Millisecond)
			var pass adaptive.Pass
			if panics(func() { pass, _ = set.Admit(t.Context(), new(get("/both"))) }) {
				duringAdmit++
			}
			panics(pass.Cancel)
			panics(func() { _, _ = set.Admit(t.Context(), new(get("/hangs"))) })
		}
		if stats := set.Stats().Rules[0].Adaptive; duringAdmit == 0 || stats.InFlight+stats.Overdue > 0 {
			t.Errorf("after %d panics, %d permits are in flight and %d overdue", duringAdmit, stats.InFlight, stats.Overdue)
		}
	})
}

func TestALaterRulesKeyPanicsAndNothingStaysTaken(t *testing.T) {
	broken := func(context.Context, *adaptive.Request) string { panic("bug") }
	set := newSetWith(t, rules.Options{Keys: map[string]func(context.Context, *adaptive.Request) string{"broken": broken}},
		"name: earlier, key: client, adaptive: {}",
		"name: later, path: /later, key: 'func:broken', adaptive: {}",
		"name: quota, sliding_window: {limit: 3, per: 1h}")
	if !panics(func() { _, _ = call(set, get("/later")) }) {
		t.Fatal("the panic did not reach the caller")
	}
	if got := set.Stats().Rules[0].Adaptive.InFlight; got != 0 {
		t.Errorf("%d permits are in flight", got)
	}
	wantAdmitted(t, set, get("/"), 5, 3)
}

func TestAnEarlierRulesOnChangePanicsAndThePassStillEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		set, err := rules.New(rules.Config{Rules: []rules.Rule{
			{Name: "first", Limit: rules.Adaptive{OnChange: func(adaptive.Change) { panic("bug") }}},
			{Name: "second", Limit: rules.Adaptive{}},
			{Name: "third", Limit: rules.Adaptive{}},
		}}, rules.Options{})
		if err != nil {
			t.Fatal(err)
		}
		duringDone := 0
		for range 100 {
			var pass adaptive.Pass
			panics(func() { pass, _ = set.Admit(t.Context(), new(get("/"))) })
			time.Sleep(100 * time.Millisecond)
			if panics(func() { pass.Done(errors.New("broken")) }) {
				duringDone++
			}
		}
		for _, rule := range set.Stats().Rules {
			if stats := rule.Adaptive; duringDone == 0 || stats.InFlight+stats.Overdue > 0 {
				t.Errorf("after %d panics, %s has %d permits in flight and %d overdue", duringDone, rule.Name, stats.InFlight, stats.Overdue)
			}
		}
	})
}

func TestHowAPassEndsDecidesWhatAStaticRuleKeeps(t *testing.T) {
	const limit, estimate, trueCost = 1000, 10, 500
	type ending func(pass *adaptive.Pass, settle func())
	for name, c := range map[string]struct {
		end  ending
		want float64
	}{
		"served":              {func(p *adaptive.Pass, _ func()) { p.Done(nil) }, trueCost},
		"throttled":           {func(p *adaptive.Pass, _ func()) { p.Done(adaptive.ErrThrottled) }, estimate},
		"throttled at first":  {func(p *adaptive.Pass, _ func()) { p.Streaming(adaptive.ErrThrottled); p.Done(nil) }, estimate},
		"throttled too late":  {func(p *adaptive.Pass, _ func()) { p.Done(nil); p.Done(adaptive.ErrThrottled) }, trueCost},
		"cancelled":           {func(p *adaptive.Pass, _ func()) { p.Cancel() }, 0},
		"cancelled by a copy": {func(p *adaptive.Pass, _ func()) { new(*p).Cancel(); p.Cancel() }, 0},
		"cancelled too late":  {func(p *adaptive.Pass, _ func()) { p.Done(nil); p.Cancel() }, trueCost},
		"settled, cancelled":  {func(p *adaptive.Pass, settle func()) { settle(); p.Cancel() }, trueCost},
	} {
		set, ctx := newSet(t, "name: quota, sliding_window: {limit: 1000, per: 1h}"), adaptive.WithCost(t.Context(), estimate)
		settle := func() { _ = adaptive.Settle(ctx, trueCost) }
		const others = 100 // so that a second refund would show
		admitted(set, get("/"), others)
		pass, err := set.Admit(ctx, &adaptive.Request{Demand: adaptive.DemandOf(ctx)})
		if err != nil {
			t.Fatal(err)
		}
		c.end(&pass, settle)
		settle()
		if next, _ := call(set, get("/")); limit-others-1-next.Remaining != c.want {
			t.Errorf("%s: the rule kept %v tokens, want %v", name, limit-others-1-next.Remaining, c.want)
		}
	}
}

func TestCancelRefundsItsOwnCallAndNoLaterOne(t *testing.T) {
	set := newSet(t, "name: quota, sliding_window: {limit: 3, per: 1h}")
	for range 3 {
		earlier, _ := set.Admit(t.Context(), new(get("/")))
		earlier.Cancel()
		if _, err := set.Admit(t.Context(), new(get("/"))); err != nil {
			t.Fatal(err)
		}
		earlier.Cancel()
	}
	wantAdmitted(t, set, get("/"), 1, 0)
}
