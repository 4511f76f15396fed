package sim_test

import (
	"testing"

	"github.com/flyball-go/flyball/sim"
)

// These test backends whose overload shows as errors.

func TestASpikeOnAFastBackendWithAShortQueueIsShed(t *testing.T) {
	t.Parallel()
	s := usual(t, "duration: 1s, rate: 60000, workers: 7, service: 800us, max_queue: 2")
	for seed := range uint64(5) {
		within(t, "regret", regret(t, s, run(t, s, sim.Options{Seed: seed}), seed), 0, 0.2)
	}
}

func TestAFewUsualErrorsDoNotWearTheCeilingDown(t *testing.T) {
	t.Parallel()
	s := usual(t, "duration: 2m, rate: 1500, max_queue: 10, errors: 0.025")
	for seed := range uint64(5) {
		within(t, "regret", regret(t, s, run(t, s, sim.Options{Seed: seed}), seed), 0, 0.15)
	}
}
