package rules

import (
	"context"
	"slices"
	"time"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/internal/static"
)

// staticClaims returns the claims on static limits, which rank first.
func staticClaims(claims []claim) []claim {
	count := 0
	for count < len(claims) && claims[count].static != nil {
		count++
	}
	return claims[:count]
}

// takeTokens finds the rules that match now, and takes tokens from every static limit
// among them or from none.
func (s *Set) takeTokens(ctx context.Context, request *adaptive.Request, room []claim, d *static.Decision) []claim {
	claims := s.plan.Load().match(room, request)
	statics := staticClaims(claims)
	if *d = (static.Decision{}); len(statics) == 0 {
		return claims
	}
	locals := 0
	for i := range statics {
		c, key := &statics[i], static.Key{}
		if c.identify != nil {
			key = c.identify(ctx, request)
		}
		if c.static.Identify(&c.Claim, key); !c.static.IsExact() {
			locals++
		}
	}
	d.At = s.now()
	for i := range locals {
		statics[i].static.Examine(&statics[i].Claim, d)
	}
	for i := range locals {
		statics[i].static.Commit(&statics[i].Claim, d)
	}
	// Exact limits' keys may be on different servers, so they are asked in turn.
	for i := locals; i < len(statics) && d.Refuser == nil; i++ {
		if statics[i].static.TakeExactly(ctx, &statics[i].Claim, d); d.Refuser != nil {
			s.settle(statics[:i], d.At, 0)
		}
	}
	return claims
}

// awaitTokens follows a refusal by a static limit. After an error, d is the last refusal.
func (s *Set) awaitTokens(ctx context.Context, request *adaptive.Request, claims []claim, d *static.Decision) ([]claim, error) {
	retry := static.Retry{Wait: request.Demand.Wait, Interrupt: s.closing}
	defer retry.End()
	for d.Refuser != nil {
		if err := retry.After(ctx, d); err != nil {
			return claims, err
		}
		if s.closed.Load() {
			return claims, errClosed()
		}
		claims = s.takeTokens(ctx, request, claims[:0], d)
	}
	return claims, nil
}

// settle corrects what a call took to its true cost, which is zero if it was never made.
func (s *Set) settle(statics []claim, taken time.Duration, cost float64) {
	now := s.now()
	for i := range statics {
		statics[i].static.Settle(&statics[i].Claim, now, taken, cost)
	}
}

// ruleOf returns the rule of a limit that one of the claims is on.
func ruleOf(claims []claim, limit *static.Limit) *rule {
	return claims[slices.IndexFunc(claims, func(c claim) bool { return c.static == limit })].rule
}
