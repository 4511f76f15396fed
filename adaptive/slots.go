package adaptive

import (
	"github.com/flyball-go/flyball/breaker"
	"github.com/flyball-go/flyball/signals"
)

// A Ticket names one waiting or admitted call in an [Engine]. It goes stale
// when the call ends. The zero Ticket names no call.
type Ticket struct {
	index      int32
	generation uint32
}

// stage is where a call stands. Each stage is a ring of slots, oldest first.
type stage int32

const (
	vacant stage = iota
	waiting
	running
	overdue // running for so long that it no longer counts against the adaptive cap
	stages
)

type slot struct {
	previous, next int32
	generation     uint32
	stage          stage
	pass           breaker.Pass
	call           signals.Call
}

// slots keeps every unfinished call, reusing memory so that a call allocates
// nothing. The first slots are the rings' heads, and hold no call.
type slots struct {
	table []slot
	count [stages]int
}

func newSlots() slots {
	table := make([]slot, stages)
	for head := range int32(stages) {
		table[head].previous, table[head].next = head, head
	}
	return slots{table: table}
}

// claim returns a ticket for a new call at the given stage.
func (s *slots) claim(at stage) Ticket {
	ticket := s.newest(vacant)
	if s.count[vacant] == 0 {
		ticket = Ticket{index: int32(len(s.table))}
		s.table = append(s.table, slot{previous: ticket.index, next: ticket.index})
		s.count[vacant]++
	}
	s.move(ticket, at)
	return ticket
}

func (s *slots) vacate(ticket Ticket) {
	s.move(ticket, vacant)
	s.at(ticket).generation++
}

// move makes a call the newest of a stage.
func (s *slots) move(ticket Ticket, to stage) {
	moved := s.at(ticket)
	s.table[moved.previous].next, s.table[moved.next].previous = moved.next, moved.previous
	s.count[moved.stage]--

	head := &s.table[to]
	moved.stage, moved.previous, moved.next = to, head.previous, int32(to)
	s.table[head.previous].next = ticket.index
	head.previous = ticket.index
	s.count[to]++
}

// at returns a ticket's slot, which is valid until the next claim.
func (s *slots) at(ticket Ticket) *slot { return &s.table[ticket.index] }

// stageOf is vacant for a stale or zero ticket.
func (s *slots) stageOf(ticket Ticket) stage {
	if found := s.at(ticket); found.generation == ticket.generation {
		return found.stage
	}
	return vacant
}

func (s *slots) oldest(at stage) Ticket { return s.ticket(s.table[at].next) }
func (s *slots) newest(at stage) Ticket { return s.ticket(s.table[at].previous) }

func (s *slots) ticket(index int32) Ticket { return Ticket{index, s.table[index].generation} }
