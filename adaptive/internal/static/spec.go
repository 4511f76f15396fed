package static

import (
	"cmp"
	"fmt"
	"time"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/internal/remote"
	"github.com/flyball-go/flyball/internal/yamlfile"
)

// An Algorithm is one of package bucket's.
type Algorithm uint8

// A leaky bucket has room exactly when a token bucket has tokens. It also holds each
// call until those before it have drained.
const (
	TokenBucket Algorithm = iota
	LeakyBucket
	FixedWindow
	SlidingWindow
)

// A table remembers DefaultMaxKeys unless it is told otherwise, and at most MaxKeys.
const (
	DefaultMaxKeys = 100_000
	MaxKeys        = 100_000_000
)

// A Spec is a limit's numbers as a user gives them.
type Spec struct {
	Algorithm Algorithm
	Limit     float64
	Per       time.Duration
	Burst     float64 // of a bucket; zero for the default
}

// RateFields ties the keys of a rate to its values and their ranges.
func RateFields(limit *float64, per *time.Duration) []yamlfile.Field {
	return []yamlfile.Field{
		yamlfile.Number("limit", limit, remote.MinLimit, adaptive.MaxCost),
		yamlfile.Span("per", per, time.Millisecond, remote.MaxPer),
	}
}

// BucketFields is [RateFields] with a burst.
func BucketFields(limit *float64, per *time.Duration, burst *float64) []yamlfile.Field {
	return append(RateFields(limit, per), yamlfile.Number("burst", burst, 0, adaptive.MaxCost))
}

// Check also says whether the limit could ever cover a call of that cost.
func (s Spec) Check(cost float64) error {
	if err := yamlfile.CheckAll(BucketFields(&s.Limit, &s.Per, &s.Burst)); err != nil {
		return err
	}
	if capacity := s.terms().capacity; cost > capacity {
		return fmt.Errorf("a call costs %v, and the limit allows only %v at once", cost, capacity)
	}
	return nil
}

// terms are a spec with its default filled in.
type terms struct {
	algorithm Algorithm
	limit     float64
	per       time.Duration
	capacity  float64
}

func (s Spec) terms() terms {
	t := terms{algorithm: s.Algorithm, limit: s.Limit, per: s.Per, capacity: s.Limit}
	switch s.Algorithm {
	case TokenBucket:
		t.capacity = cmp.Or(s.Burst, max(s.Limit, 1))
	case LeakyBucket:
		t.capacity = cmp.Or(s.Burst, max(t.rate(), 1))
	case FixedWindow, SlidingWindow:
	}
	return t
}

func (t terms) rate() float64 { return t.limit / t.per.Seconds() }

// divided is one node's part, which allows at least one call.
func (t terms) divided(nodes int) terms {
	t.limit = max(t.limit/float64(nodes), min(t.limit, 1))
	t.capacity = max(t.capacity/float64(nodes), 1)
	return t
}
