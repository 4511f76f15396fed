// Package sim is a seeded discrete-event simulator. It plays a scenario through
// the same [adaptive.Engine] that a limiter runs, so a result here is a
// statement about the code that ships.
package sim

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/sim/scenario"
)

// Policy is what stands between the callers and the backend.
type Policy string

const (
	// Flyball is the adaptive limiter.
	Flyball Policy = "flyball"
	// NoLimiter lets every call through.
	NoLimiter Policy = "no limiter"
	// Oracle sees the backend's queue, quota and outages, as no real limiter can.
	Oracle Policy = "oracle"
)

// Options say how to play a scenario.
type Options struct {
	// Policy is Flyball if empty.
	Policy Policy
	// Seed fixes the traffic. Every policy meets the same requests under one seed.
	Seed uint64
	// Config is that of each Flyball limiter.
	Config adaptive.Config
	// Observe, if set, is given each attempt as it ends.
	Observe func(Attempt)
}

// epoch is the wall-clock time at which a run starts, 2000-01-01, as in testing/synctest.
const epoch = 946_684_800 * time.Second

// maxUnderWay bounds a run's memory.
const maxUnderWay = 10_000_000

// A world is the state of one run.
type world struct {
	scenario *scenario.Scenario
	options  Options
	length   time.Duration

	now    time.Duration
	agenda agenda
	seeds  *rand.PCG // one draw for each request or closed-loop caller

	phaseIndex int
	phase      *scenario.Phase
	traffic    traffic
	arriving   batch
	callers    []bool // whether each closed-loop caller is active
	backend    backend
	instances  []*instance
	restarts   int

	underWay int // requests
	spare    []*attempt
	result   *Result
	err      error
}

// Run plays a scenario to its end. The same scenario and options give the same result.
func Run(s *scenario.Scenario, options Options) (*Result, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	switch options.Policy {
	case "":
		options.Policy = Flyball
	case Flyball, NoLimiter, Oracle:
	default:
		return nil, fmt.Errorf("Policy is %q: it must be %q, %q or %q", options.Policy, Flyball, NoLimiter, Oracle)
	}
	w := &world{
		scenario: s,
		options:  options,
		length:   s.Length(),
		seeds:    rand.NewPCG(options.Seed, 1),
		traffic:  traffic{scenario: s, random: rand.NewPCG(options.Seed, 2)},
		result:   newResult(options.Policy, s.Length()),
	}
	w.enterPhase(0)
	w.scheduleArrival()
	w.scheduleRestart()
	w.scheduleSample()
	for w.err == nil && (w.now < w.length || w.underWay > 0 || w.result.sampling()) {
		e, ok := w.agenda.next()
		if !ok {
			break
		}
		w.handle(e)
		if w.underWay+len(w.backend.queue) > maxUnderWay {
			w.err = fmt.Errorf("over %d requests are under way or queued at %v with %s: shorten the overload or set max_queue",
				maxUnderWay, w.now.Round(time.Millisecond), options.Policy)
		}
	}
	if w.err != nil {
		return nil, w.err
	}
	w.result.finish(w)
	return w.result, nil
}

func (w *world) handle(e event) {
	w.now = e.at
	live := e.live()
	switch e.kind {
	case arrival:
		for range w.arriving.requests {
			w.startRequest(openLoop, 0, w.arriving.size)
		}
		w.scheduleArrival()
	case attemptStart:
		w.startAttempt(e.attempt)
	case waitEnd:
		if live {
			w.endWait(e.attempt)
		}
	case workEnd:
		w.backend.busy--
		w.dispatch()
		if live {
			w.answerAfter(w.phase.Network, e.attempt)
		}
	case answer:
		if live {
			w.endAttempt(e.attempt)
		}
	case giveUp:
		if live {
			w.giveUp(e.attempt)
		}
	case phaseEnd:
		w.enterPhase(w.phaseIndex + 1)
	case restart:
		w.instances[w.restarts%w.phase.Instances] = w.newInstance()
		w.restarts++
		w.scheduleRestart()
	case sample:
		w.result.sample(w)
		w.scheduleSample()
	}
}

func (w *world) after(delay time.Duration, kind eventKind, a *attempt) {
	e := event{at: w.now + delay, kind: kind, attempt: a}
	if a != nil {
		e.serial = a.serial
	}
	w.agenda.push(e)
}

func (w *world) enterPhase(index int) {
	w.phaseIndex, w.phase = index, &w.scenario.Phases[index]
	if index+1 < len(w.scenario.Phases) {
		w.after(w.phase.Duration, phaseEnd, nil)
	}
	for len(w.instances) < w.phase.Instances {
		w.instances = append(w.instances, w.newInstance())
	}
	w.dispatch()
	w.startCallers()
}

func (w *world) scheduleArrival() {
	if w.arriving = w.traffic.next(); w.arriving.requests > 0 {
		w.after(w.arriving.at-w.now, arrival, nil)
	}
}

func (w *world) scheduleRestart() {
	if every := w.scenario.RestartEvery; every > 0 && w.now < w.length {
		w.after(max(every/time.Duration(w.phase.Instances), w.phase.RoundTrip()), restart, nil)
	}
}

func (w *world) scheduleSample() {
	if w.result.sampling() {
		w.after(w.result.nextSample()-w.now, sample, nil)
	}
}

func (w *world) dispatch() {
	for {
		j, takes, ok := w.backend.start(w.phase)
		if !ok {
			return
		}
		w.agenda.push(event{at: w.now + takes, kind: workEnd, attempt: j.attempt, serial: j.serial})
	}
}
