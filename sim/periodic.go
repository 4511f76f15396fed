package sim

import (
	"time"

	"github.com/flyball-go/flyball/sim/trace"
)

// schedulePeriodic sets the phase's first clump and first pauses.
func (w *world) schedulePeriodic() {
	p, from := w.phase, max(w.now, 1)
	if p.Clumps.Size > 0 && w.scenario.Trace == nil {
		w.atNextMultiple(from, p.Clumps.Every, clump)
	}
	if p.BackendPauses.Length > 0 {
		w.atNextMultiple(from, p.BackendPauses.Every, backendPause)
	}
	if p.LimiterPauses.Length > 0 {
		w.atNextMultiple(from, p.LimiterPauses.Every, limiterPause)
	}
}

func (w *world) atNextMultiple(from, period time.Duration, kind eventKind) {
	if at := (from + period - 1).Truncate(period); at < w.phaseEndsAt {
		w.agenda.add(at, reference{kind: kind})
	}
}

func (w *world) sendClump() {
	p := w.phase
	perWorker := float64(p.Clumps.Size) * (1 - p.CacheHits.Share) / float64(max(p.Workers, 1))
	w.grace.extend(w.now, drainTime(stretch(p.MeanService(), perWorker), w.backend.load()))
	for range p.Clumps.Size {
		w.startRequest(openLoop, 0, trace.UnknownSize)
	}
	w.atNextMultiple(w.now+1, p.Clumps.Every, clump)
}

func (w *world) pauseBackend() {
	pauses := w.phase.BackendPauses
	w.backend.pause(w.now, pauses.Length)
	w.excusePause(pauses.Length, 1)
	w.atNextMultiple(w.now+1, pauses.Every, backendPause)
}

// pauseLimiter takes the instances in turn, since processes do not pause together.
func (w *world) pauseLimiter() {
	pauses, instances := w.phase.LimiterPauses, w.phase.Instances
	w.instances[w.limiterPauses%instances].pause(w.now, pauses.Length)
	w.limiterPauses++
	w.excusePause(pauses.Length, 1/float64(instances))
	w.atNextMultiple(w.now+1, pauses.Every, limiterPause)
}

// excusePause starts the grace period of a pause that holds up a share of the traffic.
func (w *world) excusePause(length time.Duration, share float64) {
	load := w.backend.load()
	w.grace.extend(w.now, length+drainTime(stretch(length, load*share), load))
}
