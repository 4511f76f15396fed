package sim_test

import (
	"slices"
	"testing"
	"time"

	"github.com/flyball-go/flyball/signals"
	"github.com/flyball-go/flyball/sim"
)

func ofKind(attempts []sim.Attempt, kind sim.CallKind) []sim.Attempt {
	return slices.DeleteFunc(slices.Clone(attempts), func(a sim.Attempt) bool { return a.Kind != kind })
}

func TestCacheHitsBypassTheQueueAndAreNotScored(t *testing.T) {
	attempts, result := unlimited(t, usual(t, "duration: 10s, rate: 5000, cache_hits: {share: 0.4, latency: 1ms}"))
	hits := ofKind(attempts, sim.CacheHit)
	near(t, "the share of hits", float64(len(hits))/float64(len(attempts)), 0.4, 0.02)
	near(t, "their latency under overload", meanSeconds(hits), 0.001, 1e-9)
	near(t, "unscored attempts", float64(result.Unscored), float64(len(hits)), 0)
}

func TestLoopsKeepTheirPaceAndLeaveOtherCallsAlone(t *testing.T) {
	const plain = "duration: 60s, rate: 900"
	alone, _ := unlimited(t, usual(t, plain, "rate: 0"))
	for key, c := range map[string]struct {
		kind    sim.CallKind
		outcome signals.Outcome
	}{
		"long_polls":    {sim.LongPoll, signals.Succeeded},
		"bad_inputs":    {sim.BadInput, signals.Failed},
		"endless_calls": {sim.Endless, signals.TimedOut},
	} {
		latency, think := 1500*ms, 500*ms // past the timeout, which is that of ordinary calls
		if c.kind == sim.BadInput {
			latency, think = think, latency
		}
		s := usual(t, plain+", "+key+": {callers: 30, latency: "+latency.String()+", think: "+think.String()+"}", "rate: 0, "+key+": {}")
		s.Retries = 2
		attempts, result := unlimited(t, s)
		looped := ofKind(attempts, c.kind)
		within(t, key+": calls", float64(len(looped)), 30*30, 30*31)
		near(t, key+": unscored attempts", float64(result.Unscored), float64(len(looped)), 0)
		for _, a := range looped {
			if a.End-a.Start != latency || a.Outcome != c.outcome || a.Cancelled != (c.kind == sim.Endless) {
				t.Fatalf("%s: %+v", key, a)
			}
		}
		if !slices.Equal(ofKind(attempts, sim.Ordinary), alone) {
			t.Errorf("%s changed the ordinary calls", key)
		}
	}
}

func TestLongPollsTimeOutOnAHungBackend(t *testing.T) {
	attempts, _ := unlimited(t, usual(t, "duration: 60s, outage: hang, long_polls: {callers: 3, latency: 10s, think: 1s}"))
	near(t, "their latency", meanSeconds(attempts), 11, 1e-9)
}

func TestClumpsKeepTheirScheduleAcrossPhases(t *testing.T) {
	attempts, _ := unlimited(t, usual(t, "duration: 3s, clumps: {size: 2, every: 5s}", "duration: 7s", "duration: 1s", "duration: 9s, clumps: {}"))
	var starts []time.Duration
	for _, a := range attempts {
		starts = append(starts, a.Start/time.Second)
	}
	if want := []time.Duration{5, 5, 10, 10}; !slices.Equal(starts, want) {
		t.Errorf("calls start at %d s, want %d", starts, want)
	}
}
