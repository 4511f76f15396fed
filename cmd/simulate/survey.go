package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flyball-go/flyball/sim"
)

const (
	maxSurveyed = 100_000
	worstShown  = 10
)

func newSurvey() *cobra.Command {
	var first uint64
	var count int
	var configPath string
	cmd := &cobra.Command{
		Use:     "survey",
		Short:   "Score the limiter against the oracle on random scenarios",
		Example: "  simulate survey --count 500 --config flyball.yaml",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if count < 1 || count > maxSurveyed {
				return fmt.Errorf("--count is %d: it must be from 1 to %d", count, maxSurveyed)
			}
			config, err := loadConfig(configPath)
			if err != nil {
				return err
			}
			survey, err := sim.TakeSurvey(first, count, config)
			if err != nil {
				return err
			}
			_, err = io.WriteString(cmd.OutOrStdout(), surveyText(survey))
			return err
		},
	}
	cmd.Flags().Uint64Var(&first, "seed", defaultSeed, "seed `N` of the first scenario")
	cmd.Flags().IntVar(&count, "count", 100, "play `N` scenarios")
	registerConfig(cmd, &configPath)
	return cmd
}

func surveyText(survey sim.Survey) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%-18s%10s%9s%9s%9s%9s%9s%17s\n", "regret", "scenarios", "mean", "median", "p95", "p99", "worst", "no limiter, mean")
	row := func(label string, part sim.Survey) {
		s := part.Summary()
		fmt.Fprintf(&text, "%-18s%10d%8.2f%%%8.2f%%%8.2f%%%8.2f%%%8.2f%%%16.1f%%\n",
			label, len(part), 100*s.Mean, 100*s.Median, 100*s.P95, 100*s.P99, 100*s.Worst, 100*s.NoLimiterMean)
	}
	row("all", survey)
	row("needing no limiter", survey.Healthy())
	text.WriteString("\nThe worst; play one with `simulate run random:N --seed N`:\n")
	for _, score := range survey[:min(worstShown, len(survey))] {
		fmt.Fprintf(&text, "%6.1f%%  %s  %s\n", 100*score.Flyball, score.Name, score.About)
	}
	text.WriteString("\n" + harmText(survey))
	return text.String()
}

func harmText(survey sim.Survey) string {
	var text strings.Builder
	harmed := survey.Harmed()
	fmt.Fprintf(&text, "More than %.0f points worse than no limiter: %d of %d", 100*sim.HarmMargin, len(harmed), len(survey))
	if len(harmed) == 0 {
		return text.String() + ".\n"
	}
	fmt.Fprintf(&text, ", by at most %.1f points:\n", 100*harmed[0].Excess())
	for _, score := range harmed {
		fmt.Fprintf(&text, "%+7.1f  %s  %s\n", 100*score.Excess(), score.Name, score.About)
	}
	return text.String()
}
