package sim_test

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/breaker"
	"github.com/flyball-go/flyball/controller"
	"github.com/flyball-go/flyball/sim"
	"github.com/flyball-go/flyball/sim/scenario"
)

// These test the control law through scenarios. Package adaptive tests the
// faults that need a hand-made backend.

func regret(t *testing.T, s *scenario.Scenario, result *sim.Result, seed uint64) float64 {
	t.Helper()
	return result.Regret(run(t, s, sim.Options{Policy: sim.Oracle, Seed: seed}))
}

// regretAtMost checks each of the first so many seeds.
func regretAtMost(t *testing.T, s *scenario.Scenario, seeds uint64, most float64) {
	t.Helper()
	for seed := range seeds {
		within(t, "regret", regret(t, s, run(t, s, sim.Options{Seed: seed}), seed), 0, most)
	}
}

func perSecond(result *sim.Result, count, steps int) float64 {
	return float64(count) / (result.Length.Seconds() * float64(steps) / sim.Steps)
}

func last(result *sim.Result) adaptive.Stats { return result.Timeline[sim.Steps-1].Limiters[0] }

func TestAdmissionDoesNotDriftInALongOverload(t *testing.T) {
	t.Parallel()
	result := run(t, usual(t, "duration: 30s, rate: 900", "duration: 30m, workers: 5"), sim.Options{})
	end := sim.Sum(result.Timeline[sim.Steps-4:])
	near(t, "admission at the end", perSecond(result, end.Attempts()-end.Refused, 4), 250, 0.04)
	near(t, "good answers at the end", perSecond(result, end.Good, 4), 250, 0.04)
}

func TestSteadyTimeoutsOpenTheBreaker(t *testing.T) {
	t.Parallel()
	for name, s := range map[string]*scenario.Scenario{
		"hung":            usual(t, "duration: 2s, rate: 500", "duration: 5m, outage: hang"),
		"hung from start": usual(t, "duration: 5m, rate: 500, outage: hang"),
		"too slow":        usual(t, "duration: 2s, rate: 500", "duration: 5m, service: 1m, workers: 1000"),
	} {
		result := run(t, s, sim.Options{})
		for _, step := range result.Timeline[2:] {
			if state := step.Limiters[0].Breaker; state != breaker.Open {
				t.Fatalf("%s: the breaker is %v at %v", name, state, step.End)
			}
		}
		within(t, name+": the share of calls sent", float64(result.Failed)/float64(result.Requests), 0, 0.01)
	}
}

func TestOneFastReplyIsNotTheBaseline(t *testing.T) {
	t.Parallel()
	for _, spread := range []float64{0, 0.5} {
		s := usual(t, fmt.Sprintf("duration: 2m, rate: 800, slow: 1ms, slow_share: 0.001, spread: %v", spread))
		if result := run(t, s, sim.Options{}); result.Refused > 0 {
			t.Errorf("at a spread of %v: %+v", spread, result.Counts)
		}
	}
}

func TestFiftyLimitersStartOnHealthyBackendsAndRefuseNothing(t *testing.T) {
	t.Parallel()
	for seed := range uint64(50) {
		if result := run(t, usual(t, "duration: 20s, rate: 700"), sim.Options{Seed: seed}); result.Refused > 0 {
			t.Errorf("limiter %d: %+v", seed, result.Counts)
		}
	}
	if result := run(t, usual(t, "duration: 2m, rate: 700, instances: 50"), sim.Options{}); result.Refused > 0 {
		t.Errorf("on one backend: %+v", result.Counts)
	}
}

func TestTheBaselineOfASlowBackendIsAlwaysFound(t *testing.T) {
	t.Parallel()
	s := usual(t, "duration: 10m, rate: 2.5, workers: 40, service: 6s, spread: 0.8")
	s.Timeout = 2 * time.Minute
	for seed := range uint64(100) {
		if stats := last(run(t, s, sim.Options{Seed: seed})); stats.Control == controller.Starting {
			t.Errorf("seed %d: %+v", seed, stats)
		}
	}
}

func TestCallsLostInABriefHangDoNotKeepTheirSlots(t *testing.T) {
	t.Parallel()
	s := usual(t, "duration: 2s, rate: 2000", "duration: 150ms, outage: hang", "duration: 1850ms, outage: none")
	s.Timeout = time.Minute
	result := run(t, s, sim.Options{})
	near(t, "good answers in the last second", perSecond(result, sim.Sum(result.Timeline[90:]).Good, 30), 1000, 0.1)
}

func TestStragglersOfTheLastBatchDoNotAlarmTheNext(t *testing.T) {
	t.Parallel()
	s := usual(t, "duration: 5m, rate: 300, batch: 100, workers: 1000, network: 20ms, slow: 400ms, slow_share: 0.05")
	s.Timeout = 10 * time.Second
	result := run(t, s, sim.Options{})
	within(t, "the share refused", float64(result.Refused)/float64(result.Requests), 0, 0.005)
}

func TestLimitsHoldWhileNothingFinishes(t *testing.T) {
	t.Parallel()
	result := run(t, usual(t, "duration: 2940ms, rate: 2000, spread: 0", "duration: 60ms, workers: 0"), sim.Options{})
	before, after := result.Timeline[sim.Steps-4].Limiters[0], last(result)
	if after.Total.Succeeded != result.Timeline[sim.Steps-2].Limiters[0].Total.Succeeded {
		t.Fatal("calls finished during the pause")
	}
	near(t, "the rate", float64(after.Rate), float64(before.Rate), 0.1)
	near(t, "the cap", float64(after.InFlightCap), float64(before.InFlightCap), 0.1)
	if math.IsNaN(after.Capacity + after.Tokens + after.ErrorRate + float64(after.Succeeded)) {
		t.Errorf("%+v", after)
	}
}

func TestLimitsDoNotWindUpWhileUnused(t *testing.T) {
	t.Parallel()
	s := usual(t, "duration: 1h, rate: 200", "duration: 10s, rate: 10000")
	var slowest time.Duration
	result := run(t, s, sim.Options{Observe: func(a sim.Attempt) { slowest = max(slowest, a.End-a.Start) }})
	within(t, "the cap after an hour", float64(result.Timeline[sim.Steps-2].Limiters[0].InFlightCap), 4, 40)
	within(t, "the slowest answer, in seconds", slowest.Seconds(), 0, 0.3)
	within(t, "bad answers", float64(result.Late+result.Failed), 0, 200)
}

func TestRecoveryFromALongBadSpellIsComplete(t *testing.T) {
	t.Parallel()
	for _, bad := range []string{"workers: 1", "outage: fail", "outage: hang", "service: 400ms", "errors: 0.9", "quota: 5", "workers: 1, max_queue: 1"} {
		s := usual(t, "duration: 10s, rate: 800", "duration: 50s, "+bad,
			"duration: 60s, workers: 20, service: 20ms, outage: none, errors: 0, quota: 0, max_queue: 0")
		result := run(t, s, sim.Options{})
		if after := sim.Sum(result.Timeline[70:]); after.Good != after.Attempts() {
			t.Errorf("from 10 s after %q: %+v", bad, after)
		}
		near(t, "the baseline after "+bad, last(result).Baseline.Seconds(), 0.020, 0.15)
	}
}

func TestSteadyOverload(t *testing.T) {
	t.Parallel()
	for _, backend := range []struct {
		workers int
		service time.Duration
	}{{10, 500 * time.Microsecond}, {20, 20 * time.Millisecond}, {200, 3 * time.Second}} {
		capacity := float64(backend.workers) / backend.service.Seconds()
		s := usual(t, fmt.Sprintf("duration: %v, rate: %v, workers: %d, service: %v", 100*backend.service, capacity/2, backend.workers, backend.service),
			fmt.Sprintf("duration: %v, rate: %v", 3000*backend.service, 2*capacity))
		s.Timeout = 50 * backend.service
		result := run(t, s, sim.Options{})
		var meanRate float64
		for _, step := range result.Timeline[sim.Steps/2:] {
			meanRate += float64(step.Limiters[0].Rate) / (sim.Steps / 2)
		}
		refused, name := last(result).Total.Refused, fmt.Sprint(backend)
		near(t, name+": the bucket's rate", meanRate, capacity, 0.2)
		within(t, name+": the bucket's share of refusals", float64(refused[adaptive.RateExceeded])/float64(refused.Sum()), 0.7, 1)
		within(t, name+": the p99 delay", result.Delay(0.99), 0, 1.5)
		within(t, name+": regret", regret(t, s, result, 0), 0, 0.02)
	}
}

func TestALatencyTargetIsMetUnderOverload(t *testing.T) {
	t.Parallel()
	s := usual(t, "duration: 5s, rate: 500", "duration: 60s, rate: 1100")
	meanLatency := func(config adaptive.Config) float64 {
		var sum, count float64
		result := run(t, s, sim.Options{Config: config, Observe: func(a sim.Attempt) {
			if a.Admitted {
				sum, count = sum+(a.End-a.Start).Seconds(), count+1
			}
		}})
		within(t, "regret", regret(t, s, result, 0), 0, 0.08)
		return sum / count
	}
	within(t, "the mean latency with no target", meanLatency(adaptive.Config{}), 0.027, 0.06)
	within(t, "the mean latency with a target of 26ms", meanLatency(adaptive.Config{LatencyTarget: 26 * time.Millisecond}), 0.02, 0.026)
}

func TestTenLimitersShareFairly(t *testing.T) {
	t.Parallel()
	for name, s := range map[string]*scenario.Scenario{
		"together": usual(t, "duration: 10s, rate: 500, instances: 10", "duration: 4m, rate: 2000"),
		"one late": usual(t, "duration: 10s, rate: 500, instances: 9", "duration: 1m, rate: 2000", "duration: 3m, instances: 10"),
	} {
		result := run(t, s, sim.Options{})
		within(t, name+": Jain's index", result.Fairness(), 0.95, 1)
		within(t, name+": regret", regret(t, s, result, 0), 0, 0.02)
	}
}

func TestLimitersWithLargeSharesDoNotTakeEachOthersQueueForTheBaseline(t *testing.T) {
	t.Parallel()
	s := usual(t, "duration: 10s, rate: 500, instances: 10, workers: 100, service: 100ms", "duration: 2m, rate: 2000")
	s.Timeout = 2 * time.Second
	regretAtMost(t, s, 4, 0.02)
}

func TestACrowdWithRollingRestartsDoesNotDrift(t *testing.T) {
	t.Parallel()
	for _, instances := range []int{30, 100} {
		s := usual(t, fmt.Sprintf("duration: 1m, rate: 100, service: 100ms, instances: %d", instances), "duration: 30m, rate: 400")
		s.Timeout, s.RestartEvery = 3*time.Second, 10*time.Minute
		result := run(t, s, sim.Options{})
		within(t, fmt.Sprint("regret with ", instances), regret(t, s, result, 0), 0, 0.05)
		early, late := meanBaseline(result.Timeline[40:80]), meanBaseline(result.Timeline[80:])
		within(t, fmt.Sprint("growth of the baseline with ", instances), late/early, 0.8, 1.1)
	}
}

func meanBaseline(steps []sim.Step) float64 {
	var sum, count float64
	for _, step := range steps {
		for _, stats := range step.Limiters {
			sum, count = sum+stats.Baseline.Seconds(), count+1
		}
	}
	return sum / count
}

func TestAFleetThatStartsUnderOverloadFindsTheBaseline(t *testing.T) {
	t.Parallel()
	s := usual(t, "duration: 90s, rate: 2000, instances: 10")
	regretAtMost(t, s, 3, 0.04)
}

func TestEveryBuiltInScenario(t *testing.T) {
	t.Parallel()
	for _, name := range scenario.Names() {
		s, err := scenario.Builtin(name)
		if err != nil {
			t.Fatal(err)
		}
		c, err := sim.Compare(s, 1, adaptive.Config{})
		if err != nil {
			t.Fatal(err)
		}
		most := 0.05
		if c.NoLimiter.Regret(c.Oracle) < 0.001 {
			most = 0.005
		}
		within(t, name+": regret", c.Flyball.Regret(c.Oracle), 0, most)
	}
}

// The scenarios are stored, so that a change to the generator does not move what the bounds mean.
// All have a FIFO backend and ordinary calls alone. docs/control.md has the figures of a large, wider draw.
func TestRandomScenarios(t *testing.T) {
	t.Parallel()
	stored, err := os.ReadFile("testdata/drawn.yaml")
	if err != nil {
		t.Fatal(err)
	}
	const firstSeed = 50_000
	var survey sim.Survey
	for i, file := range strings.Split(string(stored), "---\n") {
		s, err := scenario.Read(strings.NewReader(file))
		if err != nil {
			t.Fatal(err)
		}
		c, err := sim.Compare(s, firstSeed+uint64(i), adaptive.Config{})
		if err != nil {
			t.Fatal(err)
		}
		survey = append(survey, sim.Score{Flyball: c.Flyball.Regret(c.Oracle), NoLimiter: c.NoLimiter.Regret(c.Oracle)})
	}
	all := survey.Summary()
	within(t, "mean regret", all.Mean, 0, 0.045)
	within(t, "median regret", all.Median, 0, 0.02)
	within(t, "mean regret with no limiter", all.NoLimiterMean, 0.5, 3)
	within(t, "healthy scenarios", float64(len(survey.Healthy())), 8, 30)
	within(t, "their mean regret", survey.Healthy().Summary().Mean, 0, 0.006)
}
