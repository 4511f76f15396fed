package sim

import (
	"math/rand/v2"
	"time"

	"github.com/flyball-go/flyball/sim/scenario"
)

// loops are the callers who repeat a call that uses no worker.
type loops struct {
	// seeds is their own, so that how often they call does not change the other traffic.
	seeds  *rand.PCG
	active [Endless + 1][]bool // by kind and caller
}

func loopOf(p *scenario.Phase, kind CallKind) scenario.Loop {
	switch kind {
	case LongPoll:
		return p.LongPolls
	case BadInput:
		return p.BadInputs
	case Endless:
		return p.EndlessCalls
	case Ordinary, CacheHit:
	}
	return scenario.Loop{}
}

// startLoops spreads new callers over one cycle, so that they are not in step.
func (w *world) startLoops() {
	for kind := LongPoll; kind <= Endless; kind++ {
		loop, active := loopOf(w.phase, kind), &w.loops.active[kind]
		for caller := range loop.Callers {
			if caller == len(*active) {
				*active = append(*active, false)
			}
			if !(*active)[caller] {
				w.repeatCall(kind, caller, stretch(loop.Latency+loop.Think, uniform(w.loops.seeds)))
			}
		}
	}
}

func (w *world) repeatCall(kind CallKind, caller int, delay time.Duration) {
	loop := loopOf(w.phase, kind)
	active := caller < loop.Callers && w.now+delay < w.length
	if w.loops.active[kind][caller] = active; active {
		a := w.newRequest(caller, 1, w.loops.seeds.Uint64())
		a.Kind, a.unloaded = kind, loop.Latency
		w.after(delay, a.due(attemptStart))
	}
}
