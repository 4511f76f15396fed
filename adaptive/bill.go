package adaptive

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/flyball-go/flyball/signals"
)

// Settle gives the true cost of the call made with ctx, which comes from
// [WithCost]. It may come before or after the call ends. What was overpaid is
// returned, and a debt delays later calls. Of several attempts only the last is
// settled, and only once.
func Settle(ctx context.Context, cost float64) error {
	b := DemandOf(ctx).bill
	if b == nil {
		return errors.New("adaptive: there is no cost to settle: the context does not come from WithCost")
	}
	if err := checkCost(cost); err != nil {
		return err
	}
	b.mu.Lock()
	charges := b.charges
	b.charges = nil
	b.mu.Unlock()
	for _, c := range charges {
		c.settle(cost)
	}
	return nil
}

// Settles reports whether the demand's cost is an estimate that [Settle] may correct.
func (d Demand) Settles() bool { return d.estimated }

// OnSettle lets a [Gate] that took tokens of its own hear of the true cost. It
// replaces what an earlier attempt registered for the same gate, and a nil settle
// only drops that. A gate that is a struct with a slice, map or func in it cannot be
// told from others, so pass a pointer to it.
func (d Demand) OnSettle(gate Gate, settle func(cost float64)) {
	if d.Settles() {
		d.bill.replace(gate, settle)
	}
}

// A bill lists the pending charges of one estimate.
type bill struct {
	mu      sync.Mutex
	charges []charge
}

type charge struct {
	gate   Gate
	settle func(cost float64)
}

// replace only drops the gate's charge if settle is nil. It reports whether there was one.
func (b *bill) replace(gate Gate, settle func(cost float64)) (found bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	before := len(b.charges)
	b.charges = slices.DeleteFunc(b.charges, func(c charge) bool { return sameGate(c.gate, gate) })
	found = len(b.charges) < before
	if settle != nil {
		b.charges = append(b.charges, charge{gate, settle})
	}
	return found
}

// sameGate is == for gates that allow it. A func or a map, on which == would panic, is
// the same if it is the very same value.
func sameGate(a, b Gate) bool {
	if value := reflect.ValueOf(a); !value.Comparable() {
		return value == reflect.ValueOf(b)
	}
	return a == b
}

// A PassHook tells a gate that took tokens of its own how a [Pass] ended. As in a limiter,
// a call that is throttled or cancelled is not settled.
type PassHook struct {
	// Gate is the one given to [Demand.OnSettle].
	Gate Gate
	// End is called once, by the first Done or Cancel of the pass or a copy. Refund is true
	// after Cancel, unless the call is already settled. The hook may then serve another pass.
	End func(refund bool)

	generation atomic.Uint64 // so that a pass which has ended cannot reach a later call
}

// SetHook gives the pass its one hook. The demand is that of the admitted call.
func (p *Pass) SetHook(hook *PassHook, demand Demand) {
	p.hook = hookUse{hook: hook, generation: hook.generation.Load()}
	if demand.Settles() {
		p.hook.bill = demand.bill
	}
}

// A hookUse is one call's use of a hook. The zero value does nothing.
type hookUse struct {
	hook       *PassHook
	generation uint64
	bill       *bill // nil unless the cost is an estimate
}

func (u *hookUse) report(callErr error) {
	if u.bill != nil && classify(callErr) == signals.Throttled && u.hook.generation.Load() == u.generation {
		u.bill.replace(u.hook.Gate, nil)
	}
}

func (u *hookUse) done(callErr error) {
	if u.report(callErr); u.endsNow() {
		u.hook.End(false)
	}
}

func (u *hookUse) cancel() {
	if u.endsNow() {
		u.hook.End(u.bill == nil || u.bill.replace(u.hook.Gate, nil))
	}
}

// endsNow is true for only one caller.
func (u *hookUse) endsNow() bool {
	return u.hook != nil && u.hook.generation.CompareAndSwap(u.generation, u.generation+1)
}
