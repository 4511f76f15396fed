package rules_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/configfile"
	"github.com/flyball-go/flyball/adaptive/rules"
	"github.com/flyball-go/flyball/controller"
)

func sample(t testing.TB) []byte {
	t.Helper()
	text, err := os.ReadFile("testdata/rules.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestRead(t *testing.T) {
	config, err := rules.Read(bytes.NewReader(sample(t)))
	if err != nil {
		t.Fatal(err)
	}
	checkout, tenant, login := config.Rules[1], config.Rules[2], config.Rules[3]
	got := []any{
		config.TrustedProxies, checkout.Paths, *checkout.Priority,
		tenant.Key, tenant.MaxKeys, tenant.Mode, tenant.Limit, login.Methods, login.Cost, login.Limit,
	}
	want := []any{
		[]netip.Prefix{netip.MustParsePrefix("10.0.0.0/8"), netip.MustParsePrefix("127.0.0.1/32")},
		[]string{"/checkout/*", "/shop.Orders/Create"}, adaptive.Critical,
		rules.ByHeader("X-Tenant"), 5000, adaptive.Shadow, &rules.TokenBucket{Limit: 100, Per: time.Second, Burst: 200},
		[]string{"POST"}, 1.5, &rules.SlidingWindow{Limit: 1000, Per: time.Minute},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestATunedConfigCanBePastedIn(t *testing.T) {
	tuned := adaptive.Config{MaxRate: 50, Gains: controller.Gains{Tolerance: 0.1, Wait: 0.4}}
	var text strings.Builder
	if err := configfile.Write(&text, tuned, "a comment"); err != nil {
		t.Fatal(err)
	}
	indented := strings.ReplaceAll("\n"+text.String(), "\n", "\n    ")
	config, err := rules.Read(strings.NewReader("rules:\n- name: r\n  adaptive:" + indented))
	if err != nil || !reflect.DeepEqual(config.Rules[0].Limit, new(rules.Adaptive(tuned))) {
		t.Errorf("got %+v, %v", config, err)
	}
}

func TestFilesAsToolsAndPeopleWriteThem(t *testing.T) {
	const first = "rules:\n  - {name: a, key: client, max_keys: 1000000, fixed_window: {limit: 2, per: 1h}}\n"
	const second = "  - {name: b, key: client, max_keys: 1000000, fixed_window: {limit: 3, per: 1h}}\n"
	for name, text := range map[string]string{
		"no end":             first + second,
		"end":                first + second + "end: true\n",
		"appended after end": first + "end: true\n" + second,
		"the same with CRLF": strings.ReplaceAll(first+"end: true # keep\n"+second, "\n", "\r\n"),
		"Helm": `end: true
rules:
- fixed_window:
    limit: 2
    per: 1h
  key: client
  max_keys: 1e+06
  name: a
- {fixed_window: {limit: 3, per: 1h}, key: client, max_keys: 1000000, name: b}
trusted_proxies: []
version: 1`,
		"Terraform": `"end": true
"rules":
- "fixed_window":
    "limit": 2
    "per": "1h"
  "key": "client"
  "max_keys": 1000000
  "name": "a"
- {"fixed_window": {"limit": 3, "per": "1h"}, "key": "client", "max_keys": 1000000, "name": "b"}
`,
		"merge keys": `rules:
  - &rule {name: a, key: client, max_keys: 1000000, fixed_window: &window {limit: 2, per: 1h}}
  - name: b
    <<: [{fixed_window: {<<: *window, LIMIT: 3}}, *rule]
`,
	} {
		config, err := rules.Read(strings.NewReader(text))
		if err != nil || len(config.Rules) != 2 {
			t.Errorf("%s: got %+v, %v", name, config, err)
			continue
		}
		for i, r := range config.Rules {
			limit := &rules.FixedWindow{Limit: float64(2 + i), Per: time.Hour}
			if r.Name != "ab"[i:i+1] || r.Key != rules.ByClient || r.MaxKeys != 1e6 || !reflect.DeepEqual(r.Limit, limit) {
				t.Errorf("%s: rule %d is %+v with %+v", name, i, r, r.Limit)
			}
		}
	}
}

// Stored files have these, and such a rule must not come to match every method.
func TestANullMethodIsReadAsItsText(t *testing.T) {
	for value, want := range map[string][]string{"null": {"null"}, "NULL": {"NULL"}, "[GET, Null]": {"GET", "Null"}} {
		config, err := rules.Read(strings.NewReader("rules:\n- {name: r, cost: 2, method: " + value + "}\nend: true"))
		if err != nil || !reflect.DeepEqual(config.Rules[0].Methods, want) {
			t.Errorf("%s: got %+v, %v", value, config, err)
		}
	}
}

func TestErrorsNameTheLineAndTheCause(t *testing.T) {
	set := newSet(t, "name: old, cost: 2")
	for rule, want := range map[string]string{
		"cost: 1":                                               "name is missing",
		"name: first, cost: 1":                                  "earlier rule",
		"name: 'a\"b', cost: 1":                                 "letters, digits",
		"name: r":                                               "no limit, priority or cost",
		"name: r, cost: .nan":                                   "cost",
		"name: r, priority: top":                                "low, normal, high or critical",
		"name: r, paths: /a":                                    "unknown key",
		"name: r, cost: 1, mode: on":                            "enforce, shadow or off",
		"name: r, cost: 1, path: []":                            "leave it out",
		"name: r, cost: 1, header: {plan: [a, null]}":           "leave it out",
		"name: r, cost: 1, header: plan":                        "names with values",
		"name: r, cost: 1, header: {}":                          "from 1 to 16",
		"name: r, cost: 1, header: {plan: }":                    "leave it out",
		"name: r, cost: 1, header: {'a b': c}":                  "letters, digits",
		"name: r, cost: 1, header: {plan: a, Plan: b}":          "given twice",
		"name: r, adaptive: {}, key: client, max_keys: 1.5":     "a whole number",
		"name: r, <<: 5":                                        "<< must be",
		"name: r, <<: {cost: 1, cost: 2}":                       "given twice",
		"name: r, <<: &loop {<<: *loop}":                        "merges",
		"name: r, cost: 1, path: a":                             "start with /",
		"name: r, cost: 1, path: /a/":                           "add *",
		"name: r, cost: 1, path: '/a?b'":                        "no query",
		"name: r, cost: 1, path: '/:id'":                        "{name}",
		"name: r, cost: 1, path: '/{a...}'":                     "{name}",
		"name: r, cost: 1, path: /*/a":                          "* at the end",
		"name: r, cost: 1, path: /a//b":                         "each segment",
		"name: r, cost: 1, method: 'GET, PUT'":                  "method",
		"name: r, cost: 1, key: client":                         "needs a limit",
		"name: r, adaptive: {}, key: ip":                        "client, route",
		"name: r, adaptive: {}, key: ''":                        "client, route",
		"name: r, adaptive: {}, key: 'header:'":                 "header",
		"name: r, adaptive: {}, key: 'func:f'":                  "no function",
		"name: r, adaptive: {}, max_keys: 5":                    "needs a key",
		"name: r, adaptive: {min_rate: 2, max_rate: 1}":         "min_rate",
		"name: r, adaptive: {}, fixed_window: {}":               "one limit",
		"name: r, fixed_window: {limit: 1}":                     "per is missing",
		"name: r, fixed_window: {limit: 1, per: 60}":            "with a unit",
		"name: r, token_bucket: {limit: 0, per: 1s}":            "limit is 0",
		"name: r, cost: 9, sliding_window: {limit: 5, per: 1s}": "only 5 at once",
	} {
		err := set.ApplyYAML(file("name: first, cost: 1", rule))
		if err == nil || !strings.Contains(err.Error(), "line 5: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q at line 5", rule, err, want)
		}
	}
	for text, want := range map[string]string{
		"version: 2\nrules: []\nend: true":           "line 1: version",
		"version: 1\nrules:":                         "line 2: rules must be a list",
		"rules: []\nend: false":                      "line 2: end",
		"rules: []\ntrusted_proxies: all\nend: true": "line 2: a trusted proxy",
	} {
		if err := set.ApplyYAML([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
	if got := set.Stats(); got.Rules[0].Name != "old" || got.Reloads.Succeeded > 0 {
		t.Errorf("got %+v", got)
	}
}

func TestRulesInGoAreCheckedAlike(t *testing.T) {
	for want, rule := range map[string]rules.Rule{
		"name":         {Cost: 1},
		"mode is 9":    {Name: "r", Cost: 1, Mode: 9},
		"path":         {Name: "r", Cost: 1, Paths: []string{"a"}},
		"has no value": {Name: "r", Cost: 1, Headers: map[string][]string{"Plan": nil}},
		"given twice":  {Name: "r", Cost: 1, Headers: map[string][]string{"Plan": {"a"}, "plan": {"b"}}},
		"per is 0s":    {Name: "r", Limit: rules.LeakyBucket{Limit: 1}},
		"limit is NaN": {Name: "r", Limit: rules.SlidingWindow{Limit: math.NaN(), Per: time.Second}},
		"key":          {Name: "r", Limit: rules.Adaptive{}, Key: "user"},
		"MaxInFlight":  {Name: "r", Limit: rules.Adaptive{MaxInFlight: -1}},
	} {
		if _, err := rules.New(rules.Config{Rules: []rules.Rule{rule}}, rules.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAliasesCannotMultiplyAFile(t *testing.T) {
	each := []string{"name: r, cost: 1, path: &paths [&p /" + strings.Repeat("a/", 400) + "b" + strings.Repeat(", *p", 999) + "]"}
	for i := range 5000 {
		each = append(each, fmt.Sprintf("name: r%d, cost: 1, path: *paths", i))
	}
	if _, err := rules.Read(bytes.NewReader(file(each...))); err == nil || !strings.Contains(err.Error(), "line 5: ") {
		t.Errorf("got %v", err)
	}
}

func FuzzApplyYAML(f *testing.F) {
	f.Add(sample(f), "/checkout/../login")
	f.Add(file("name: a, <<: &b {cost: 2, header: {plan: [free, '', '*']}}", "name: b, <<: [*b]"), "/")
	f.Add(file("name: a, path: '/{x}/b/*', key: route, max_keys: 1, leaky_bucket: {limit: 5, per: 1ms}", "name: b, key: client, fixed_window: {limit: 1, per: 1h}"), "/a;x\\B")
	f.Add(file("name: a, adaptive: {}, fleet: {nodes: 3, limit: 5, per: 1s, burst: 2, fallback: divide}"), "/")
	f.Fuzz(func(t *testing.T, text []byte, path string) {
		set := newSet(t, "name: a, cost: 2")
		if err := set.ApplyYAML(text); err != nil {
			if got := set.Stats().Rules; len(got) != 1 || got[0].Name != "a" {
				t.Fatalf("%v changed the rules to %+v", err, got)
			}
			return
		}
		if _, err := call(set, get(path)); err != nil && !errors.Is(err, adaptive.ErrRejected) {
			t.Fatal(err)
		}
		if err := set.ApplyYAML(text); err != nil {
			t.Fatalf("the same text failed the second time: %v", err)
		}
	})
}
