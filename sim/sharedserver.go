package sim

import (
	"time"

	"github.com/flyball-go/flyball/sim/scenario"
)

// A sharedServer serves all its calls at once, and at one speed. So one number, the
// service that each has received, tells when every one of them ends.
type sharedServer struct {
	*backendState
	calls    int
	ends     eventHeap // each at the value of received that ends the call
	accepted uint64

	received float64 // in nanoseconds of unloaded service, since the server was last empty
	speed    float64
	asOf     time.Duration
	checkAt  time.Duration // the earliest workCheck known to be on the agenda

	oracleLimit int // for oraclePhase
	oraclePhase *scenario.Phase
}

func (s *sharedServer) queued() int { return max(s.calls-s.phase.Workers, 0) }

func (s *sharedServer) stored() int { return len(s.ends) }

func (s *sharedServer) accept(now time.Duration, a *attempt) {
	s.advance(now)
	s.calls++
	s.accepted++
	a.droppable = true
	s.ends.push(event{time.Duration(s.received) + a.work, s.accepted, a.due(answer)})
	s.reschedule(now)
}

func (s *sharedServer) drop(now time.Duration, a *attempt) {
	s.calls--
	a.droppable = false
	s.reschedule(now)
}

func (s *sharedServer) wake(now time.Duration) {
	if now >= s.checkAt {
		s.checkAt = never
		s.reschedule(now)
	}
}

func (s *sharedServer) pause(now, _ time.Duration) {
	s.advance(now)
	s.asOf = s.resumesAt
}

func (s *sharedServer) advance(now time.Duration) {
	if now > s.asOf {
		s.received += s.speed * float64(now-s.asOf)
		s.asOf = now
	}
}

func (s *sharedServer) reschedule(now time.Duration) {
	s.advance(now)
	s.answerFinished()
	s.speed = 0
	if s.calls == 0 {
		s.received = 0 // keeps its precision
		return
	}
	if s.phase.Workers == 0 {
		return
	}
	slowdown := s.slowdown(s.calls)
	s.speed = 1 / slowdown
	// Most arrivals only put the next end off, and then the check already set will do.
	if at := s.asOf + stretch(s.ends[0].at-time.Duration(s.received), slowdown) + 1; at < s.checkAt {
		s.checkAt = at
		s.agenda.add(at, reference{kind: workCheck})
	}
}

func (s *sharedServer) answerFinished() {
	for ; len(s.ends) > 0; s.ends.removeFirst() {
		end := s.ends[0]
		waited := end.about.live() && end.about.attempt.droppable
		if !waited && s.scenario.DropsAbandoned {
			continue // drop has counted it
		}
		if float64(end.at) > s.received {
			return
		}
		s.calls--
		if waited {
			end.about.attempt.droppable = false
			s.agenda.add(s.asOf+s.phase.Network, end.about)
		}
	}
}

// slowdown is the factor by which each of so many calls is slower than it would be alone.
func (s *sharedServer) slowdown(calls int) float64 {
	workers := s.phase.Workers
	contention := s.contention(max(calls-workers, 0))
	if s.scenario.Discipline == scenario.Batching {
		return contention * (1 + float64(calls-1)/float64(workers))
	}
	return contention * max(float64(calls)/float64(workers), 1)
}
