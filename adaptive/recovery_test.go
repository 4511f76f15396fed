package adaptive_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/breaker"
	"github.com/flyball-go/flyball/controller"
)

// These check that trouble which has passed leaves no trace.

func TestAPeriodicJobRecoversFromOneBadRun(t *testing.T) {
	for _, every := range []time.Duration{10 * time.Second, time.Hour} {
		for name, down := range map[string]call{"failing": takes(ms, errBackend), "failing slowly": variedFailure(), "hanging": takes(3*time.Second, context.DeadlineExceeded)} {
			synctest.Test(t, func(t *testing.T) {
				l := newLimiter(t, adaptive.Config{})
				for run := range 8 {
					if run == 3 {
						burst(l, 200, down)
					} else if lost := burst(l, 200, takes(20*ms, nil)); lost > 2 {
						t.Errorf("every %v, %s: run %d lost %d", every, name, run, lost)
					}
					time.Sleep(every)
				}
			})
		}
	}
}

func TestABurstAfterAnIdleSpellDoesNotPassAForcedBreaker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLimiter(t, adaptive.Config{})
		l.ForceBreaker(breaker.ForceOpen)
		time.Sleep(time.Hour)
		if lost := burst(l, 200, takes(20*ms, nil)); lost != 200 {
			t.Errorf("refused %d of 200", lost)
		}
	})
}

func TestADeadBackendGetsOnlyPartOfEachLargeBurst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLimiter(t, adaptive.Config{})
		load{rate: 100, span: 5 * time.Second, call: takes(ms, errBackend)}.on(l)
		for range 3 {
			time.Sleep(10 * time.Second)
			before := l.Stats().Total.Admitted
			burst(l, 2000, takes(ms, errBackend))
			if sent := l.Stats().Total.Admitted - before; sent > 384 {
				t.Errorf("sent %d", sent)
			}
		}
	})
}

func TestABreakerThatWasLongForcedOpenProbesSoonAfterItsRelease(t *testing.T) {
	for refused := range 5 { // which decides how many calls a probe passes over
		synctest.Test(t, func(t *testing.T) {
			l := newLimiter(t, adaptive.Config{})
			l.ForceBreaker(breaker.ForceOpen)
			burst(l, refused, takes(20*ms, nil))
			time.Sleep(time.Hour)
			l.ForceBreaker(breaker.Automatic)
			if rejection, ok := errors.AsType[*adaptive.Rejection](l.Do(t.Context(), takes(20*ms, nil))); ok {
				if rejection.RetryAfter > time.Second {
					t.Fatalf("told to wait %v", rejection.RetryAfter)
				}
				time.Sleep(rejection.RetryAfter)
			}
			if err := l.Do(t.Context(), takes(20*ms, nil)); err != nil {
				t.Error(err)
			}
		})
	}
}

// variedFailure fails each call a millisecond later than the last.
func variedFailure() call {
	var mu sync.Mutex
	var latency time.Duration
	return func(ctx context.Context) error {
		mu.Lock()
		latency = latency%(200*ms) + ms
		fail := takes(latency, errBackend)
		mu.Unlock()
		return fail(ctx)
	}
}

func overloaded(t *testing.T) *adaptive.Limiter {
	t.Helper()
	l := newLimiter(t, adaptive.Config{})
	load{rate: 500, span: time.Second, call: pool()}.on(l)
	if got := (load{rate: 3000, span: 2 * time.Second, call: pool()}).on(l); got.refused == 0 {
		t.Fatalf("there was no overload: %+v", got)
	}
	return l
}

func TestAnOverloadIsForgottenAfterAHealthyDay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := overloaded(t)
		load{rate: 0.2, span: 24 * time.Hour, call: takes(20*ms, nil)}.on(l)
		if lost := burst(l, 500, takes(20*ms, nil)); lost > 0 {
			t.Errorf("lost %d", lost)
		}
	})
}

func TestStatsSayHealthyAfterAnIdleDayAndNeverWithTheBreakerOpen(t *testing.T) {
	for name, down := range map[string]call{"failing": takes(ms, errBackend), "hanging": takes(time.Hour, nil)} {
		synctest.Test(t, func(t *testing.T) {
			l := overloaded(t)
			time.Sleep(24 * time.Hour)
			if control := l.Stats().Control; control != controller.Healthy {
				t.Errorf("after an idle day: %v", control)
			}
			load{rate: 500, span: time.Second, call: pool()}.on(l)
			done := load{rate: 500, span: 20 * time.Second, call: down}.start(l)
			defer done()
			healthy, open := 0, 0
			watch(l, 19*time.Second, func(stats adaptive.Stats) {
				if stats.Breaker == breaker.Closed {
					return
				}
				if open++; stats.Control == controller.Healthy {
					healthy++
				}
			})
			if healthy > 0 || open == 0 {
				t.Errorf("%s: open for %d ms, and healthy for %d of them", name, open, healthy)
			}
		})
	}
}
