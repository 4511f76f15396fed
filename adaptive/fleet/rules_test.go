package fleet_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/fleet"
	"github.com/flyball-go/flyball/adaptive/httplimit"
	"github.com/flyball-go/flyball/adaptive/rules"
	"github.com/flyball-go/flyball/internal/redistest"
)

func newSet(t *testing.T, node *fleet.Node, each ...string) *rules.Set {
	t.Helper()
	set := must(rules.New(rules.Config{}, rules.Options{Fleet: node}))
	t.Cleanup(set.Close)
	apply(t, set, each...)
	return set
}

// apply takes each rule as the inside of a YAML mapping.
func apply(t *testing.T, set *rules.Set, each ...string) {
	t.Helper()
	if err := set.ApplyYAML([]byte("rules:\n  - {" + strings.Join(each, "}\n  - {") + "}\n")); err != nil {
		t.Fatal(err)
	}
}

func admit(set *rules.Set, path string) (adaptive.Pass, error) {
	return set.Admit(context.Background(), &adaptive.Request{Method: http.MethodGet, Path: path, Peer: "192.0.2.1:1"})
}

func wantAdmitted(t *testing.T, set *rules.Set, path string, tries, want int) {
	t.Helper()
	got := 0
	for range tries {
		if pass, err := admit(set, path); err == nil {
			pass.Done(nil)
			got++
		}
	}
	if got != want {
		t.Errorf("%s: %d of %d admitted, want %d", path, got, tries, want)
	}
}

func TestTwoServersShareAnExactRule(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	var handlers []http.Handler
	for _, header := range []string{"X-Tenant", "x-tenant"} {
		set := newSet(t, newNode(t, server.Client(), patient()), "name: tenant, key: 'header:"+header+"', sliding_window: {limit: 2, per: 1h}, fleet: {nodes: 2}")
		handlers = append(handlers, httplimit.Handler(set, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})))
	}
	for i, step := range []struct {
		tenant, peer string
		status       int
		standing     string
	}{
		{"acme", "192.0.2.1:1", 200, "r=1"}, {"acme", "192.0.2.2:1", 200, "r=0"}, {"acme", "192.0.2.3:1", 429, "r=0"},
		{"192.0.2.1", "192.0.2.1:1", 200, "r=1"}, {"", "192.0.2.1:1", 200, "r=1"},
		{"", "[2001:db8::1]:1", 200, "r=1"}, {"", "[2001:db8::2]:1", 200, "r=0"},
	} {
		request, reply := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
		request.Header.Set("X-Tenant", step.tenant)
		request.RemoteAddr = step.peer
		handlers[i%2].ServeHTTP(reply, request)
		if reply.Code != step.status || !strings.HasPrefix(reply.Header().Get("RateLimit"), `"tenant";`+step.standing) ||
			reply.Header().Get("RateLimit-Policy") != `"tenant";q=2;w=3600` {
			t.Errorf("%+v got %d and %v", step, reply.Code, reply.Header())
		}
	}
}

func TestACallTakesFromAllLimitsOrNone(t *testing.T) {
	t.Parallel()
	server, down := redistest.Start(t), redistest.Start(t)
	const shared = ", fleet: {nodes: 1}"
	check := func(node *fleet.Node, tenant, route string) {
		set := newSet(t, node,
			"name: a, key: client, sliding_window: {limit: 100, per: 1h}"+tenant,
			"name: b, path: /route, token_bucket: {limit: 1, per: 1h, burst: 10}"+route,
			"name: c, path: /full, adaptive: {max_in_flight: 1}")
		wantAdmitted(t, set, "/route", 50, 10)
		must(admit(set, "/full"))
		wantAdmitted(t, set, "/full", 1, 0)
		if quota := must(admit(set, "/")).Quota; quota.Remaining != 88 {
			t.Errorf("with %q and %q, the tenant has %+v", tenant, route, quota)
		}
	}
	for _, kinds := range [][2]string{{shared, shared}, {shared, ""}, {"", shared}} {
		server.Do("flushall")
		check(newNode(t, server.Client(), patient()), kinds[0], kinds[1])
	}
	down.Stop()
	check(newNode(t, down.Client(), fleet.Config{}), shared, shared)
}

func TestAnExactRuleKeepsItsStateThroughModesAndReloads(t *testing.T) {
	t.Parallel()
	rule := func(mode, limit string) string {
		return "name: a, mode: " + mode + ", sliding_window: {limit: " + limit + ", per: 1h}, fleet: {nodes: 5}"
	}
	set := newSet(t, newNode(t, redistest.Start(t).Client(), patient()), rule("shadow", "3"))
	wantAdmitted(t, set, "/", 5, 5)
	if quota := must(admit(set, "/")).Quota; quota != (adaptive.Quota{}) {
		t.Errorf("a rule in shadow mode gave %+v", quota)
	}
	apply(t, set, rule("off", "3"))
	wantAdmitted(t, set, "/", 5, 5)
	apply(t, set, rule("enforce", "5"))
	wantAdmitted(t, set, "/", 5, 2)
	stats := set.Stats().Rules[0]
	if verdicts := stats.ByPriority.Sum(); verdicts.WouldRefuse[adaptive.QuotaSpent] != 3 || stats.Fleet.RedisCalls != 11 {
		t.Errorf("got %+v and %+v", verdicts, stats.Fleet)
	}
}

func TestARuleThatRefusesWithoutRedis(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	server.Stop()
	set := newSet(t, newNode(t, server.Client(), fleet.Config{}),
		"name: all, sliding_window: {limit: 3, per: 1h}",
		"name: strict, path: /strict, token_bucket: {limit: 9, per: 1h}, fleet: {nodes: 1, fallback: refuse}",
		"name: trial, path: /trial, mode: shadow, token_bucket: {limit: 9, per: 1h}, fleet: {nodes: 1, fallback: refuse}")
	wantAdmitted(t, set, "/strict", 4, 0)
	wantAdmitted(t, set, "/trial", 4, 3)
	stats := set.Stats().Rules
	if strict, trial := stats[1].ByPriority.Sum(), stats[2].ByPriority.Sum(); strict.Refused[adaptive.BreakerOpen] != 4 || trial.WouldRefuse[adaptive.BreakerOpen] != 3 {
		t.Errorf("got %+v and %+v", strict, trial)
	}
}

// It runs alone, since it counts goroutines.
func TestReloadsKeepOneLeaseAndGiveItBack(t *testing.T) {
	server := redistest.Start(t)
	synctest.Test(t, func(t *testing.T) {
		const leased = "name: api, adaptive: {}, fleet: {nodes: 1, limit: 10, per: 1s, burst: 3}"
		set := newSet(t, newNode(t, clientInBubble(t, server), patient()), leased)
		wantLeases := func(after string, want int) {
			t.Helper()
			synctest.Wait()
			got := 0
			for _, key := range must(server.Do("keys", "*:lease:api").StringSlice()) {
				got = must(server.Do("hlen", key).Int()) - 1
			}
			if got != want {
				t.Errorf("after %s, Redis has %d leases, want %d", after, got, want)
			}
		}
		wantLeases("the start", 1)
		wantAdmitted(t, set, "/", 10, 3)
		apply(t, set, strings.Replace(leased, "limit: 10", "limit: 20", 1))
		wantAdmitted(t, set, "/", 10, 0)
		if stats := set.Stats().Rules[0]; stats.Fleet.Limit != 20 || stats.Adaptive.Rate != 20 || stats.Fleet.Nodes != 1 {
			t.Errorf("after a retune: %+v at a rate of %v", stats.Fleet, stats.Adaptive.Rate)
		}

		goroutines := runtime.NumGoroutine()
		for range 20 {
			for _, other := range []string{leased + ", mode: off", "name: api, adaptive: {}", "name: api, cost: 1", "name: other, adaptive: {}"} {
				apply(t, set, other)
				wantLeases(other, 0)
				time.Sleep(time.Second)
				wantAdmitted(t, set, "/", 30, 30)
				apply(t, set, leased)
				wantLeases("its return", 1)
			}
		}
		if more := runtime.NumGoroutine() - goroutines; more > 5 {
			t.Errorf("reloads left %d more goroutines", more)
		}
		set.Close()
		wantLeases("closing", 0)
	})
}
