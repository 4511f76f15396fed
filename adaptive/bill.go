package adaptive

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"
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

// replace only drops the gate's charge if settle is nil.
func (b *bill) replace(gate Gate, settle func(cost float64)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.charges = slices.DeleteFunc(b.charges, func(c charge) bool { return sameGate(c.gate, gate) })
	if settle != nil {
		b.charges = append(b.charges, charge{gate, settle})
	}
}

// sameGate is == for gates that allow it. A func or a map, on which == would panic, is
// the same if it is the very same value.
func sameGate(a, b Gate) bool {
	if value := reflect.ValueOf(a); !value.Comparable() {
		return value == reflect.ValueOf(b)
	}
	return a == b
}
