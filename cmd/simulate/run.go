package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/sim"
	"github.com/flyball-go/flyball/sim/scenario"
	"github.com/flyball-go/flyball/sim/trace"
)

const (
	defaultScenario = "overload"
	defaultSeed     = 1
)

type runFlags struct {
	trace string
	seed  uint64
	json  bool
}

// A play is a scenario and what came of it.
type play struct {
	*sim.Comparison
	scenario    *scenario.Scenario
	assumptions []string
	seed        uint64
}

func newRun() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run [SCENARIO]",
		Short: "Play a scenario or replay a trace",
		Long: `Play a scenario with Flyball, with no limiter, and with an oracle that sees inside the backend.

SCENARIO is a built-in name, a YAML file, or random:N for the Nth random one.
With --trace the arrivals come from the file, and the backend from the scenario.
With --trace and no scenario, a backend is sized from the trace.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return flags.run(cmd.OutOrStdout(), cmp.Or(args...))
		},
	}
	cmd.Flags().StringVar(&flags.trace, "trace", "", "replay a CSV `FILE` with a timestamp column and one request a row")
	cmd.Flags().Uint64Var(&flags.seed, "seed", defaultSeed, "seed `N` of the traffic; the same seed gives the same output")
	cmd.Flags().BoolVar(&flags.json, "json", false, "print JSON, with the timeline")
	return cmd
}

func (f runFlags) run(out io.Writer, name string) (err error) {
	p := play{seed: f.seed}
	if p.scenario, p.assumptions, err = f.load(name); err != nil {
		return err
	}
	if p.Comparison, err = sim.Compare(p.scenario, f.seed, adaptive.Config{}); err != nil {
		return err
	}
	if f.json {
		return p.writeJSON(out)
	}
	_, err = io.WriteString(out, p.text())
	return err
}

func (f runFlags) load(name string) (s *scenario.Scenario, assumptions []string, err error) {
	if name != "" || f.trace == "" {
		if s, err = findScenario(cmp.Or(name, defaultScenario)); err != nil {
			return nil, nil, err
		}
	}
	if f.trace == "" {
		if !s.HasTraffic() {
			return nil, nil, fmt.Errorf("%s: no phase has a rate or callers: add one, or give --trace", name)
		}
		return s, nil, nil
	}
	recorded, err := readFile(f.trace, trace.ReadCSV)
	if err != nil {
		return nil, nil, err
	}
	if s == nil {
		return scenario.FromTrace(filepath.Base(f.trace), recorded)
	}
	s.Trace, s.About = recorded, "Its backend, with the arrivals of "+filepath.Base(f.trace)+"."
	return s, nil, nil
}

func findScenario(name string) (*scenario.Scenario, error) {
	if slices.Contains(scenario.Names(), name) {
		return scenario.Builtin(name)
	}
	if number, ok := strings.CutPrefix(name, "random:"); ok {
		seed, err := strconv.ParseUint(number, 10, 64)
		if err != nil {
			return nil, fmt.Errorf("%q must be random:N, where N is a whole number", name)
		}
		return scenario.Random(seed), nil
	}
	s, err := readFile(name, scenario.Read)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%q is neither a file nor a built-in scenario: see `simulate list`", name)
	}
	if err != nil {
		return nil, err
	}
	s.Name = cmp.Or(s.Name, filepath.Base(name))
	return s, nil
}

func readFile[T any](path string, read func(io.Reader) (*T, error)) (*T, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return content, nil
}
