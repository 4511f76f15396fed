package rules_test

import (
	"net/http"
	"testing"

	"github.com/flyball-go/flyball/adaptive"
)

func TestRulesMatchOnHeaders(t *testing.T) {
	for _, c := range []struct {
		rule   string
		header http.Header
		want   bool
	}{
		{"{x-plan: free}", http.Header{"X-Plan": {"free"}}, true},
		{"{X-Plan: [free, trial]}", http.Header{"X-Plan": {" Trial "}}, true},
		{"{X-Plan: free}", http.Header{"X-Plan": {"pro", "free"}}, true},
		{"{X-Plan: free}", http.Header{"X-Plan": {"freedom"}}, false},
		{"{X-Plan: free}", nil, false},
		{"{X-Plan: ''}", nil, true},
		{"{X-Plan: ''}", http.Header{"X-Plan": {""}}, true},
		{"{X-Plan: ''}", http.Header{"X-Plan": {"pro"}}, false},
		{"{X-Plan: '*'}", http.Header{"X-Plan": {"pro"}}, true},
		{"{X-Plan: '*'}", http.Header{"X-Plan": {""}}, false},
		{"{X-Plan: '*'}", nil, false},
		{"{X-Plan: free, X-Role: bot}", http.Header{"X-Plan": {"free"}, "X-Role": {"bot"}}, true},
		{"{X-Plan: free, X-Role: bot}", http.Header{"X-Plan": {"free"}}, false},
		{"{<<: {X-Plan: pro, X-Role: bot}, X-Plan: free}", http.Header{"X-Plan": {"free"}, "X-Role": {"bot"}}, true},
		{"{Host: API.test}", nil, true},
		{"{Host: other.test}", nil, false},
	} {
		set, request := newSet(t, "name: r, priority: low, header: "+c.rule), get("/")
		if request.Host = "api.test"; c.header != nil {
			request.Header = c.header
		}
		if admit(t, set, &request); (request.Demand.Priority == adaptive.Low) != c.want {
			t.Errorf("%s with %v: want a match to be %v", c.rule, c.header, c.want)
		}
	}
}
