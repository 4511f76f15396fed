package tuning

import (
	"time"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/sim"
	"github.com/flyball-go/flyball/sim/scenario"
)

// GuardMargin is how much regret tuned gains may add on a healthy backend.
const GuardMargin = 0.01

// A Guard is the regret, on held-out seeds, of a scenario that needs no limiter.
type Guard struct {
	Name            string
	Defaults, Found float64
}

// Passed reports whether the gains found stay within [GuardMargin] of the defaults.
func (g Guard) Passed() bool { return g.Found <= g.Defaults+GuardMargin }

// A healthy scenario is a guard's.
type healthy struct {
	*scenario.Scenario
	own bool // the user's backend, for which alone a latency target has a meaning
}

func (h healthy) config(c Candidate) adaptive.Config {
	if !h.own {
		c.LatencyTarget = 0
	}
	return c.In(adaptive.Config{})
}

// healthyScenarios have at most about so many requests each.
func (t *tuner) healthyScenarios(requests float64) ([]healthy, error) {
	var scenarios []healthy
	for _, name := range []string{"steady", "batches", "launch", "failover", "reports", "bad-release"} {
		s, err := scenario.Builtin(name)
		if err != nil {
			return nil, err
		}
		scenarios = append(scenarios, healthy{Scenario: shorten(s, requests).Scenario})
	}
	if t.targeted != nil {
		scenarios = append(scenarios, healthy{shorten(atHalfLoad(t.targeted), requests).Scenario, true})
	}
	return scenarios, nil
}

func atHalfLoad(s *scenario.Scenario) *scenario.Scenario {
	const requests = 40_000 // about as many as the other guards have
	p := s.Phases[0]
	p.Outage, p.Workers, p.Callers, p.RampTo, p.Batch = scenario.NoOutage, max(p.Workers, 1), 0, 0, 1
	p.Rate = min(p.Capacity()/2, 1e8)
	p.Duration = time.Duration(min(requests*float64(p.Rate.Interval()), float64(scenario.MaxLength)))
	return &scenario.Scenario{
		Name: s.Name + " at half its capacity", Timeout: s.Timeout, Discipline: s.Discipline, DropsAbandoned: s.DropsAbandoned,
		Phases: []scenario.Phase{p},
	}
}

func (t *tuner) guard(found Candidate, seeds int) ([]Guard, error) {
	scenarios, err := t.healthyScenarios(float64(t.Requests))
	if err != nil {
		return nil, err
	}
	var guards []Guard
	for _, h := range scenarios {
		trials, err := sim.Repeat(h.Scenario, t.traffic(judging), seeds, sim.Options{}, sim.Options{Config: h.config(found)})
		if err != nil {
			return nil, err
		}
		guards = append(guards, Guard{h.Name, trials[0].MeanRegret(), trials[1].MeanRegret()})
	}
	return guards, nil
}
