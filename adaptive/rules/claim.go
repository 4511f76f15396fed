package rules

import (
	"cmp"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/internal/static"
)

// A claim is a rule's part in one call.
type claim struct {
	*rule
	// The claim's Cost is what a rule or the call set. Short also marks an adaptive
	// limit in shadow mode that would have refused.
	static.Claim
}

// match appends the claims on a call, and sets its priority.
func (p *plan) match(claims []claim, request *adaptive.Request) []claim {
	claims = p.tree.match(claims, request, request.Path)
	// Some routers resolve ".." and some do not, so such a path meets the rules of both readings.
	resolved, climbs := resolve(request.Path)
	if climbs {
		claims = p.tree.match(claims, request, resolved)
	}
	if p.setsDemand {
		adjust(claims, &request.Demand, climbs)
	} else {
		for i := range claims {
			claims[i].Cost = request.Demand.Cost
		}
	}
	return claims
}

// adjust applies the rules' priorities and costs. The last rule wins, but a path
// that can be read in two ways gains nothing by it.
func adjust(claims []claim, demand *adaptive.Demand, ambiguous bool) {
	var ranker, pricer *rule
	lowest, dearest := demand.Priority, 0.0
	for i := range claims {
		r := claims[i].rule
		if r.enforces() && r.priority != nil {
			ranker, lowest = r.orLater(ranker), min(lowest, *r.priority)
		}
		if r.enforces() && r.cost > 0 {
			pricer, dearest = r.orLater(pricer), max(dearest, r.cost, 1)
		}
	}
	priority, cost := lowest, dearest
	if ranker != nil && !ambiguous {
		priority = *ranker.priority
	}
	if pricer != nil && !ambiguous {
		cost = pricer.cost
	}
	demand.Priority = priority
	for i := range claims {
		claims[i].Cost = cmp.Or(demand.Cost, claims[i].shadowCost(pricer), cost)
	}
}

func (r *rule) orLater(other *rule) *rule {
	if other != nil && other.position > r.position {
		return other
	}
	return r
}

// shadowCost is the cost of a rule in shadow mode, which counts against its own limit alone.
func (r *rule) shadowCost(pricer *rule) float64 {
	if r.enforces() || r.orLater(pricer) != r {
		return 0
	}
	return r.cost
}
