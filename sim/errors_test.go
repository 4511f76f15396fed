package sim_test

import "testing"

// These test backends whose overload shows as errors.

func TestASpikeOnAFastBackendWithAShortQueueIsShed(t *testing.T) {
	t.Parallel()
	s := usual(t, "duration: 1s, rate: 60000, workers: 7, service: 800us, max_queue: 2")
	regretAtMost(t, s, 5, 0.2)
}

func TestAFewUsualErrorsDoNotWearTheCeilingDown(t *testing.T) {
	t.Parallel()
	s := usual(t, "duration: 2m, rate: 1500, max_queue: 10, errors: 0.025")
	regretAtMost(t, s, 5, 0.15)
}
