package keyed_test

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/keyed"
	"github.com/flyball-go/flyball/breaker"
)

func newGroup(t testing.TB, config keyed.Config) *keyed.Group {
	t.Helper()
	g, err := keyed.New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(g.Close)
	return g
}

func call(g *keyed.Group, host string) error {
	pass, err := g.Admit(context.Background(), &adaptive.Request{Host: host})
	pass.Done(nil)
	return err
}

func keys(g *keyed.Group) []string { return slices.Sorted(maps.Keys(maps.Collect(g.All()))) }

func TestTheLongestUnusedKeyGoesUnlessItIsInUse(t *testing.T) {
	g := newGroup(t, keyed.Config{MaxKeys: 4})
	permit, err := g.Limiter("busy").Acquire(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer permit.Done(nil)
	g.Limiter("tripped").ForceBreaker(breaker.ForceOpen)
	for key := range strings.FieldsSeq("a b a c") {
		g.Limiter(key)
	}
	if got, want := keys(g), []string{"a", "busy", "c", "tripped"}; !slices.Equal(got, want) || g.Evictions() != 1 {
		t.Errorf("the table has %v after %d evictions, want %v", got, g.Evictions(), want)
	}
}

func TestTheBoundHoldsWhenEveryKeyIsInUse(t *testing.T) {
	g := newGroup(t, keyed.Config{MaxKeys: 20})
	for key := range 100 {
		g.Limiter(strconv.Itoa(key)).ForceBreaker(breaker.ForceOpen)
	}
	if g.Len() != 20 {
		t.Errorf("the table has %d keys", g.Len())
	}
}

func heapBytes() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestLongKeysAreToldApartAndNotKept(t *testing.T) {
	g := newGroup(t, keyed.Config{KeyInName: true})
	stem, before := strings.Repeat("k", 200_000), heapBytes()
	for i := range 100 {
		long := stem + strconv.Itoa(i)
		if first := g.Limiter(long); first != g.Limiter(long) {
			t.Fatal("one key has two limiters")
		}
		g.Limiter(long[len(long)-10:]) // short, but part of a long text
	}
	if perKey := (heapBytes() - before) / 200; len(keys(g)) != 200 || perKey > 10_000 {
		t.Errorf("%d keys of %d bytes each", len(keys(g)), perKey)
	}
}

func TestAHitAllocatesNothing(t *testing.T) {
	g := newGroup(t, keyed.Config{})
	for _, key := range []string{"short", strings.Repeat("long", 1000)} {
		if allocations := testing.AllocsPerRun(100, func() { g.Limiter(key) }); allocations > 0 {
			t.Errorf("%v allocations for a key of %d bytes", allocations, len(key))
		}
	}
}

func TestCountsNeverFall(t *testing.T) {
	g := newGroup(t, keyed.Config{MaxKeys: 3})
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			var last adaptive.Counts
			for i := range 500 {
				if err := call(g, strconv.Itoa(i%7)); err != nil {
					t.Error(err)
				}
				total := g.Stats().Total
				if total.Offered < last.Offered || total.Succeeded < last.Succeeded {
					t.Errorf("%d offered and %d succeeded, after %d and %d", total.Offered, total.Succeeded, last.Offered, last.Succeeded)
				}
				last = total
			}
		})
	}
	callers.Wait()
}

func TestStatsSumTheKeys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGroup(t, keyed.Config{MaxKeys: 3})
		for key := range strings.FieldsSeq("gone a b tripped") {
			for range 50 {
				if err := g.Limiter(key).Do(t.Context(), func(context.Context) error { time.Sleep(10 * time.Millisecond); return nil }); err != nil {
					t.Fatal(err)
				}
			}
		}
		g.Limiter("tripped").ForceBreaker(breaker.ForceOpen)
		for _, key := range []string{"a", "b"} {
			if _, err := g.Limiter(key).Acquire(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		stats := g.Stats()
		if stats.Total.Succeeded != 200 || stats.InFlight != 2 || stats.Breaker != breaker.Open || stats.Latency.Round(time.Millisecond) != 10*time.Millisecond {
			t.Errorf("got %+v", stats)
		}
	})
}

func TestReconfigureReachesOldAndNewKeys(t *testing.T) {
	g := newGroup(t, keyed.Config{})
	g.Limiter("old")
	changes := 0
	if err := g.Reconfigure(adaptive.Config{Mode: adaptive.Shadow, OnChange: func(adaptive.Change) { changes += g.Len() }}); err != nil {
		t.Fatal(err)
	}
	if err := g.Reconfigure(adaptive.Config{MinRate: -1}); err == nil {
		t.Error("a bad config was taken")
	}
	if old, fresh := g.Limiter("old").Stats().Mode, g.Limiter("new").Stats().Mode; old != adaptive.Shadow || fresh != adaptive.Shadow || changes != 1 {
		t.Errorf("the modes are %v and %v after %d changes", old, fresh, changes)
	}
}

func TestCloseRefusesOldAndNewKeysWithoutNamingThem(t *testing.T) {
	g := newGroup(t, keyed.Config{Limiter: adaptive.Config{Name: "tenants"}})
	g.Limiter("old")
	g.Close()
	for _, key := range []string{"old", "new"} {
		if r, ok := errors.AsType[*adaptive.Rejection](call(g, key)); !ok || r.Reason != adaptive.LimiterClosed || r.Name != "tenants" {
			t.Errorf("%s: got %v", key, r)
		}
	}
}

func TestBadConfigNamesTheField(t *testing.T) {
	for field, config := range map[string]keyed.Config{"MaxKeys": {MaxKeys: -1}, "MinRate": {Limiter: adaptive.Config{MinRate: -1}}} {
		if _, err := keyed.New(config); err == nil || !strings.Contains(err.Error(), field) {
			t.Errorf("%s: error is %v", field, err)
		}
	}
}

func TestAGroupOfOneKeyHasThatKeysStats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGroup(t, keyed.Config{})
		limiter := g.Limiter("a")
		end := func(outcome error) {
			_ = limiter.Do(t.Context(), func(context.Context) error { time.Sleep(20 * time.Millisecond); return outcome })
		}
		for range 100 {
			end(nil)
		}
		end(adaptive.ThrottledFor(30 * time.Second))
		if sum, own := g.Stats(), limiter.Stats(); !reflect.DeepEqual(sum, own) || sum.PausedFor == 0 {
			t.Errorf("in a pause, the group has\n%+v\nand its key\n%+v", sum, own)
		}
	})
}
