package signals

import (
	"math"
	"time"
)

// faintest is the weight at which old calls stop fading. They then count for
// nothing beside one new call, but an idle window still reads its last latency.
const faintest = 1e-9

// A Window is an exponentially weighted moving average of every signal: what
// happened one half-life ago counts half as much as what happens now.
//
// Calls and the time they came in fade alike, and each signal is a ratio of the
// two. So a window is right from its first sample, and after an idle spell.
type Window struct{ Reading }

// fold adds a batch that is spread evenly over its own elapsed time.
func (w *Window) fold(batch *tally, halfLife time.Duration) {
	age := math.Ln2 * batch[elapsedNanos] / float64(max(halfLife, 1))
	if age == 0 {
		w.tally.add(batch, 1)
		return
	}
	lost := -math.Expm1(-age)
	w.fade(1 - lost)
	w.tally.add(batch, lost/age) // the mean weight of an instant in the batch
}

// Reseed replaces what the window knows of latency with a reading's, for when
// a change of load has made the past misleading.
func (w *Window) Reseed(from *Reading) {
	weight := min(ratio(w.tally[timed], from.tally[timed]), 1)
	for i := timed; i < sums; i++ {
		w.tally[i] = weight * from.tally[i]
	}
}

func (w *Window) fade(kept float64) {
	keptOfCalls := kept
	if calls := w.tally[timed] + w.tally[failed]; calls*kept < faintest {
		keptOfCalls = min(ratio(faintest, calls), 1)
	}
	for i := range w.tally {
		if i < succeeded {
			w.tally[i] *= kept
		} else {
			w.tally[i] *= keptOfCalls
		}
	}
}
