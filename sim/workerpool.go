package sim

import "time"

// longQueue is the length from which abandoned calls are merged.
const longQueue = 1 << 16

// A workerPool gives each call a worker of its own, in order of arrival. A call
// that has a worker runs to its end.
type workerPool struct {
	*backendState
	busy    int
	queue   ring[job]
	dropped int // jobs in the queue that will be skipped
	// The oldest calls of a very long queue, whose callers have left, are kept only
	// as a count and a sum, so that an endless overload takes bounded memory.
	merged     int
	mergedWork float64
	mergedEnd  reference // any one of theirs
}

type job struct {
	work time.Duration
	end  reference
}

func (p *workerPool) queued() int { return p.merged + p.queue.size - p.dropped }

func (p *workerPool) stored() int { return p.queue.size }

func (p *workerPool) accept(now time.Duration, a *attempt) {
	p.skipDropped()
	for p.queue.size >= longQueue && !p.queue.first().end.live() {
		p.merged++
		p.mergedWork += float64(p.queue.first().work)
		p.mergedEnd = p.queue.pop().end
	}
	a.droppable = true
	p.queue.push(job{a.work, a.due(workEnd)})
	p.reschedule(now)
}

func (p *workerPool) drop(time.Duration, *attempt) { p.dropped++ }

func (p *workerPool) skipDropped() {
	for p.dropped > 0 && !p.queue.first().end.live() {
		p.queue.pop()
		p.dropped--
	}
}

func (p *workerPool) wake(now time.Duration) {
	p.busy--
	p.reschedule(now)
}

func (p *workerPool) pause(_, by time.Duration) { p.agenda.heap.postpone(workEnd, by) }

func (p *workerPool) reschedule(now time.Duration) {
	for p.busy < p.phase.Workers && p.queued() > 0 {
		j := p.takeOldest()
		p.busy++
		if p.phase.Contention > 0 {
			j.work = stretch(j.work, p.contention(p.queued()))
		}
		p.agenda.add(p.runsFrom(now)+j.work, j.end)
	}
}

func (p *workerPool) takeOldest() job {
	if p.merged > 0 {
		j := job{time.Duration(p.mergedWork / float64(p.merged)), p.mergedEnd}
		p.merged--
		p.mergedWork = max(p.mergedWork-float64(j.work), 0)
		return j
	}
	p.skipDropped()
	j := p.queue.pop()
	if j.end.live() {
		j.end.attempt.droppable = false
	}
	return j
}
