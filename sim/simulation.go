// Package sim is a seeded discrete-event simulator. It plays a scenario through
// the same engine that a limiter runs, so a result here is a
// statement about the code that ships.
package sim

import (
	"fmt"
	"time"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/signals"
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
	// Policy is Flyball if empty. With NewGate, it is the gate's name.
	Policy Policy
	// Seed fixes the traffic. Every policy meets the same requests under one seed.
	Seed uint64
	// Config is that of each Flyball limiter.
	Config adaptive.Config
	// NewGate, if set, makes each instance's limiter in Flyball's place.
	NewGate func(s *scenario.Scenario, now time.Duration, seed uint64) (Gate, error)
	// ShuffleSizes swaps sizes among a trace's neighbouring requests, so that seeds
	// differ even where the trace leaves nothing to chance.
	ShuffleSizes bool
	// Observe, if set, is given each attempt as it ends.
	Observe func(Attempt)
}

// Run plays a scenario to its end. The same scenario and options give the same result.
func Run(s *scenario.Scenario, options Options) (*Result, error) {
	simulation, err := Start(s, options)
	if err != nil {
		return nil, err
	}
	return simulation.Finish()
}

// A Simulation is a run that is played step by step. Its result does not depend
// on the steps. It is not safe for concurrent use.
type Simulation struct{ world *world }

// Start returns a simulation at time zero.
func Start(s *scenario.Scenario, options Options) (*Simulation, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	switch policy := options.Policy; {
	case options.NewGate != nil:
	case policy == "":
		options.Policy = Flyball
	case policy != Flyball && policy != NoLimiter && policy != Oracle:
		return nil, fmt.Errorf("Policy is %q: it must be %q, %q or %q", policy, Flyball, NoLimiter, Oracle)
	}
	w := newWorld(s, options)
	if w.err != nil {
		return nil, w.err
	}
	return &Simulation{w}, nil
}

// AdvanceTo plays all that happens up to a time since the start. An earlier time
// than one already reached does nothing.
func (s *Simulation) AdvanceTo(t time.Duration) error {
	w := s.world
	w.play(t)
	if !w.over() {
		w.now = max(w.now, t)
	}
	return w.err
}

// Done reports whether the scenario has ended, and its last request with it.
func (s *Simulation) Done() bool { return s.world.over() }

// Finish plays the rest.
func (s *Simulation) Finish() (*Result, error) {
	w := s.world
	if w.play(never); w.err != nil {
		return nil, w.err
	}
	w.result.finish(w)
	return w.result, nil
}

// Stats returns a snapshot of each Flyball limiter now in use. One that has been
// restarted counts from zero again.
func (s *Simulation) Stats() []adaptive.Stats { return s.world.stats(scenario.MaxInstances) }

// Progress is a run's own account of itself so far.
type Progress struct {
	Now time.Duration
	// Requests and Started count the requests and the attempts that have begun.
	Requests, Started int
	// Counts and ByPriority are of the attempts that have ended.
	Counts
	ByPriority ByPriority
	// Capacity is the backend's true one, and Queued the calls that wait for a worker.
	Capacity signals.QPS
	Queued   int
}

// Progress returns the counts so far.
func (s *Simulation) Progress() Progress {
	w := s.world
	return Progress{
		Now:        w.now,
		Requests:   w.result.Requests,
		Started:    w.started,
		Counts:     w.result.ByPriority.sum(),
		ByPriority: w.result.ByPriority,
		Capacity:   w.phase.Capacity(),
		Queued:     w.backend.server.queued(),
	}
}
