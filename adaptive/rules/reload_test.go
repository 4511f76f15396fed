package rules_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball/adaptive/rules"
)

func TestAReloadKeepsWhatWasSpent(t *testing.T) {
	forEachStaticKind(t, func(t *testing.T, kind string) {
		rule := func(key string, limit int) string {
			return fmt.Sprintf("name: r, key: '%s', %s: {limit: %d, per: 1h}", key, kind, limit)
		}
		set := newSet(t, rule("header:tenant", 10))
		admitted(set, asTenant("a", "/"), 7)
		apply(t, set, "name: first, cost: 1", rule("Header: TENANT", 10)+", path: /*")
		wantAdmitted(t, set, asTenant("a", "/"), 10, 3)
		apply(t, set, rule("header:tenant", 5))
		wantAdmitted(t, set, asTenant("b", "/"), 10, 5)
		apply(t, set, rule("header:tenant", 10))
		wantAdmitted(t, set, asTenant("a", "/"), 10, 0)
		wantAdmitted(t, set, asTenant("c", "/"), 20, 10)
		apply(t, set, rule("client", 10))
		wantAdmitted(t, set, asTenant("a", "/"), 20, 10)
		if got := verdicts(set, 0).Admitted; got != 35 {
			t.Errorf("the rule counts %d admitted, want 35", got)
		}
	})
}

func TestAReloadKeepsWhatALimiterLearned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		set := newSet(t, "name: r, adaptive: {}")
		for range 200 {
			pass, _ := set.Admit(t.Context(), new(get("/")))
			time.Sleep(20 * time.Millisecond)
			pass.Done(nil)
		}
		apply(t, set, "name: r, adaptive: {version: 1, max_rate: 7, gains: {tolerance: 0.1}}")
		if got := set.Stats().Rules[0].Adaptive; got.Baseline.Round(time.Millisecond) != 20*time.Millisecond || got.Rate > 7 {
			t.Errorf("the baseline is %v and the rate %v", got.Baseline, got.Rate)
		}
	})
}

// synctest fails the test if a goroutine outlasts it.
func TestAThousandReloadsUnderLoadDropAndLeakNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		version := func(i int) []string {
			return []string{
				fmt.Sprintf("name: service, adaptive: {max_rate: %d}", 1e6+i),
				fmt.Sprintf("name: tenant, key: 'header:tenant', sliding_window: {limit: %d, per: 1s}", 1e6+i),
				fmt.Sprintf("name: static%d, key: client, token_bucket%s", i, ample),
				fmt.Sprintf("name: adaptive%d, key: client, adaptive: {}", i),
			}
		}
		set := newSet(t, version(0)...)
		var callers sync.WaitGroup
		var calls atomic.Uint64
		for i := range 8 {
			callers.Go(func() {
				for range 1000 {
					pass, err := set.Admit(t.Context(), new(asTenant(strconv.Itoa(i), "/")))
					if calls.Add(1); err != nil {
						t.Error(err)
					}
					time.Sleep(time.Millisecond)
					pass.Done(nil)
				}
			})
		}
		var early int64
		for i := range 1000 {
			if apply(t, set, version(i+1)...); i == 100 {
				early = heapBytes()
			}
			time.Sleep(time.Millisecond)
		}
		callers.Wait()
		grown, stats := heapBytes()-early, set.Stats()
		service := stats.Rules[0].Adaptive
		if service.Total.Succeeded != calls.Load() || service.InFlight != 0 || verdicts(set, 1).Admitted != calls.Load() {
			t.Errorf("of %d calls, %d succeeded and %d are in flight", calls.Load(), service.Total.Succeeded, service.InFlight)
		}
		if stats.Reloads.Succeeded != 1000 || grown > 100_000 {
			t.Errorf("the heap grew by %d bytes over %d reloads", grown, stats.Reloads.Succeeded)
		}
	})
}

// A folder is where a watched file lives.
type folder struct {
	*testing.T
	dir string
}

func (f folder) at(name string) string { return filepath.Join(f.dir, name) }

func (f folder) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func named(name string) []byte { return file("name: " + name + ", adaptive: {}") }

func (f folder) write(name string, text []byte) { f.must(os.WriteFile(f.at(name), text, 0o600)) }

func (f folder) watch() *rules.Set {
	set, err := rules.Watch(f.at("rules.yaml"), rules.Options{})
	f.must(err)
	f.Cleanup(set.Close)
	return set
}

func (f folder) expect(set *rules.Set, name string, succeeded, failed uint64) {
	f.Helper()
	time.Sleep(time.Second)
	if got := set.Stats(); got.Rules[0].Name != name || got.Reloads.Succeeded != succeeded || got.Reloads.Failed != failed {
		f.Errorf("the rule is %s after %+v, want %s after %d good and %d bad", got.Rules[0].Name, got.Reloads, name, succeeded, failed)
	}
}

func TestWatchFollowsEdits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := folder{t, t.TempDir()}
		f.write("rules.yaml", named("a"))
		set := f.watch()
		f.expect(set, "a", 0, 0)

		info, err := os.Stat(f.at("rules.yaml"))
		f.must(err)
		f.write("rules.yaml", named("b"))
		f.must(os.Chtimes(f.at("rules.yaml"), info.ModTime(), info.ModTime()))
		f.expect(set, "b", 1, 0)

		f.write("new", named("c"))
		f.must(os.Rename(f.at("new"), f.at("rules.yaml")))
		f.expect(set, "c", 2, 0)

		f.must(os.Remove(f.at("rules.yaml")))
		f.expect(set, "c", 2, 1)
		f.write("rules.yaml", named("d")[:len(named("d"))-len("}\n")])
		f.expect(set, "c", 2, 2)
		f.expect(set, "c", 2, 2)
		if err := set.Stats().Reloads.Err; err == nil || !strings.Contains(err.Error(), "rules.yaml: yaml: line") {
			t.Errorf("the error is %v", err)
		}
		f.write("rules.yaml", named("c"))
		f.expect(set, "c", 3, 2)
		f.must(set.Stats().Reloads.Err)
	})
}

func TestWatchFollowsAConfigMap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := folder{t, t.TempDir()}
		publish := func(name string) {
			f.must(os.Mkdir(f.at(name), 0o700))
			f.write(name+"/rules.yaml", named(name))
			f.must(os.Symlink(name, f.at("..data_tmp")))
			f.must(os.Rename(f.at("..data_tmp"), f.at("..data")))
		}
		publish("a")
		f.must(os.Symlink("..data/rules.yaml", f.at("rules.yaml")))
		set := f.watch()
		publish("b")
		f.must(os.RemoveAll(f.at("a")))
		f.expect(set, "b", 1, 0)
	})
}

func TestWatchNeedsAGoodFileToStart(t *testing.T) {
	f := folder{t, t.TempDir()}
	f.write("bad.yaml", file("name: r, key: 'func:absent', adaptive: {}"))
	for _, name := range []string{"absent.yaml", "bad.yaml", "."} {
		if _, err := rules.Watch(f.at(name), rules.Options{}); err == nil || !strings.Contains(err.Error(), f.at(name)) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// halves are a file in two writes. The first alone is valid, with a limit of 10 for 1000.
var halves = [2]string{"rules:\n  - name: b\n    fixed_window:\n      per: 1h\n      limit: 10", "00\n"}

func (f folder) append(text string) {
	file, err := os.OpenFile(f.at("rules.yaml"), os.O_WRONLY|os.O_APPEND, 0)
	f.must(err)
	_, err = file.WriteString(text)
	f.must(errors.Join(err, file.Close()))
}

func TestWatchSkipsAFileThatIsStillChanging(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := folder{t, t.TempDir()}
		f.write("rules.yaml", named("a"))
		set := f.watch()
		time.Sleep(450 * time.Millisecond) // so that the next poll sees the first half
		f.write("rules.yaml", []byte(halves[0]))
		time.Sleep(350 * time.Millisecond)
		f.append(halves[1])
		f.expect(set, "b", 1, 0)
		wantAdmitted(t, set, get("/"), 20, 20)
	})
}

func TestWatchStartsWithTheWholeFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := folder{t, t.TempDir()}
		f.write("rules.yaml", []byte(halves[0]))
		f.must(os.Chtimes(f.at("rules.yaml"), time.Now(), time.Now())) // by the bubble's clock
		time.AfterFunc(100*time.Millisecond, func() { f.append(halves[1]) })
		wantAdmitted(t, f.watch(), get("/"), 20, 20)
		time.Sleep(time.Second)
	})
}

// Prometheus takes a counter that falls for one that started again from zero.
func TestShadowRefusalsAreCountedForAsLongAsARuleHasItsName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		set, counted := newSet(t, "name: r, cost: 1"), uint64(0)
		for _, limit := range []string{
			"fixed_window: {limit: 1, per: 1h}", "adaptive: {max_rate: 1}", "key: client, adaptive: {max_rate: 1}", "fixed_window: {limit: 1, per: 1h}",
		} {
			apply(t, set, "name: r, mode: shadow, "+limit)
			if got := verdicts(set, 0).WouldRefuse.Sum(); got != counted {
				t.Errorf("the reload to %s took the count from %d to %d", limit, counted, got)
			}
			admitted(set, get("/"), 10)
			counted = verdicts(set, 0).WouldRefuse.Sum()
		}
		if counted < 20 {
			t.Errorf("only %d calls would have been refused", counted)
		}
	})
}
