package sim_test

import (
	"testing"
	"time"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/sim"
	"github.com/flyball-go/flyball/sim/scenario"
)

func TestRecoveryFromEveryBound(t *testing.T) {
	t.Parallel()
	for name, config := range map[string]adaptive.Config{
		"MinRate":       {MinRate: 300},
		"MaxRate":       {MaxRate: 1800},
		"MaxInFlight":   {MaxInFlight: 60},
		"LatencyTarget": {LatencyTarget: 30 * time.Millisecond},
		"all":           {MinRate: 300, MaxRate: 1800, MaxInFlight: 60, LatencyTarget: 30 * time.Millisecond},
	} {
		s := usual(t, "duration: 10s, rate: 1500, workers: 40", "duration: 20s, workers: 4", "duration: 30s, workers: 40")
		for seed := range uint64(3) {
			after := sim.Sum(run(t, s, sim.Options{Config: config, Seed: seed}).Timeline[70:])
			within(t, name+": the share served from 5 s after", float64(after.Good)/float64(after.Attempts()), 0.999, 1)
		}
	}
}

func TestScalingOutUnderOverload(t *testing.T) {
	t.Parallel()
	regretAtMost(t, usual(t, "duration: 10s, rate: 1000, workers: 40", "duration: 20s, rate: 4000", "duration: 60s, instances: 10"), 10, 0.03)
}

func TestALatencyTargetThatNeverBindsChangesNothing(t *testing.T) {
	t.Parallel()
	s, err := scenario.Builtin("lock-contention")
	if err != nil {
		t.Fatal(err)
	}
	without, with := run(t, s, sim.Options{}), run(t, s, sim.Options{Config: adaptive.Config{LatencyTarget: time.Hour}})
	if with.Counts != without.Counts {
		t.Errorf("%+v with the target, and %+v without", with.Counts, without.Counts)
	}
}
