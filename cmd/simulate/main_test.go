package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/flyball-go/flyball/sim/scenario"
)

func simulate(args ...string) (string, error) {
	var out strings.Builder
	root := newRoot()
	root.SetArgs(append([]string{}, args...)) // nil would mean the test's own arguments
	root.SetOut(&out)
	root.SetErr(io.Discard)
	err := root.Execute()
	return out.String(), err
}

func output(t *testing.T, args ...string) string {
	t.Helper()
	out, err := simulate(args...)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func file(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func expectAll(t *testing.T, out string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(out, want) {
			t.Errorf("%q is missing from:\n%s", want, out)
		}
	}
}

func TestWithNoArgumentsItShowsAnOverload(t *testing.T) {
	table, flyballChart, _ := strings.Cut(output(t), "\nflyball\n")
	expectAll(t, table, "overload\n", "times as many calls", "regret", "no limiter", "oracle", "xxxxxxxxxx")
	expectAll(t, flyballChart, "··········", "██████████")
	if strings.Contains(flyballChart, "xx") {
		t.Errorf("the limiter's chart shows bad answers:\n%s", flyballChart)
	}
}

func TestATraceIsReplayedWholeAndRepeatably(t *testing.T) {
	const requests = 3000
	var csv strings.Builder
	csv.WriteString("timestamp\n")
	for i := range int64(requests) {
		fmt.Fprintln(&csv, time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli()+i*i/100)
	}
	path := file(t, "calls.csv", csv.String())
	for _, args := range [][]string{{"run"}, {"run", "steady"}} {
		args = append(args, "--trace", path, "--json")
		first := output(t, args...)
		if first != output(t, args...) || first == output(t, append(args, "--seed", "2")...) {
			t.Errorf("%v: the seed alone should decide the output", args)
		}
		var got struct {
			Offered, Attempts int
			Assumptions       []string
		}
		if err := json.Unmarshal([]byte(first), &got); err != nil {
			t.Fatal(err)
		}
		if sized := args[1] != "steady"; got.Offered != requests || got.Attempts != requests || sized != (got.Assumptions != nil) {
			t.Errorf("%v: %+v", args, got)
		}
	}
	expectAll(t, output(t, "run", "--trace", path), "assumed", "16 workers")
}

func TestAShownScenarioPlaysAsTheBuiltInOneDoes(t *testing.T) {
	path := file(t, "steady", output(t, "show", "steady"))
	if got, want := output(t, "run", path), output(t, "run", "steady"); got != want {
		t.Errorf("the file gave\n%s\nand the built-in\n%s", got, want)
	}
}

func TestListAndSurvey(t *testing.T) {
	expectAll(t, output(t, "list"), scenario.Names()...)
	expectAll(t, output(t, "survey", "--seed", "7", "--count", "2"), "p95", "p99", "worst", "worse than no limiter", "random:7", "random:8")
}

func TestExtremeScenariosGiveFiniteOutput(t *testing.T) {
	for _, phase := range []string{
		"duration: 1ns, rate: 1, workers: 1, service: 1us",
		"duration: 10s, rate: 100, workers: 0, service: 1ms",
		"duration: 1s, rate: 100, workers: 1, service: 24h, spread: 3, contention: 100",
		"duration: 8000h, rate: 0.0001, workers: 1000000, service: 1us, errors: 1",
		"duration: 1s, callers: 50, workers: 1, service: 1ms, quota: 1e-9, cancels: 0.5",
	} {
		path := file(t, "extreme.yaml", "about: \"\\e[2J\"\ntimeout: 1s\nphases: [{"+phase+"}]")
		out := output(t, "run", path) + output(t, "run", path, "--json")
		if strings.Contains(out, "NaN") || strings.Contains(out, "Inf") || strings.Contains(out, "\x1b") {
			t.Errorf("%s:\n%s", phase, out)
		}
	}
}

func TestBadInputNamesTheCause(t *testing.T) {
	for want, args := range map[string][]string{
		"simulate list":         {"run", "no-such"},
		"no built-in":           {"show", "../library/steady"},
		"whole number":          {"run", "random:x"},
		"--seed":                {"run", "--seed", "-1"},
		"--count":               {"survey", "--count", "0"},
		"unknown command":       {"steady"},
		"missing.csv":           {"run", "--trace", "missing.csv"},
		"bad.yaml: line 1":      {"run", file(t, "bad.yaml", "timeout: soon")},
		"bad.csv: line 2":       {"run", "--trace", file(t, "bad.csv", "timestamp\nnoon\n")},
		"has a rate or callers": {"run", file(t, "idle.yaml", "timeout: 1s\nphases: [{duration: 1s, workers: 1, service: 1ms}]")},
	} {
		if out, err := simulate(args...); err == nil || !strings.Contains(err.Error(), want) || out != "" {
			t.Errorf("%v: printed %q with error %v, want %q", args, out, err, want)
		}
	}
}
