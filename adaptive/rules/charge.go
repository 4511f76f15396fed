package rules

import (
	"slices"
	"time"

	"github.com/flyball-go/flyball/adaptive"
)

// A charge is what an open pass took from static limits. It is reused, so that a call allocates nothing.
type charge struct {
	hook    adaptive.PassHook
	statics []claim // in room, unless there are too many
	room    [usualClaims]claim
	taken   time.Duration
}

// trackCharge lets [adaptive.Settle] correct what an admitted call took, and its pass refund it.
func (s *Set) trackCharge(pass *adaptive.Pass, demand adaptive.Demand, statics []claim, taken time.Duration) {
	if demand.Settles() {
		charged := slices.Clone(statics) // Settle may come after the pass has ended
		demand.OnSettle(s, func(cost float64) { s.settle(charged, taken, cost) })
	}
	if len(statics) > 0 {
		c := s.newCharge()
		c.statics, c.taken = append(c.room[:0], statics...), taken
		pass.SetHook(&c.hook, demand)
	}
}

func (s *Set) newCharge() *charge {
	if c, ok := s.spareCharges.Get().(*charge); ok {
		return c
	}
	c := new(charge)
	c.hook.Gate = s
	c.hook.End = func(refund bool) {
		if refund {
			s.settle(c.statics, c.taken, 0)
		}
		s.spareCharges.Put(c)
	}
	return c
}
