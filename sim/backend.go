package sim

import (
	"time"

	"github.com/flyball-go/flyball/signals"
	"github.com/flyball-go/flyball/sim/scenario"
)

const (
	// worstContention bounds the factor by which a queue slows service.
	worstContention = 20
	// quickestRefusal is the least time in which a backend can say no.
	quickestRefusal = 500 * time.Microsecond
)

// A backend takes calls, and puts their answers on the agenda.
type backend struct {
	*backendState
	server server
	quota  quota
}

// backendState is what a backend shares with its server.
type backendState struct {
	scenario  *scenario.Scenario
	phase     *scenario.Phase
	agenda    *agenda
	resumesAt time.Duration // the end of the latest pause
}

// A server divides the workers among the calls that need them.
type server interface {
	accept(now time.Duration, a *attempt)
	// drop forgets a call whose caller is leaving, if it still can.
	drop(now time.Duration, a *attempt)
	// wake handles a workEnd or workCheck event that the server set.
	wake(now time.Duration)
	// reschedule follows a change of phase.
	reschedule(now time.Duration)
	// pause is told that resumesAt has moved, and by how much work is put off.
	pause(now, by time.Duration)
	// queued counts the calls beyond the workers, and stored those that take memory.
	queued() int
	stored() int
	// hasRoom is the oracle's test, when it may admit so many calls more than usual.
	hasRoom(extra float64) bool
}

func newBackend(s *scenario.Scenario, agenda *agenda) backend {
	state := &backendState{scenario: s, agenda: agenda}
	if s.Discipline == scenario.FIFO {
		return backend{backendState: state, server: &workerPool{backendState: state}}
	}
	return backend{backendState: state, server: &sharedServer{backendState: state, checkAt: never}}
}

func (b *backend) enterPhase(now time.Duration, p *scenario.Phase) {
	b.phase = p
	b.server.reschedule(now)
}

func (b *backend) pause(now, length time.Duration) {
	if by := now + length - b.runsFrom(now); by > 0 {
		b.resumesAt = now + length
		b.server.pause(now, by)
	}
}

// call sets the attempt's outcome, and sees to its answer if it is to have one.
func (b *backend) call(now time.Duration, a *attempt) {
	if b.phase.Outage == scenario.Hang {
		return
	}
	if outcome, refused := b.refusal(now, a.Kind); refused {
		a.Outcome = outcome
		b.agenda.add(b.runsFrom(now)+max(b.phase.Network, quickestRefusal), a.due(answer))
		return
	}
	if a.doomed {
		a.Outcome = signals.Failed
	}
	switch a.Kind {
	case Ordinary:
		b.quota.spend()
		b.server.accept(now, a)
	case CacheHit, LongPoll, BadInput:
		b.agenda.add(b.runsFrom(now)+a.unloaded, a.due(answer))
	case Endless:
	}
}

// abandon is told that an attempt's caller is leaving.
func (b *backend) abandon(now time.Duration, a *attempt) {
	if b.scenario.DropsAbandoned && a.droppable {
		b.server.drop(now, a)
	}
}

// refusal returns the answer that a call would get at once, if any.
func (b *backend) refusal(now time.Duration, kind CallKind) (signals.Outcome, bool) {
	switch p := b.phase; {
	case p.Outage != scenario.NoOutage:
		return signals.Failed, true
	case kind != Ordinary:
		return signals.Succeeded, false
	case p.Quota > 0 && b.quota.exhausted(now, p):
		return signals.Throttled, true
	default:
		return signals.Failed, p.MaxQueue > 0 && b.server.queued() >= p.MaxQueue
	}
}

// runsFrom is now, or the end of the pause under way.
func (s *backendState) runsFrom(now time.Duration) time.Duration { return max(now, s.resumesAt) }

// contention is the factor by which so many queued calls stretch service.
func (s *backendState) contention(queued int) float64 {
	return min(1+s.phase.Contention*float64(queued)/float64(s.phase.Workers), worstContention)
}
