package sim_test

import (
	"slices"
	"testing"

	"github.com/flyball-go/flyball/sim"
)

func TestASurveyFindsItsTailAndItsHarm(t *testing.T) {
	var survey sim.Survey
	for regret := 200.0; regret > 0; regret-- {
		survey = append(survey, sim.Score{Flyball: regret, NoLimiter: regret})
	}
	survey[0].NoLimiter -= 0.02
	survey[1].NoLimiter -= 0.04
	survey[2].NoLimiter -= 0.5
	if s := survey.Summary(); s.Median != 100 || s.P95 != 190 || s.P99 != 198 || s.Worst != 200 {
		t.Errorf("the summary is %+v", s)
	}
	if harmed := survey.Harmed(); !slices.Equal(harmed, sim.Survey{survey[2], survey[1]}) {
		t.Errorf("the harmed are %+v", harmed)
	}
}
