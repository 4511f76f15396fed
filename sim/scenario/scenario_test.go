package scenario_test

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/flyball-go/flyball/sim/scenario"
)

const minimal = `timeout: 1s
phases:
  - duration: 10s
    rate: 100
    workers: 4
    service: 20ms
`

func TestAPhaseInheritsWhatItLeavesOut(t *testing.T) {
	s, err := scenario.Read(strings.NewReader(minimal + "    ramp_to: 300\n    outage: hang\n  - {Workers: 8, outage: none}\n"))
	if err != nil {
		t.Fatal(err)
	}
	want := scenario.DefaultPhase()
	want.Duration, want.Rate, want.Workers, want.Service = 10*time.Second, 300, 8, 20*time.Millisecond
	if s.Phases[1] != want {
		t.Errorf("the second phase is %+v, want %+v", s.Phases[1], want)
	}
}

// The format's first version, with every key. It must stay readable.
func TestVersionOneOpensWhole(t *testing.T) {
	got, err := scenario.Read(strings.NewReader(`version: 1
name: all
about: Every key.
timeout: 2s
retries: 3
backoff: 50ms
restart_every: 5m
phases:
  - {duration: 1m, rate: 10, ramp_to: 20, batch: 2, callers: 3, think: 1s, cancels: 0.1, instances: 4,
     workers: 5, service: 6ms, shape: pareto, spread: 0.4, slow_share: 0.2, slow: 70ms, network: 8ms,
     contention: 0.3, max_queue: 9, quota: 15, errors: 0.05, outage: fail}
`))
	const ms = time.Millisecond
	want := &scenario.Scenario{
		Name: "all", About: "Every key.", Timeout: 2 * time.Second, Retries: 3, Backoff: 50 * ms, RestartEvery: 5 * time.Minute,
		Phases: []scenario.Phase{{
			Duration: time.Minute, Rate: 10, RampTo: 20, Batch: 2, Callers: 3, Think: time.Second, Cancels: 0.1, Instances: 4,
			Workers: 5, Service: 6 * ms, Shape: scenario.Pareto, Spread: 0.4, SlowShare: 0.2, Slow: 70 * ms, Network: 8 * ms,
			Contention: 0.3, MaxQueue: 9, Quota: 15, Errors: 0.05, Outage: scenario.Fail,
		}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("read %+v, %v", got, err)
	}
}

func TestAGroupIsInheritedUntilItIsEmptied(t *testing.T) {
	s, err := scenario.Read(strings.NewReader(minimal + `    quota_window: 1m
    clumps: {size: 2, every: 3s}
    cache_hits: {share: 0.4, latency: 5s}
    backend_pauses: {length: 6s, every: 7s}
    limiter_pauses: {length: 8s, every: 9s}
    long_polls: {callers: 10, latency: 11s, think: 12s}
    bad_inputs: {callers: 13, latency: 14s, think: 15s}
    endless_calls: {callers: 16, latency: 17s, think: 18s}
  - clumps: {}
discipline: Time-Shared
drops_abandoned: true
`))
	if err != nil {
		t.Fatal(err)
	}
	const second = time.Second
	want := scenario.DefaultPhase()
	want.Duration, want.Rate, want.Workers, want.Service = 10*second, 100, 4, 20*time.Millisecond
	want.QuotaWindow, want.CacheHits = time.Minute, scenario.CacheHits{Share: 0.4, Latency: 5 * second}
	want.BackendPauses = scenario.Pauses{Length: 6 * second, Every: 7 * second}
	want.LimiterPauses = scenario.Pauses{Length: 8 * second, Every: 9 * second}
	want.LongPolls = scenario.Loop{Callers: 10, Latency: 11 * second, Think: 12 * second}
	want.BadInputs = scenario.Loop{Callers: 13, Latency: 14 * second, Think: 15 * second}
	want.EndlessCalls = scenario.Loop{Callers: 16, Latency: 17 * second, Think: 18 * second}
	if s.Phases[1] != want || s.Phases[0].Clumps != (scenario.Clumps{Size: 2, Every: 3 * second}) ||
		s.Discipline != scenario.TimeShared || !s.DropsAbandoned {
		t.Errorf("read %+v", s)
	}
	s.Phases[1].BadInputs.Think = 0
	if err := s.Validate(); err == nil || !strings.Contains(err.Error(), "phase 2: bad_inputs: think") {
		t.Errorf("error is %v", err)
	}
}

func TestBadScenariosNameTheLineAndTheField(t *testing.T) {
	replace := func(old, replacement string) string { return strings.Replace(minimal, old, replacement, 1) }
	for file, want := range map[string]string{
		"":                              "empty",
		"just text":                     "line 1: expected keys",
		"timeout: [":                    "line 1",
		"timeout: 1s":                   "phases is missing",
		"timeout: 1s\nphases: []":       "phases is missing or empty",
		"timeout: 1s\nphases: 3":        "line 2: phases must be a list",
		replace("timeout: 1s\n", ""):    "timeout is missing",
		replace("    workers: 4\n", ""): "line 3: workers is missing",
		replace("workers", "wrokers"):   `line 5: unknown key "wrokers"`,
		replace("20ms", "20"):           `line 6: service is "20": it must be a duration with a unit`,
		replace("4", "4.5"):             "line 5: workers",
		replace("100", ".nan"):          "line 4: rate",
		replace("100", "NaN"):           "line 4: rate",
		replace("100", "-1"):            "line 4: rate is -1",
		replace("100", "[1, 2]"):        "line 4: rate must be a single value",
		replace("10s", "5000h"):         "requests: the limit",
		minimal + "    rate: 5\n":       "line 7: rate is given twice",
		minimal + "    errors: 15\n":    "line 7: errors is 15: it must be from 0 to 1",
		minimal + "    outage: down\n":  "line 7: outage",
		minimal + "    ramp_to: 0\n":    "line 7: ramp_to",
		minimal + "    slow_share: 1\n": "line 3: slow_share needs slow",
		minimal + "    priorities: {low: 0.6, high: 0.6}\n":                    "line 7: priorities add up to 1.2",
		minimal + "    priorities: {low: 0.1, normal: 0.5}\n":                  "line 7: priorities add up to 0.6",
		minimal + "    priorities: {critical: 20}\n":                           "line 7: critical is 20",
		minimal + "restart_every: 1us\n":                                       "restarts: the limit",
		minimal + "discipline: lifo\n":                                         "line 7: discipline",
		minimal + "drops_abandoned: maybe\n":                                   "line 7: drops_abandoned",
		minimal + "    clumps: 5\n":                                            "line 7: expected keys",
		minimal + "    clumps: {size: 5}\n":                                    "line 7: every is missing",
		minimal + "    backend_pauses: {length: 2s, every: 1s}\n":              "backend_pauses: length is 2s",
		minimal + "    limiter_pauses: {length: 1us, every: 2us}\n":            "pauses: the limit",
		minimal + "    bad_inputs: {callers: 1000, latency: 1s, think: 1us}\n": "requests: the limit",
		minimal + "version: 2\n":                                               "line 7: version",
		minimal + "---\n" + minimal:                                            "second document",
		strings.Repeat("#", 4<<20) + "#":                                       "limit of 4 MiB",
	} {
		if _, err := scenario.Read(strings.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.200q: error is %v, want %q", file, err, want)
		}
	}
}

func TestRandomScenariosAreValidRepeatableAndVaried(t *testing.T) {
	const draws = 2000
	const features = "heavy tail,slow calls,batches,idle spell,ramp,contention,bounded queue,flaky,quota,hanging outage,from the start," +
		"retries,instances,time-shared,batching backend,drops abandoned work,cache hits,quota by window,backend pauses,limiter pauses," +
		"clumps,scale-out under overload,long polls,callers who give up,retry loop,idle for,health checks first"
	var stories strings.Builder
	for seed := range uint64(draws) {
		s := scenario.Random(seed)
		if err := s.Validate(); err != nil || !reflect.DeepEqual(s, scenario.Random(seed)) {
			t.Fatalf("seed %d: %v", seed, err)
		}
		stories.WriteString(s.About + "\n")
	}
	for feature := range strings.SplitSeq(features, ",") {
		if count := strings.Count(stories.String(), feature); count < draws/20 {
			t.Errorf("%q is in only %d of %d scenarios", feature, count, draws)
		}
	}
}

func ExampleBuiltin() {
	s, err := scenario.Builtin("overload")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v, %.0f/s against a capacity of %.0f/s\n", s.Length(), s.Phases[1].Rate, s.Phases[1].Capacity())
	// Output: 2m0s, 2000/s against a capacity of 1000/s
}

func FuzzWhatIsReadIsValid(f *testing.F) {
	f.Add(minimal)
	f.Add(minimal + "  - &later {rate: 5, outage: hang}\n  - *later\n")
	f.Fuzz(func(t *testing.T, file string) {
		if s, err := scenario.Read(strings.NewReader(file)); err == nil && (s.Length() <= 0 || s.Length() > scenario.MaxLength) {
			t.Errorf("a length of %v was accepted", s.Length())
		}
	})
}

func TestTheExampleScenariosLoad(t *testing.T) {
	names, err := filepath.Glob("../../examples/scenarios/*.yaml")
	if err != nil || len(names) == 0 {
		t.Fatalf("found %d files: %v", len(names), err)
	}
	for _, name := range names {
		file, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := scenario.Read(bytes.NewReader(file)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
