// Package gclimit offers an adaptive limiter as a [core.Limiter], for programs
// written against github.com/platinummonkey/go-concurrency-limits.
package gclimit

import (
	"context"
	"errors"

	"github.com/platinummonkey/go-concurrency-limits/core"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/internal/wrap"
)

// An Option changes a [Limiter].
type Option func(*Limiter)

// WithWait has each call wait for as long as its context allows, rather than be
// refused, as that library's blocking limiters do.
func WithWait() Option { return func(l *Limiter) { l.wait = true } }

// A Limiter is a [core.Limiter]. A call's priority and cost are those of its context.
type Limiter struct {
	admission wrap.Admission
	wait      bool
}

// New returns a limiter of its own, or an error that names the bad field of config.
func New(config adaptive.Config, options ...Option) (*Limiter, error) {
	limiter, err := adaptive.New(config)
	if err != nil {
		return nil, err
	}
	return From(limiter, options...), nil
}

// From returns a limiter that asks gate, which sees nothing of a call but its demand.
func From(gate adaptive.Gate, options ...Option) *Limiter {
	l := new(Limiter)
	l.admission.SetGate(gate)
	for _, option := range options {
		option(l)
	}
	return l
}

// Acquire asks to make one call. Of the listener's methods, OnSuccess reports a
// success and OnIgnore nothing. OnDropped reports a failure or, if ctx has ended, a timeout.
func (l *Limiter) Acquire(ctx context.Context) (core.Listener, bool) {
	pass, err := l.admission.Ask(ctx, &adaptive.Request{Demand: adaptive.Demand{Wait: l.wait}})
	if err != nil {
		return nil, false
	}
	pass.Yield()
	return &listener{ctx, pass}, true
}

// String is what that library's interceptors put into their refusals.
func (l *Limiter) String() string { return "adaptive limiter" }

type listener struct {
	ctx  context.Context
	pass adaptive.Pass
}

var errDropped = errors.New("gclimit: call dropped")

func (l *listener) OnSuccess() { l.pass.Done(nil) }
func (l *listener) OnIgnore()  { l.pass.Done(adaptive.ErrInconclusive) }
func (l *listener) OnDropped() { l.pass.Done(wrap.OrContextError(l.ctx, errDropped)) }
