package adaptive

import (
	"cmp"
	"fmt"
	"time"

	"github.com/flyball-go/flyball/breaker"
	"github.com/flyball-go/flyball/controller"
	"github.com/flyball-go/flyball/signals"
)

// An Engine makes every decision of a [Limiter], with no clock, lock, goroutine
// or randomness. It is for simulators; programs want a Limiter.
//
// Times are offsets from the Unix epoch, so that limiters on different hosts
// probe together. After each other method, call [Engine.Promote] until it
// reports false. An Engine must not be copied.
type Engine struct {
	mode       Mode
	bounds     controller.Config
	maxStreams int

	meter   signals.Meter
	law     controller.Controller
	breaker breaker.Machine
	tokens  tokens
	mix     mix
	slots   slots

	limits        controller.Decision
	now           time.Duration
	nextTick      time.Duration
	restLeft      int32 // events
	promptStreams int32 // in a row
	line          line
	ramp          ramp
	sampling      sampling
	answers       answers
	usual         usualCalls
	probes        probes
	backlog       backlog
	paused        pause
	counts        counters
}

// NewEngine returns an engine that has seen no call. It ignores the config's
// name, callback and logger.
func NewEngine(now time.Duration, config Config) (*Engine, error) {
	e := &Engine{now: now, slots: newSlots(), meter: *signals.NewMeter(now, signals.Tuning{})}
	e.law = *controller.New(now, &e.meter)
	e.breaker = *breaker.NewMachine()
	if err := e.Reconfigure(now, config); err != nil {
		return nil, err
	}
	e.tokens = newTokens(now, &e.limits)
	return e, nil
}

// Reconfigure applies a new config and keeps what was learned. On an error
// nothing changes.
func (e *Engine) Reconfigure(now time.Duration, config Config) error {
	switch {
	case config.Mode > Off:
		return fmt.Errorf("adaptive: Mode is %d: it must be Enforce, Shadow or Off", config.Mode)
	case config.MaxStreams < 0:
		return fmt.Errorf("adaptive: MaxStreams is %d: it must not be negative", config.MaxStreams)
	}
	bounds := config.law()
	bounds.Share = e.bounds.Share
	if err := e.setBounds(now, bounds); err != nil {
		return err
	}
	if config.Mode == Off && !e.breaker.Forced() { // it would never hear of a recovery
		e.breaker.Force(e.now, breaker.ForceClosed)
		e.breaker.Force(e.now, breaker.Automatic)
	}
	e.mode, e.maxStreams = config.Mode, cmp.Or(config.MaxStreams, DefaultMaxStreams)
	e.tick()
	return nil
}

func (e *Engine) setShare(now time.Duration, share controller.Share) error {
	bounds := e.bounds
	bounds.Share = share
	if err := e.setBounds(now, bounds); err != nil {
		return err
	}
	e.tick()
	return nil
}

func (e *Engine) setBounds(now time.Duration, bounds controller.Config) error {
	if err := e.law.Configure(bounds); err != nil {
		return fmt.Errorf("adaptive: %w", err)
	}
	e.dateUntimed(max(e.now, now))
	e.bounds, e.now = bounds, max(e.now, now)
	return nil
}

// ForceBreaker holds the breaker open or closed, or releases it.
func (e *Engine) ForceBreaker(now time.Duration, override breaker.Override) {
	e.advance(now)
	e.breaker.Force(e.now, override)
	e.tick()
}

// Finish reports how an admitted call ended. Every cancellation and timeout
// comes as [signals.TimedOut]. A stale or zero ticket is ignored.
func (e *Engine) Finish(now time.Duration, ticket Ticket, outcome signals.Outcome) {
	if e.slots.stageOf(ticket) < running || outcome == signals.Succeeded && e.succeedUntimed(ticket) {
		return
	}
	e.advance(now)
	switch at := e.slots.stageOf(ticket); {
	case at == streaming, at == silent && !e.streamsArePrompt():
		e.finishStream(ticket, outcome)
	case at != vacant: // or else the tick wrote it off
		e.counts.outcomes.count(e.conclude(ticket, outcome, vacant))
	}
}

// conclude learns from a call's answer, moves the call on, and returns the outcome as judged.
func (e *Engine) conclude(ticket Ticket, outcome signals.Outcome, next stage) signals.Outcome {
	ended := *e.slots.at(ticket)
	outcome, result := e.judge(ticket, outcome)
	if outcome == signals.Throttled {
		e.refundThrottled(&ended)
	}
	if ended.stage < overdue {
		e.meter.Record(e.now, ended.call, e.evidence(outcome, e.now-ended.call.Start))
	}
	if outcome == signals.Succeeded && ended.untimed {
		e.sampling.unheard++
	} else if outcome == signals.Succeeded || outcome == signals.TimedOut {
		e.counts.latencies.observe(e.now-ended.call.Start, 1+e.sampling.unheard)
		e.sampling.unheard = 0
	}
	e.slots.move(ticket, next)

	before := e.breaker.State()
	e.breaker.Report(e.now, ended.pass, result)
	// A slot freed by a fast failure would be refilled, and fail again, many
	// times over before the next tick.
	if outcome == signals.Failed || outcome == signals.Throttled || e.breaker.State() != before || e.limits.Baseline == 0 {
		e.tick()
	}
	return outcome
}

// advance moves the engine's time, never back, and retunes when that is due.
func (e *Engine) advance(now time.Duration) {
	if now < e.nextTick || e.rests(now) {
		e.now = max(e.now, now)
		return
	}
	e.dateUntimed(now)
	e.now = now
	e.tick()
}

func (e *Engine) tick() {
	e.watchUnfinished()
	e.meter.Patient, e.meter.Contested = e.line.blocked > 0, e.paused.doubted()
	e.meter.Pause(e.paused.taken(e.now))
	if e.breaker.State() == breaker.Closed {
		e.limits = e.law.Update(e.now)
	} else {
		e.limits = e.law.Hold(e.now)
	}
	e.nextTick = e.now + min(max(e.limits.Baseline/ticksPerRoundTrip, shortestTick), longestTick)
	e.breaker.SetPatience(e.patience())
	e.chooseFavoured()
	e.retuneTokens()
	e.chooseStride()
	e.chooseRest()
	elapsed := e.meter.Batch.Elapsed()
	e.backlog.drain(elapsed)
	e.ramp.follow(elapsed, e.meter.InFlight(), e.line.blocked > 0)
}

const (
	// ticksPerRoundTrip makes the loop's own delay small beside the backend's.
	ticksPerRoundTrip = 4
	// shortestTick keeps the law's cost negligible for the fastest backends.
	shortestTick = 50 * time.Microsecond
	// longestTick keeps stats fresh for the slowest.
	longestTick = 250 * time.Millisecond
)
