package sim

import (
	"time"

	"github.com/flyball-go/flyball/sim/scenario"
)

// quotaBurst is how much unused quota a backend with no window lets a client save up.
const quotaBurst = 250 * time.Millisecond

// A quota counts a backend's calls, by leaky bucket or by fixed window.
type quota struct {
	used float64
	asOf time.Duration
}

func (q *quota) spend() { q.used++ }

func (q *quota) exhausted(now time.Duration, p *scenario.Phase) bool {
	var allowed float64
	if p.QuotaWindow > 0 {
		allowed = max(p.Quota.Over(p.QuotaWindow), 1)
		if q.asOf < now.Truncate(p.QuotaWindow) {
			q.used = 0
		}
	} else {
		allowed = max(p.Quota.Over(quotaBurst), 2)
		q.used = max(min(q.used, allowed)-p.Quota.Over(now-q.asOf), 0)
	}
	q.asOf = now
	return q.used+1 > allowed
}
