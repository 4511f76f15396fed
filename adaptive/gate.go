package adaptive

import (
	"context"
	"time"
)

// A Gate decides on the requests that a wrapper reads. A [Limiter] is one, and
// so are a limiter for each key and a set of rules.
type Gate interface {
	// Admit may change the request's Demand, and keeps no reference to the request.
	// Its errors are those of [Limiter.Acquire].
	Admit(ctx context.Context, request *Request) (Pass, error)
}

// A Request is what a wrapper knows of a call, in terms that HTTP and gRPC share.
type Request struct {
	Method string // empty for gRPC
	Path   string // the URL's, or gRPC's full method name
	Route  string // the router's pattern, where there is one
	Host   string // to which the call goes
	Peer   string // the address from which an inbound call came, as "host:port"
	Header Header // nil if there is none
	Demand Demand
}

// A Header is an [net/http.Header] or gRPC metadata.
type Header interface {
	// Values ignores the name's letter case.
	Values(name string) []string
}

// A Quota is where a caller stands against a static limit.
type Quota struct {
	Name string
	// Limit is the tokens allowed in each Window. It is zero where no static limit applies.
	Limit  float64
	Window time.Duration
	// Remaining tokens can be spent now, and more come after Reset.
	Remaining float64
	Reset     time.Duration
}

// A Pass is a gate's leave to make one call: a [Permit] from each limiter that
// had a say. Its methods are theirs, and as harmless to repeat.
type Pass struct {
	// Quota is that of the static limit which is nearest to being spent.
	Quota Quota

	first [2]Permit // enough for most, with no allocation
	more  []Permit
	hook  hookUse
}

// Admit makes a limiter a [Gate].
func (l *Limiter) Admit(ctx context.Context, request *Request) (Pass, error) {
	permit, err := l.AcquireFor(ctx, request.Demand)
	return Pass{first: [2]Permit{permit}}, err
}

// Add includes a permit in the pass.
func (p *Pass) Add(permit Permit) {
	for i := range p.first {
		if p.first[i].limiter == nil {
			p.first[i] = permit
			return
		}
	}
	p.more = append(p.more, permit)
}

// each reaches every permit, even if a limiter's OnChange panics.
func (p *Pass) each(do func(Permit)) {
	if len(p.more) > 0 {
		defer eachOf(p.more, do)
	}
	if p.first[1].limiter != nil {
		defer do(p.first[1])
	}
	do(p.first[0])
}

// eachOf recurses, since a defer in a loop would move do to the heap.
func eachOf(permits []Permit, do func(Permit)) {
	if len(permits) > 1 {
		defer eachOf(permits[1:], do)
	}
	do(permits[0])
}

// Done is [Permit.Done].
func (p *Pass) Done(callErr error) {
	p.hook.done(callErr)
	p.each(func(permit Permit) { permit.Done(callErr) })
}

// Cancel is [Permit.Cancel]. It also gives back the gate's own tokens.
func (p *Pass) Cancel() {
	defer p.hook.cancel() // last, since it may wait for Redis
	p.each(Permit.Cancel)
}

// Streaming is [Permit.Streaming].
func (p *Pass) Streaming(firstErr error) {
	p.hook.report(firstErr)
	p.each(func(permit Permit) { permit.Streaming(firstErr) })
}

// Yield is [Permit.Yield], once for all.
func (p *Pass) Yield() {
	var keenest Permit
	p.each(func(permit Permit) { keenest.yields = keenest.yields || permit.yields })
	keenest.Yield()
}
