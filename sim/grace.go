package sim

import "time"

const (
	// drainMargin allows for a backlog that drains more slowly than on average.
	drainMargin = 2
	// maxDrainLoad keeps a grace period short where the backend has almost no spare capacity.
	maxDrainLoad = 0.8
)

// A graceClock counts the time that is not scored as delay: that of a pause, and
// that in which the backlog of a pause or a clump drains. No limiter can foresee
// either, and a queue that drains by itself is not overload.
type graceClock struct {
	end   time.Duration // of the latest grace period
	total time.Duration // up to end
}

func (g *graceClock) extend(now, length time.Duration) {
	if added := now + length - max(g.end, now); added > 0 {
		g.end, g.total = now+length, g.total+added
	}
}

func (g *graceClock) elapsed(now time.Duration) time.Duration { return g.total - max(g.end-now, 0) }

// drainTime is the grace for a backlog that would keep all the workers busy for so
// long. Under overload it would never drain, and has none.
func drainTime(backlog time.Duration, load float64) time.Duration {
	if load >= 1 {
		return 0
	}
	return stretch(backlog, drainMargin/(1-min(load, maxDrainLoad)))
}
