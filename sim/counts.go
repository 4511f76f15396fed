package sim

import "github.com/flyball-go/flyball/adaptive"

// Counts sorts attempts by how they ended.
type Counts struct {
	// Good attempts succeeded, delayed by at most three mean unloaded latencies.
	// A pause, and the time in which its backlog or a clump drains, is not delay.
	Good int
	// Late ones succeeded or were refused, but later than that.
	Late int
	// Failed ones were admitted, and failed, were throttled or timed out.
	Failed int
	// Refused ones were turned away in good time.
	Refused int
	// Unscored ones were cancelled, would have failed at any load, or needed no worker.
	Unscored int
}

// Attempts adds the counts up.
func (c Counts) Attempts() int { return c.Good + c.Late + c.Failed + c.Refused + c.Unscored }

// Share divides a count by the scored attempts. It is zero if there are none.
func (c Counts) Share(count int) float64 {
	return float64(count) / float64(max(c.Attempts()-c.Unscored, 1))
}

// score lets a bad answer cancel a good one.
func (c Counts) score() int { return c.Good - c.Late - c.Failed }

func (c *Counts) add(other Counts, times int) {
	c.Good += times * other.Good
	c.Late += times * other.Late
	c.Failed += times * other.Failed
	c.Refused += times * other.Refused
	c.Unscored += times * other.Unscored
}

// Sum adds up the counts of some steps.
func Sum(steps []Step) (sum Counts) {
	for i := range steps {
		sum.add(steps[i].Counts, 1)
	}
	return sum
}

// ByPriority holds counts for each priority, from the lowest.
type ByPriority [adaptive.Critical - adaptive.Low + 1]Counts

// Of returns one priority's counts.
func (b *ByPriority) Of(p adaptive.Priority) Counts { return b[p-adaptive.Low] }

// Present lists the priorities that had attempts, from the highest.
func (b *ByPriority) Present() []adaptive.Priority {
	var present []adaptive.Priority
	for p := adaptive.Critical; p >= adaptive.Low; p-- {
		if b.Of(p).Attempts() > 0 {
			present = append(present, p)
		}
	}
	return present
}

func (b *ByPriority) sum() (sum Counts) {
	for _, counts := range b {
		sum.add(counts, 1)
	}
	return sum
}
