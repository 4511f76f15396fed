package adaptive_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/breaker"
)

// In these, odd callers share a limiter with ordinary ones, and nothing tells their calls apart.

// A loop is callers who each make one call after another.
type loop struct {
	callers int
	stagger time.Duration // between their first calls
	timeout time.Duration
	think   time.Duration
	call    call
}

// start runs the callers until the function that it returns is called.
func (o loop) start(l *adaptive.Limiter) (stop func()) {
	running, cancel := context.WithCancel(context.Background())
	var callers sync.WaitGroup
	for caller := range o.callers {
		callers.Go(func() {
			for time.Sleep(time.Duration(caller) * o.stagger); running.Err() == nil; time.Sleep(o.think) {
				ctx, cancel := context.WithTimeout(running, o.timeout)
				_ = l.Do(ctx, o.call)
				cancel()
			}
		})
	}
	return func() {
		cancel()
		callers.Wait()
	}
}

func TestHealthChecksAreNoBaselineForRealTraffic(t *testing.T) {
	for _, alone := range []time.Duration{3 * time.Second, time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			l := newLimiter(t, adaptive.Config{})
			defer loop{callers: 1, timeout: time.Second, think: time.Second, call: takes(200*time.Microsecond, nil)}.start(l)()
			for _, quiet := range []time.Duration{alone, time.Hour} {
				time.Sleep(quiet)
				if got := (load{rate: 500, span: 30 * time.Second, call: takes(100*ms, nil)}).on(l); got.offered-got.served >= 500 {
					t.Errorf("after %v of checks alone: %+v", quiet, got)
				}
			}
		})
	}
}

func TestACallerWhoGivesUpOnEndlessCallsSparesTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLimiter(t, adaptive.Config{})
		others := load{rate: 10, span: 2 * time.Minute, call: takes(20*ms, nil)}.start(l)
		time.Sleep(10 * time.Second)
		defer loop{callers: 1, timeout: 200 * ms, think: 100 * ms, call: takes(time.Hour, nil)}.start(l)()
		if got, opened := others(), l.Stats().Total.Transitions[breaker.Open]; got.servedShare() < 0.99 || opened > 0 {
			t.Errorf("%+v, and the breaker opened %d times", got, opened)
		}
	})
}

func TestARetryLoopOnABadInputSparesTheRest(t *testing.T) {
	for _, outage := range []time.Duration{0, 5 * time.Second} {
		for _, after := range []time.Duration{0, 30 * time.Second} {
			synctest.Test(t, func(t *testing.T) {
				l, began := newLimiter(t, adaptive.Config{}), time.Now()
				others := load{rate: 5, span: 10 * time.Minute, call: func(ctx context.Context) error {
					if since := time.Since(began); since >= after && since < after+outage {
						return takes(ms, errBackend)(ctx)
					}
					return takes(50*ms, nil)(ctx)
				}}.start(l)
				time.Sleep(after)
				defer loop{callers: 1, timeout: time.Second, think: 10 * ms, call: takes(ms, errBackend)}.start(l)()
				if got := others(); got.servedShare() < 0.9 {
					t.Errorf("from %v, with an outage of %v: %+v", after, outage, got)
				}
			})
		}
	}
}

func TestLongPollsSpareQuickCalls(t *testing.T) {
	for _, stagger := range []time.Duration{0, 33 * ms} {
		for _, after := range []time.Duration{0, 10 * time.Second} {
			synctest.Test(t, func(t *testing.T) {
				l := newLimiter(t, adaptive.Config{})
				others := load{rate: 10, span: after + 3*time.Minute, call: pool()}.start(l)
				time.Sleep(after)
				defer loop{callers: 300, stagger: stagger, timeout: time.Minute, think: 50 * ms, call: takes(10*time.Second, nil)}.start(l)()
				if got := others(); got.servedShare() < 0.99 {
					t.Errorf("polls %v apart, after %v: %+v", stagger, after, got)
				}
			})
		}
	}
}
