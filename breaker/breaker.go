// Package breaker provides a circuit breaker: it opens when nearly every call
// fails for a while, probes the backend, and lets traffic return gradually.
//
// Package adaptive has one built in. Use this package to have a breaker alone.
package breaker

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/flyball-go/flyball/internal/outbox"
)

// ErrOpen is returned in place of a call that the breaker refused.
var ErrOpen = errors.New("breaker: open")

// A Breaker is safe for concurrent use and runs no goroutine. Most callers want
// [Breaker.Do]; [Breaker.Allow] leaves the judging of results to the caller.
type Breaker struct {
	origin  time.Time
	changes outbox.Outbox

	mu      sync.Mutex
	machine *Machine
}

// New returns a closed breaker, or an error that names the bad field.
func New(config Config) (*Breaker, error) {
	machine := NewMachine()
	if err := machine.Configure(config); err != nil {
		return nil, err
	}
	return &Breaker{origin: time.Now(), machine: machine}, nil
}

// Do runs call unless the breaker refuses it with [ErrOpen]. An error or a
// panic is a failure, but for [context.Canceled], which shows nothing.
func (b *Breaker) Do(ctx context.Context, call func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	pass, ok := b.Allow()
	if !ok {
		return ErrOpen
	}
	result := Failure
	defer func() { b.Report(pass, result) }()
	err := call(ctx)
	if err == nil {
		result = Success
	} else if errors.Is(err, context.Canceled) {
		result = Inconclusive
	}
	return err
}

// Allow reports whether a call may go ahead. If so, give its result to
// [Breaker.Report], once.
func (b *Breaker) Allow() (pass Pass, ok bool) {
	b.step(func(now time.Duration) { pass, ok = b.machine.Allow(now) })
	return pass, ok
}

// Report records how an allowed call ended.
func (b *Breaker) Report(pass Pass, result Result) {
	b.step(func(now time.Duration) { b.machine.Report(now, pass, result) })
}

// Force holds the breaker open or closed until it is called with [Automatic].
func (b *Breaker) Force(override Override) {
	b.step(func(now time.Duration) { b.machine.Force(now, override) })
}

// State returns the current state.
func (b *Breaker) State() State {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.machine.State()
}

// RetryAfter returns the time until the next probe is due, or zero when closed.
func (b *Breaker) RetryAfter() (delay time.Duration) {
	b.step(func(now time.Duration) { delay = b.machine.RetryAfter(now) })
	return delay
}

// step runs move under the lock, then announces any change of state outside it.
func (b *Breaker) step(move func(now time.Duration)) {
	b.mu.Lock()
	from, onChange := b.machine.State(), b.machine.config.OnChange
	move(time.Since(b.origin))
	to := b.machine.State()
	announce := to != from && onChange != nil
	if announce {
		b.changes.Post(func() { onChange(from, to) })
	}
	b.mu.Unlock()
	if announce {
		b.changes.Deliver()
	}
}
