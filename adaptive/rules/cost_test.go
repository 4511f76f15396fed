package rules_test

import (
	"context"
	"log/slog"
	"testing"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/rules"
)

// ample is never spent, and never refills enough for a key to be forgotten.
const ample = ": {limit: 1e9, per: 8000h}"

func admit(t testing.TB, set *rules.Set, request *adaptive.Request) {
	pass, err := set.Admit(context.Background(), request)
	if err != nil {
		t.Fatal(err)
	}
	pass.Done(nil)
}

func TestAnAdmittedCallAllocatesNothing(t *testing.T) {
	set := newSetWith(t, rules.Options{Logger: slog.New(slog.DiscardHandler)},
		"name: service, adaptive: {}",
		"name: each, key: client, adaptive: {}",
		"name: plan, header: {tenant: [other, ACME], host: ''}, token_bucket"+ample,
		"name: client, key: client, token_bucket"+ample,
		"name: tenant, key: 'header:tenant', sliding_window"+ample,
		"name: route, path: '/Users/{id}/*', method: GET, key: route, cost: 2, priority: high, fixed_window"+ample)
	for _, request := range []adaptive.Request{
		asTenant("acme", "/USERS/7/posts"), from("10.0.0.1:1", "2001:db8::1, 10.0.0.2"), from("[2001:db8::1]:80"), {Path: "/shop.Orders/Create"},
	} {
		if got := testing.AllocsPerRun(100, func() { admit(t, set, &request) }); got > 0 {
			t.Errorf("%+v: %v allocations", request, got)
		}
	}
}
