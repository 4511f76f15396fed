package rules

import (
	"context"
	"errors"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/internal/static"
)

// usualClaims is the number of rules that a call can match without allocating.
const usualClaims = 8

// Admit asks every rule that matches the call. If one refuses, the others
// keep none of its tokens. A rule's priority is written to the request's Demand.
func (s *Set) Admit(ctx context.Context, request *adaptive.Request) (pass adaptive.Pass, err error) {
	if err := s.canAdmit(ctx, request); err != nil {
		return pass, err
	}
	var room [usualClaims]claim
	var decision static.Decision
	claims := s.takeTokens(ctx, request, room[:0], &decision)
	if decision.Refuser != nil {
		if claims, err = s.awaitTokens(ctx, request, claims, &decision); err != nil {
			return pass, s.turnAway(ctx, request, ruleOf(claims, decision.Refuser), err)
		}
	}
	granted := false
	defer func() { // also if the user's code panics: a key function, OnChange or the logger
		if !granted {
			s.settle(staticClaims(claims), decision.At, 0)
			pass.Cancel()
			pass = adaptive.Pass{}
		}
	}()
	if refuser, err := s.acquire(ctx, request, claims, &decision, &pass); err != nil {
		return pass, s.turnAway(ctx, request, refuser, err)
	}
	s.admitted(ctx, request, claims)
	s.trackCharge(&pass, request.Demand, staticClaims(claims), decision.At)
	pass.Quota, granted = decision.Quota, true
	return pass, nil
}

func errClosed() error { return &adaptive.Rejection{Reason: adaptive.LimiterClosed} }

func (s *Set) canAdmit(ctx context.Context, request *adaptive.Request) error {
	if s.closed.Load() {
		return errClosed()
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	_, err := request.Demand.Charge()
	return err
}

// acquire holds the call for as long as a leaky bucket said, and then adds each
// adaptive limit's permit to the pass. An error comes with the rule that the call ended at.
func (s *Set) acquire(ctx context.Context, request *adaptive.Request, claims []claim, d *static.Decision, pass *adaptive.Pass) (*rule, error) {
	if d.Delay > 0 {
		if err := s.sleep(ctx, d.Delay); err != nil {
			return ruleOf(claims, d.Pacer), err
		}
	}
	var blocking *claim
	for {
		refuser, err := askLimiters(ctx, request, claims, blocking, pass)
		if err == nil {
			return nil, nil
		}
		if rejection, ok := errors.AsType[*adaptive.Rejection](err); !request.Demand.Wait || !ok || rejection.Reason == adaptive.LimiterClosed {
			return refuser.rule, err
		}
		pass.Cancel()
		*pass, blocking = adaptive.Pass{}, refuser
	}
}

// askLimiters lets a call wait only at the limit that it asks first, which is
// blocking if that is set: a permit held while it waited would look like a hung call.
func askLimiters(ctx context.Context, request *adaptive.Request, claims []claim, blocking *claim, pass *adaptive.Pass) (*claim, error) {
	wait := request.Demand.Wait
	if blocking != nil {
		if err := blocking.ask(ctx, request, wait, pass); err != nil {
			return blocking, err
		}
		wait = false
	}
	for i := range claims {
		if c := &claims[i]; c.limiters != nil && c != blocking {
			if err := c.ask(ctx, request, wait, pass); err != nil {
				return c, err
			}
			wait = false
		}
	}
	return nil, nil
}

func (c *claim) ask(ctx context.Context, request *adaptive.Request, wait bool, pass *adaptive.Pass) error {
	limiter, demand := c.limiters.shared, request.Demand
	if limiter == nil {
		limiter = c.limiters.of(c.identify(ctx, request))
	}
	if demand.Cost != c.Cost { // a rule's cost is no estimate, so it is never settled
		demand = adaptive.Demand{Priority: demand.Priority, Stream: demand.Stream, Cost: c.Cost}
	}
	demand.Wait = wait
	permit, err := limiter.AcquireFor(ctx, demand)
	c.Short = err == nil && c.mode == adaptive.Shadow && permit == adaptive.Permit{}
	pass.Add(permit)
	return err
}

// turnAway records that a call ended at a rule, and returns its error.
func (s *Set) turnAway(ctx context.Context, request *adaptive.Request, r *rule, err error) error {
	counts := r.record.of(request.Demand.Priority)
	rejection, isRefusal := errors.AsType[*adaptive.Rejection](err)
	if !isRefusal {
		counts.gaveUp.Add(1)
		return err
	}
	counts.refused[rejection.Reason].Add(1)
	if s.log.wants(ctx, refused) {
		s.logDecision(ctx, request, r, refused, rejection.Reason.String)
	}
	return err
}

func (s *Set) admitted(ctx context.Context, request *adaptive.Request, claims []claim) {
	logs := s.log.wants(ctx, admitted)
	for i := range claims {
		c := &claims[i]
		c.record.of(request.Demand.Priority).admitted.Add(1)
		if c.Short {
			s.wouldRefuse(ctx, request, c)
		} else if logs {
			s.logDecision(ctx, request, c.rule, admitted, nil)
		}
	}
}

func (s *Set) wouldRefuse(ctx context.Context, request *adaptive.Request, c *claim) {
	explain := c.shadowReason
	if c.static != nil { // a limiter counts its own
		reason := c.static.Reason(&c.Claim)
		c.record.of(request.Demand.Priority).wouldRefuse[reason].Add(1)
		explain = reason.String
	}
	if s.log.wants(ctx, wouldRefuse) {
		s.logDecision(ctx, request, c.rule, wouldRefuse, explain)
	}
}
