package sim

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/sim/scenario"
)

// epoch is the wall-clock time at which a run starts, 2000-01-01, as in testing/synctest.
const epoch = 946_684_800 * time.Second

// maxUnderWay bounds a run's memory.
const maxUnderWay = 10_000_000

// A world is the state of one run.
type world struct {
	scenario *scenario.Scenario
	options  Options
	length   time.Duration
	isOracle bool

	now    time.Duration
	agenda agenda
	seeds  *rand.PCG // one draw for each request or closed-loop caller

	phaseIndex    int
	phase         *scenario.Phase
	phaseEndsAt   time.Duration
	roundTrip     time.Duration // the phase's
	traffic       traffic
	arriving      batch
	callers       []bool // whether each closed-loop caller is active
	loops         loops
	backend       backend
	instances     []*instance
	restarts      int
	limiterPauses int
	grace         graceClock

	underWay int     // requests
	started  int     // attempts
	sizes    float64 // of all requests so far, added up
	spare    []*attempt
	result   *Result
	err      error
}

func newWorld(s *scenario.Scenario, options Options) *world {
	w := &world{
		scenario: s,
		options:  options,
		length:   s.Length(),
		isOracle: options.Policy == Oracle && options.NewGate == nil,
		loops:    loops{seeds: rand.NewPCG(options.Seed, 5)},
		seeds:    rand.NewPCG(options.Seed, 1),
		traffic:  newTraffic(s, options),
		result:   &Result{Policy: options.Policy, Length: s.Length()},
	}
	w.backend = newBackend(s, &w.agenda)
	w.enterPhase(0)
	w.scheduleArrival()
	w.scheduleRestart()
	w.scheduleSample()
	return w
}

func (w *world) over() bool {
	return w.err != nil || !w.result.sampling() && w.underWay == 0 && w.agenda.arrival.at == never
}

func (w *world) play(until time.Duration) {
	for !w.over() {
		at, about, ok := w.agenda.next(until)
		if !ok {
			return
		}
		w.now = at
		w.handle(about)
		if w.underWay+w.backend.server.stored() > maxUnderWay {
			w.err = fmt.Errorf("over %d requests are under way at %v with %s: lower the rate or the timeout",
				maxUnderWay, w.now.Round(time.Millisecond), w.options.Policy)
		}
	}
}

func (w *world) handle(about reference) {
	switch about.kind {
	case arrival:
		for range w.arriving.requests {
			w.startRequest(openLoop, 0, w.arriving.size)
		}
		w.scheduleArrival()
	case clump:
		w.sendClump()
	case attemptStart:
		w.startAttempt(about.attempt)
	case limiterArrival, waitEnd, answer, cancel, timeout, loneTimeout:
		w.deliver(about)
	case workEnd:
		w.endWork(about)
	case workCheck:
		w.backend.server.wake(w.now)
	case backendPause:
		w.pauseBackend()
	case limiterPause:
		w.pauseLimiter()
	case phaseEnd:
		w.enterPhase(w.phaseIndex + 1)
	case restart:
		w.restarts++
		w.instances[(w.restarts-1)%w.phase.Instances] = w.newInstance()
		w.scheduleRestart()
	case sample:
		w.result.sample(w)
		w.scheduleSample()
	}
}

func (w *world) after(delay time.Duration, about reference) { w.agenda.add(w.now+delay, about) }

func (w *world) enterPhase(index int) {
	w.phaseIndex, w.phase = index, &w.scenario.Phases[index]
	w.roundTrip = w.phase.RoundTrip()
	w.phaseEndsAt = w.length
	if index+1 < len(w.scenario.Phases) {
		w.phaseEndsAt = w.now + w.phase.Duration
		w.after(w.phase.Duration, reference{kind: phaseEnd})
	}
	for len(w.instances) < w.phase.Instances {
		w.instances = append(w.instances, w.newInstance())
	}
	w.backend.enterPhase(w.now, w.phase)
	w.schedulePeriodic()
	if w.err == nil && w.scenario.Trace == nil {
		w.startCallers()
		w.startLoops()
	}
}

func (w *world) scheduleArrival() {
	w.arriving = w.traffic.next()
	w.agenda.setArrival(w.arriving.at)
}

func (w *world) scheduleRestart() {
	if every := w.scenario.RestartEvery; every > 0 && w.now < w.length {
		w.after(max(every/time.Duration(w.phase.Instances), w.roundTrip), reference{kind: restart})
	}
}

func (w *world) scheduleSample() {
	if w.result.sampling() {
		w.after(w.result.nextSample()-w.now, reference{kind: sample})
	}
}

func (w *world) stats(most int) []adaptive.Stats {
	if !w.instances[0].hasStats() {
		return nil
	}
	stats := make([]adaptive.Stats, min(w.phase.Instances, most))
	for i := range stats {
		stats[i] = w.instances[i].stats(w.now)
	}
	return stats
}
