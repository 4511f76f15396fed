package controller

import (
	"math"
	"time"

	"github.com/flyball-go/flyball/signals"
)

const (
	// longestSpan, about 18 years, leaves room to add and multiply spans without overflow.
	longestSpan = math.MaxInt64 / 16
	// mostCalls is far above any real cap, and fits an int on every platform.
	mostCalls = 1 << 24
	// leastSpread keeps identical latencies from making every difference significant.
	leastSpread = 0.05
)

func scale(d time.Duration, factor float64) time.Duration {
	return time.Duration(min(float64(d)*factor, longestSpan))
}

func over(d, unit time.Duration) float64 { return float64(d) / float64(max(unit, 1)) }

func clamp(x, least, most float64) float64 { return min(max(x, least), most) }

func wholeCalls(calls float64) int { return int(math.Ceil(min(calls, mostCalls))) }

// sigmas returns how many standard errors one set of latencies lies above
// another, given the spread of a single latency.
func sigmas(l, reference signals.Latency, spread float64) float64 {
	standardError := max(spread, leastSpread) * math.Sqrt(1/l.Samples+1/max(reference.Samples, 1))
	return float64(l.Level-reference.Level) / standardError
}
