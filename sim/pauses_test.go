package sim_test

import (
	"testing"
	"time"

	"github.com/flyball-go/flyball/sim"
	"github.com/flyball-go/flyball/sim/scenario"
)

func TestAPausedProcessSeesNothingAndThenItsBacklog(t *testing.T) {
	// The pause is longer than the timeout, and so holds up timers too.
	const every, length = 10 * time.Second, 2 * time.Second
	attempts, result := unlimited(t, usual(t, "duration: 25s, rate: 400, workers: 1000, slow: 5s, slow_share: 0.1, instances: 2, limiter_pauses: {length: 2s, every: 10s}"))
	var backlog, others [2]float64
	for _, a := range attempts {
		pausedAt := every * time.Duration(a.Instance+1)
		for _, at := range []time.Duration{a.Start, a.End} {
			if at > pausedAt && at < pausedAt+length {
				t.Fatalf("seen in a pause: %+v", a)
			}
		}
		if a.Start == pausedAt+length {
			backlog[a.Instance]++
		} else if a.Start > every && a.Start%every < length {
			others[a.Instance]++
		}
	}
	for i := range backlog {
		near(t, "the backlog", backlog[i], 400, 0.15)
		near(t, "calls seen in the other's pause", others[i], 400, 0.15)
	}
	near(t, "attempts that ended", float64(result.Attempts()), float64(result.Requests), 0)
}

func TestWaitingOutABacklogIsTheBestPolicy(t *testing.T) {
	t.Parallel()
	for _, discipline := range []scenario.Discipline{scenario.FIFO, scenario.TimeShared, scenario.Batching} {
		for _, backlog := range []string{
			"backend_pauses: {length: 300ms, every: 7s}",
			"limiter_pauses: {length: 500ms, every: 7s}",
			"clumps: {size: 200, every: 7s}",
		} {
			s, name := usual(t, "duration: 60s, rate: 300, spread: 0.3, "+backlog), discipline.String()+", "+backlog
			s.Discipline, s.Timeout = discipline, 3*time.Second
			_, result := unlimited(t, s)
			within(t, name+": the longest delay, in round trips", result.Delay(1), 5, 50)
			for _, r := range []*sim.Result{result, run(t, s, sim.Options{Policy: sim.Oracle})} {
				if r.Good != r.Attempts() {
					t.Errorf("%s, %s: %+v", name, r.Policy, r.Counts)
				}
			}
		}
	}
}

func TestPausesDoNotExcuseAnOverload(t *testing.T) {
	s := usual(t, "duration: 60s, rate: 2000, backend_pauses: {length: 200ms, every: 2s}")
	_, result := unlimited(t, s)
	within(t, "the good share with no limiter", result.Share(result.Good), 0, 0.01)
	oracle := run(t, s, sim.Options{Policy: sim.Oracle})
	near(t, "the oracle's score", score(oracle), 0.9*60*1000, 0.02)
}

func TestTheOracleRefusesCallsThatAPauseWouldTimeOut(t *testing.T) {
	s := usual(t, "duration: 19s, rate: 100, backend_pauses: {length: 5s, every: 10s}")
	oracle := run(t, s, sim.Options{Policy: sim.Oracle})
	near(t, "refusals", float64(oracle.Refused), 4*100, 0.15)
	within(t, "failures", float64(oracle.Failed), 0, 10)
}
