package breaker_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball/breaker"
)

var errDown = errors.New("down")

func newBreaker(t *testing.T, config breaker.Config) *breaker.Breaker {
	t.Helper()
	b, err := breaker.New(config)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// drive offers a hundred calls a second for a span, and counts those let through.
func drive(b *breaker.Breaker, span time.Duration, answer func() error) (passed int) {
	for end := time.Now().Add(span); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
		if err := b.Do(context.Background(), func(context.Context) error { return answer() }); !errors.Is(err, breaker.ErrOpen) {
			passed++
		}
	}
	return passed
}

func fails() error { return errDown }
func works() error { return nil }

func expect(t *testing.T, b *breaker.Breaker, want breaker.State) {
	t.Helper()
	if got := b.State(); got != want {
		t.Fatalf("the breaker is %v, want %v", got, want)
	}
}

func TestAnOutageOpensProbesAndCloses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var seen []breaker.State
		b := newBreaker(t, breaker.Config{OnChange: func(_, to breaker.State) { seen = append(seen, to) }})
		drive(b, 900*time.Millisecond, fails)
		expect(t, b, breaker.Closed)
		drive(b, 200*time.Millisecond, fails)
		expect(t, b, breaker.Open)
		if probes := drive(b, time.Minute, fails); probes < 20 || probes > 120 {
			t.Errorf("%d of 6000 calls probed the dead backend", probes)
		}
		drive(b, 2*time.Second, works)
		if want := []breaker.State{breaker.Open, breaker.HalfOpen, breaker.Closed}; !slices.Equal(seen, want) {
			t.Errorf("the states were %v, want %v", seen, want)
		}
	})
}

// probe waits for the next call that an open breaker lets through.
func probe(b *breaker.Breaker) breaker.Pass {
	for {
		if pass, ok := b.Allow(); ok {
			return pass
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func TestTrafficReturnsGradually(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBreaker(t, breaker.Config{})
		drive(b, 2*time.Second, fails)
		pass := probe(b)
		var room []int
		for out := 1; ; {
			b.Report(pass, breaker.Success)
			if out--; b.State() == breaker.Closed {
				break
			}
			for next, ok := b.Allow(); ok; next, ok = b.Allow() {
				pass = next
				out++
			}
			room = append(room, out)
		}
		if want := []int{4, 8, 16}; !slices.Equal(room, want) {
			t.Errorf("calls let through at once: %v, want %v", room, want)
		}
	})
}

func TestARelapseReopens(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBreaker(t, breaker.Config{})
		drive(b, 2*time.Second, fails)
		b.Report(probe(b), breaker.Success)
		expect(t, b, breaker.HalfOpen)
		drive(b, 2*time.Second, fails)
		expect(t, b, breaker.Open)
	})
}

func TestLostTrialsCannotHoldTheBreakerOpen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBreaker(t, breaker.Config{})
		drive(b, 2*time.Second, fails)
		probe(b)
		b.Report(probe(b), breaker.Inconclusive)
		b.Report(probe(b), breaker.Success)
		for range 10 {
			probe(b)
		}
		drive(b, 5*time.Second, works)
		expect(t, b, breaker.Closed)
	})
}

func TestAResultFromAnEarlierStateIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBreaker(t, breaker.Config{})
		early, _ := b.Allow()
		drive(b, 2*time.Second, fails)
		b.Report(early, breaker.Success)
		expect(t, b, breaker.Open)
	})
}

func TestWhatIsNotAnOutage(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for name, answer := range map[string]func() error{
		"cancellations": func() error { return context.Canceled },
		"four calls in five fail": func() error {
			if random.IntN(5) > 0 {
				return errDown
			}
			return nil
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			if passed := drive(newBreaker(t, breaker.Config{}), 5*time.Minute, answer); passed != 30_000 {
				t.Errorf("%s: %d of 30000 calls passed", name, passed)
			}
		})
	}
}

func TestAPanicIsAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBreaker(t, breaker.Config{Failures: 2, Patience: time.Millisecond})
		for range 2 {
			func() {
				defer func() {
					if recover() == nil {
						t.Error("the panic was swallowed")
					}
				}()
				drive(b, time.Millisecond, func() error { panic("bug") })
			}()
			time.Sleep(time.Second)
		}
		expect(t, b, breaker.Open)
	})
}

func TestForcing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBreaker(t, breaker.Config{})
		b.Force(breaker.ForceOpen)
		if passed := drive(b, time.Minute, works); passed != 0 || b.RetryAfter() <= 0 {
			t.Errorf("forced open: %d calls passed, retry after %v", passed, b.RetryAfter())
		}
		b.Force(breaker.Automatic)
		drive(b, 2*time.Second, works)
		expect(t, b, breaker.Closed)

		b.Force(breaker.ForceClosed)
		if passed := drive(b, time.Minute, fails); passed != 6000 {
			t.Errorf("forced closed: %d of 6000 calls passed", passed)
		}
		b.Force(breaker.Automatic)
		drive(b, 2*time.Second, fails)
		expect(t, b, breaker.Open)
	})
}

func TestACallbackMayUseTheBreaker(t *testing.T) {
	var b *breaker.Breaker
	b = newBreaker(t, breaker.Config{OnChange: func(_, to breaker.State) {
		if to == breaker.Open {
			b.Force(breaker.ForceClosed)
		}
	}})
	b.Force(breaker.ForceOpen)
	expect(t, b, breaker.Closed)
}

func TestBadConfigNamesTheField(t *testing.T) {
	for field, config := range map[string]breaker.Config{
		"Failures":         {Failures: -1},
		"Patience":         {Patience: -1},
		"MaxProbeInterval": {MaxProbeInterval: -1},
	} {
		if _, err := breaker.New(config); err == nil || !strings.Contains(err.Error(), field) {
			t.Errorf("%s: error is %v", field, err)
		}
	}
}
