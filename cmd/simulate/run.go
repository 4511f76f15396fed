package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flyball-go/flyball/sim"
	"github.com/flyball-go/flyball/sim/report"
)

const (
	// slightRegret is about what chance alone gives a short run.
	slightRegret = 0.01
	// poorRegret is where a win over no limiter stops being good news.
	poorRegret = 0.1

	neverOverloaded = "The backend is hardly ever overloaded here. To see one that is, raise the load with --scale."
)

func newRun() *cobra.Command {
	var flags playFlags
	cmd := &cobra.Command{
		Use:   "run [SCENARIO]",
		Short: "Play a scenario or replay a trace",
		Long: `Play a scenario with Flyball, with no limiter, and with an oracle that sees inside the backend.

SCENARIO is a built-in name, a YAML file, or random:N for the Nth random one.
With --trace the arrivals come from the file, and the backend from the scenario.
With --trace and no scenario, a backend is sized from the trace.`,
		Example: `  simulate run flash-crowd --report crowd.html
  simulate run --trace access.log --config flyball.yaml
  simulate run my.yaml --assert 'regret<5%' --assert 'p99<=80ms'`,
		Args: cobra.MaximumNArgs(1),
		RunE: flags.run,
	}
	flags.register(cmd)
	return cmd
}

func (f *playFlags) run(cmd *cobra.Command, args []string) error {
	s, config, err := f.setUp(cmd, args)
	if err != nil {
		return err
	}
	c, err := sim.Compare(s, f.seed, config)
	if err != nil {
		return err
	}
	var contenders []contender
	for _, run := range []*sim.Result{c.Flyball, c.NoLimiter, c.Oracle} {
		trial := sim.Trial{Runs: []*sim.Result{run}, Oracles: []*sim.Result{c.Oracle}}
		contenders = append(contenders, contender{string(run.Policy), sim.Options{Policy: run.Policy, Config: config}, trial})
	}

	r := f.newReport(s, config, c.Flyball.Requests, fmt.Sprint("seed ", f.seed))
	r.Verdict, r.Tone = runVerdict(c)
	r.Findings = append(r.Findings, runFindings(c)...)
	r.Figures = figuresOf(contenders[0], contenders[1], usualTail)
	r.Sections = []report.Section{{Tables: tablesOf(contenders, usualMetrics(usualTail))}}
	return f.outputs.deliver(cmd, findings{
		report:  r,
		matches: []match{{s.Name, s, sim.Options{Seed: f.seed}, contenders}},
		charts:  charts(c.NoLimiter, c.Flyball),
		json:    newRunJSON(s, f.seed, r.Verdict, c),
	})
}

func runVerdict(c *sim.Comparison) (string, report.Tone) {
	own, unlimited := c.Flyball.Regret(c.Oracle), c.NoLimiter.Regret(c.Oracle)
	good := func(r *sim.Result) float64 { return float64(r.Good) }
	switch {
	case c.Oracle.Good == 0:
		return "Not even an oracle gets a good answer from this backend.", report.Mixed
	case own > unlimited+slightRegret:
		return "Flyball does worse than no limiter on this traffic.", report.Bad
	case unlimited < slightRegret:
		return "This traffic needs no limiter, and Flyball stays out of its way.", report.Good
	case own > unlimited-slightRegret:
		return "Flyball makes little difference on this traffic.", report.Mixed
	case own > poorRegret:
		return "Flyball helps, but falls well short of what this backend could serve.", report.Mixed
	case c.NoLimiter.Good > 0 && good(c.Flyball) > 1.1*good(c.NoLimiter):
		return fmt.Sprintf("With Flyball, %.1f times as many calls are served in time.", good(c.Flyball)/good(c.NoLimiter)), report.Good
	}
	return "Flyball turns slow and failed calls into prompt refusals.", report.Good
}

func runFindings(c *sim.Comparison) []string {
	own, unlimited := c.Flyball, c.NoLimiter
	lines := []string{
		fmt.Sprintf("Served in time: %s with Flyball, %s with no limiter, and %s with an oracle.", grouped(own.Good), grouped(unlimited.Good), grouped(c.Oracle.Good)),
		fmt.Sprintf("Late or failed: %s with Flyball, and %s with no limiter.", grouped(own.Late+own.Failed), grouped(unlimited.Late+unlimited.Failed)),
	}
	if present := own.ByPriority.Present(); len(present) > 1 {
		highest := priorityShares(present[0])[0].measure
		lines = append(lines, fmt.Sprintf("Of the %v calls, %s are served in time with Flyball, and %s with no limiter.",
			present[0], percentText(highest(own, nil)), percentText(highest(unlimited, nil))))
	}
	if unlimited.Regret(c.Oracle) < slightRegret {
		lines = append(lines, neverOverloaded)
	}
	if own.Unscored > 0 {
		lines = append(lines, fmt.Sprintf("Left out: %s attempts that were cancelled, would have failed at any load or needed no worker.", grouped(own.Unscored)))
	}
	return lines
}
