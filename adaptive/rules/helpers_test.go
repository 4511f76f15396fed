package rules_test

import (
	"context"
	"errors"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/rules"
)

// file puts each rule, given as the inside of a YAML mapping, in a whole file.
func file(each ...string) []byte {
	return []byte("version: 1\ntrusted_proxies: [10.0.0.0/8]\nrules:\n  - {" + strings.Join(each, "}\n  - {") + "}\n")
}

func newSet(t testing.TB, each ...string) *rules.Set {
	t.Helper()
	return newSetWith(t, rules.Options{}, each...)
}

func newSetWith(t testing.TB, options rules.Options, each ...string) *rules.Set {
	t.Helper()
	config, err := rules.Read(strings.NewReader(string(file(each...))))
	if err != nil {
		t.Fatal(err)
	}
	set, err := rules.New(config, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(set.Close)
	return set
}

func apply(t testing.TB, set *rules.Set, each ...string) {
	t.Helper()
	if err := set.ApplyYAML(file(each...)); err != nil {
		t.Fatal(err)
	}
}

func get(path string) adaptive.Request {
	return adaptive.Request{Method: http.MethodGet, Path: path, Peer: "192.0.2.1:4000"}
}

func asTenant(tenant, path string) adaptive.Request {
	request := get(path)
	request.Header = http.Header{"Tenant": {tenant}}
	return request
}

func call(set *rules.Set, request adaptive.Request) (adaptive.Quota, error) {
	pass, err := set.Admit(context.Background(), &request)
	pass.Done(nil)
	return pass.Quota, err
}

func admitted(set *rules.Set, request adaptive.Request, tries int) (count int) {
	for range tries {
		if _, err := call(set, request); err == nil {
			count++
		}
	}
	return count
}

func wantAdmitted(t *testing.T, set *rules.Set, request adaptive.Request, tries, want int) {
	t.Helper()
	if got := admitted(set, request, tries); got != want {
		t.Errorf("%+v: %d of %d admitted, want %d", request, got, tries, want)
	}
}

func refusal(t *testing.T, set *rules.Set, request adaptive.Request) *adaptive.Rejection {
	t.Helper()
	_, err := call(set, request)
	rejection, ok := errors.AsType[*adaptive.Rejection](err)
	if !ok {
		t.Fatalf("%+v got %v, want a refusal", request, err)
	}
	return rejection
}

func verdicts(set *rules.Set, rule int) adaptive.Verdicts {
	return set.Stats().Rules[rule].ByPriority.Sum()
}

func heapBytes() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func staticKinds() []string {
	return []string{"token_bucket", "fixed_window", "sliding_window"}
}
