// Package trace reads recorded traffic for the simulator to replay.
package trace

import (
	"fmt"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/flyball-go/flyball/signals"
)

// A Trace is a list of recorded requests.
type Trace struct {
	// Start is the time of the earliest request.
	Start time.Time
	// Requests are in order of arrival.
	Requests []Request
	// SizeColumn names the column that the sizes came from, if any.
	SizeColumn string
}

// A Request is one recorded call.
type Request struct {
	// At is the offset from the trace's start.
	At time.Duration
	// Size is the work it took, as a multiple of the trace's mean, or [UnknownSize].
	Size float64
}

// UnknownSize is the size of a request whose row gave none.
const UnknownSize = -1

// Validate names the first request that is out of order or out of range.
func (t *Trace) Validate() error {
	var previous time.Duration
	for i, r := range t.Requests {
		if r.At < previous || r.At > MaxSpan {
			return fmt.Errorf("request %d is at %v: times must rise, from 0 to at most %v", i+1, r.At, MaxSpan)
		}
		if !(r.Size >= 0 && r.Size <= largestSize) && r.Size != UnknownSize {
			return fmt.Errorf("request %d has a size of %v: it must be from 0 to %g, or UnknownSize", i+1, r.Size, largestSize)
		}
		previous = r.At
	}
	return nil
}

// Span is the time from the earliest request to the latest.
func (t *Trace) Span() time.Duration {
	if len(t.Requests) == 0 {
		return 0
	}
	return t.Requests[len(t.Requests)-1].At
}

// BusyRate is the rate that a tenth of the requests meet or exceed, measured
// over runs of a hundred requests. Idle spells do not lower it. It is zero if
// the requests all have the same time.
func (t *Trace) BusyRate() signals.QPS {
	const runLength, busyQuantile = 100, 0.9
	var rates []float64
	from := 0
	for to, request := range t.Requests {
		// A run ends only where the time moves, so that a coarse timestamp is not a burst.
		moved := to > 0 && request.At > t.Requests[to-1].At
		if moved && (to-from >= runLength || len(rates) == 0 && request.At == t.Span()) {
			rates = append(rates, float64(signals.Per(float64(to-from), request.At-t.Requests[from].At)))
			from = to
		}
	}
	if len(rates) == 0 {
		return 0
	}
	slices.Sort(rates)
	return signals.QPS(stat.Quantile(busyQuantile, stat.Empirical, rates, nil))
}
