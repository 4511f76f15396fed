package sim

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/stat"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/sim/scenario"
)

// A Comparison is one scenario played under each policy, on the same traffic.
type Comparison struct{ Flyball, NoLimiter, Oracle *Result }

// Compare plays a scenario under each policy, side by side.
func Compare(s *scenario.Scenario, seed uint64, config adaptive.Config) (*Comparison, error) {
	var c Comparison
	var group errgroup.Group
	for policy, result := range map[Policy]**Result{Flyball: &c.Flyball, NoLimiter: &c.NoLimiter, Oracle: &c.Oracle} {
		group.Go(func() (err error) {
			*result, err = Run(s, Options{Policy: policy, Seed: seed, Config: config})
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return &c, nil
}

// harmless is the regret without a limiter below which a scenario counts as healthy.
const harmless = 0.001

// A Score is the regret on one random scenario, with and without the limiter.
type Score struct {
	Name, About        string
	Flyball, NoLimiter float64
}

// Excess is the limiter's regret less that of no limiter.
func (s Score) Excess() float64 { return s.Flyball - s.NoLimiter }

// HarmMargin is the excess above which a limiter counts as worse than none.
const HarmMargin = 0.03

// A Survey is the scores of many random scenarios, the worst first.
type Survey []Score

// TakeSurvey plays count random scenarios, from seed first on, on every core.
func TakeSurvey(first uint64, count int, config adaptive.Config) (Survey, error) {
	survey := make(Survey, count)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range survey {
		group.Go(func() error {
			seed := first + uint64(i)
			s := scenario.Random(seed)
			c, err := Compare(s, seed, config)
			if err != nil {
				return fmt.Errorf("%s: %w", s.Name, err)
			}
			survey[i] = Score{s.Name, s.About, c.Flyball.Regret(c.Oracle), c.NoLimiter.Regret(c.Oracle)}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	slices.SortStableFunc(survey, func(a, b Score) int { return cmp.Compare(b.Flyball, a.Flyball) })
	return survey, nil
}

// Healthy returns the scores of the scenarios that need no limiter.
func (s Survey) Healthy() Survey {
	return slices.DeleteFunc(slices.Clone(s), func(score Score) bool { return score.NoLimiter >= harmless })
}

// Harmed returns the scores in which the limiter's regret is more than [HarmMargin]
// above that of no limiter, the greatest excess first.
func (s Survey) Harmed() Survey {
	harmed := slices.DeleteFunc(slices.Clone(s), func(score Score) bool { return score.Excess() <= HarmMargin })
	slices.SortStableFunc(harmed, func(a, b Score) int { return cmp.Compare(b.Excess(), a.Excess()) })
	return harmed
}

// Summary gives the regrets of a survey in brief.
type Summary struct{ Mean, Median, P95, P99, Worst, NoLimiterMean float64 }

// Summary is zero for an empty survey.
func (s Survey) Summary() Summary {
	if len(s) == 0 {
		return Summary{}
	}
	var regrets, unlimited []float64
	for _, score := range s {
		regrets, unlimited = append(regrets, score.Flyball), append(unlimited, score.NoLimiter)
	}
	slices.Sort(regrets)
	return Summary{
		Mean:          stat.Mean(regrets, nil),
		Median:        stat.Quantile(0.5, stat.Empirical, regrets, nil),
		P95:           stat.Quantile(0.95, stat.Empirical, regrets, nil),
		P99:           stat.Quantile(0.99, stat.Empirical, regrets, nil),
		Worst:         regrets[len(regrets)-1],
		NoLimiterMean: stat.Mean(unlimited, nil),
	}
}
