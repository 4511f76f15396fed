package sim_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/flyball-go/flyball/signals"
	"github.com/flyball-go/flyball/sim"
	"github.com/flyball-go/flyball/sim/scenario"
	"github.com/flyball-go/flyball/sim/trace"
)

const ms = time.Millisecond

// unlimited plays a scenario with no limiter, and returns its attempts in the order they ended.
func unlimited(t *testing.T, s *scenario.Scenario) (attempts []sim.Attempt, result *sim.Result) {
	t.Helper()
	result = run(t, s, sim.Options{Policy: sim.NoLimiter, Observe: func(a sim.Attempt) { attempts = append(attempts, a) }})
	return attempts, result
}

func meanSeconds(attempts []sim.Attempt) float64 {
	var sum time.Duration
	for _, a := range attempts {
		sum += a.End - a.Start
	}
	return sum.Seconds() / float64(len(attempts))
}

func score(r *sim.Result) float64 { return float64(r.Good - r.Late - r.Failed) }

func TestCallsEndExactlyWhenTheyShould(t *testing.T) {
	// Each call needs 100 ms of one worker, and its caller waits for 250 ms.
	const pause = "backend_pauses: {length: 30ms, every: 50ms}"
	for name, c := range map[string]struct {
		discipline scenario.Discipline
		drops      bool
		first      string // the first 60 ms
		later      string
		starts     []time.Duration // in milliseconds
		ends       []time.Duration
	}{
		"fifo":                      {scenario.FIFO, false, "", "", []time.Duration{0, 50}, []time.Duration{100, 200}},
		"time-shared":               {scenario.TimeShared, false, "", "", []time.Duration{0, 50}, []time.Duration{150, 200}},
		"time-shared, more workers": {scenario.TimeShared, false, "", "workers: 2", []time.Duration{0, 0}, []time.Duration{130, 130}},
		"time-shared, no workers":   {scenario.TimeShared, false, "workers: 0", "workers: 1", []time.Duration{0, 200}, []time.Duration{160, 300}},
		"time-shared, contention":   {scenario.TimeShared, false, "contention: 0.1", "", []time.Duration{0, 0}, []time.Duration{220, 220}},
		"batching":                  {scenario.Batching, false, "workers: 4", "", []time.Duration{0, 0, 0}, []time.Duration{150, 150, 150}},
		"fifo keeps":                {scenario.FIFO, false, "", "", []time.Duration{0, 0, 0, 0, 260}, []time.Duration{100, 200, 250, 250, 500}},
		"fifo drops":                {scenario.FIFO, true, "", "", []time.Duration{0, 0, 0, 0, 260}, []time.Duration{100, 200, 250, 250, 400}},
		"fifo drops, and has room":  {scenario.FIFO, true, "max_queue: 3", "", []time.Duration{0, 0, 0, 0, 201, 260, 260}, []time.Duration{100, 200, 250, 250, 400, 500, 510}},
		"time-shared keeps":         {scenario.TimeShared, false, "", "", []time.Duration{0, 0, 0, 260}, []time.Duration{250, 250, 250, 400}},
		"time-shared drops":         {scenario.TimeShared, true, "", "", []time.Duration{0, 0, 0, 260}, []time.Duration{250, 250, 250, 360}},
		"fifo pauses":               {scenario.FIFO, false, "workers: 2, " + pause, "backend_pauses: {}", []time.Duration{0, 55}, []time.Duration{130, 180}},
		"time-shared pauses":        {scenario.TimeShared, false, pause, "backend_pauses: {}", []time.Duration{0, 55}, []time.Duration{180, 230}},
	} {
		s := usual(t, "duration: 1ns, workers: 1, service: 100ms, spread: 0", "duration: 60ms, "+c.first, "duration: 1s, "+c.later)
		s.Phases = s.Phases[1:]
		s.Timeout, s.Discipline, s.DropsAbandoned, s.Trace = 250*ms, c.discipline, c.drops, new(trace.Trace)
		for _, at := range c.starts {
			s.Trace.Requests = append(s.Trace.Requests, trace.Request{At: at * ms, Size: 1})
		}
		attempts, _ := unlimited(t, s)
		var ends []time.Duration
		for _, a := range attempts {
			ends = append(ends, a.End.Round(time.Microsecond)/ms)
		}
		if !slices.Equal(ends, c.ends) {
			t.Errorf("%s: calls end at %d ms, want %d", name, ends, c.ends)
		}
	}
}

func TestSharedBackendsAgreeWithTheoryWhateverTheShape(t *testing.T) {
	t.Parallel()
	const workers, load, service = 4, 0.6, 0.020
	timeShared, _ := markovQueue(load*workers, workers, 10_000)
	// Batching has a negative binomial number of calls, whose mean is workers × load / (1 − load).
	for discipline, want := range map[scenario.Discipline]float64{scenario.TimeShared: timeShared, scenario.Batching: 1 / (1 - load)} {
		for _, shape := range []string{"spread: 0", "shape: exponential", "spread: 0.9"} {
			s := usual(t, fmt.Sprintf("duration: 30m, rate: %v, workers: %d, %s", load*workers/service, workers, shape))
			s.Discipline, s.Timeout = discipline, time.Minute
			attempts, _ := unlimited(t, s)
			near(t, fmt.Sprintf("%v, %s: the mean latency", discipline, shape), meanSeconds(attempts), want*service, 0.02)
		}
	}
}

func TestAFixedWindowServesItsFirstCalls(t *testing.T) {
	attempts, _ := unlimited(t, usual(t, "duration: 10s, rate: 400, quota: 100, quota_window: 2s"))
	slices.SortFunc(attempts, func(a, b sim.Attempt) int { return int(a.Start - b.Start) })
	var seen [5]int
	for _, a := range attempts {
		window := a.Start / (2 * time.Second)
		seen[window]++
		if throttled := a.Outcome == signals.Throttled; throttled != (seen[window] > 200) {
			t.Fatalf("call %d of window %d: %+v", seen[window], window, a)
		}
	}
	within(t, "calls in the last window", float64(seen[4]), 700, 900)
}

// fixedLimit is a gate with a constant concurrency limit.
type fixedLimit struct{ free int }

func (g *fixedLimit) Admit(time.Duration) (int, bool) {
	if g.free == 0 {
		return 0, false
	}
	g.free--
	return 0, true
}

func (g *fixedLimit) Finish(int, sim.Attempt) { g.free++ }

func TestNoFixedLimitBeatsTheOracleOnASharedBackend(t *testing.T) {
	t.Parallel()
	for _, discipline := range []scenario.Discipline{scenario.TimeShared, scenario.Batching} {
		for _, phase := range []string{"rate: 220", "rate: 380, spread: 0", "rate: 800", "rate: 800, spread: 1.2", "rate: 800, contention: 0.5"} {
			s := usual(t, "duration: 60s, workers: 8, "+phase)
			s.Discipline = discipline
			best := 0.0
			for _, limit := range []int{4, 6, 8, 10, 12, 16, 20, 24, 32, 1000} {
				gate := func(*scenario.Scenario, time.Duration, uint64) (sim.Gate, error) { return &fixedLimit{limit}, nil }
				best = max(best, score(run(t, s, sim.Options{NewGate: gate})))
			}
			oracle := score(run(t, s, sim.Options{Policy: sim.Oracle}))
			within(t, fmt.Sprintf("%v, %s: the oracle's score over the best", discipline, phase), oracle/best, 0.98, 1.05)
		}
	}
}
