package sim

import (
	"slices"
	"time"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/breaker"
	"github.com/flyball-go/flyball/controller"
	"github.com/flyball-go/flyball/signals"
	"github.com/flyball-go/flyball/sim/scenario"
)

const (
	// requestsInPoint keeps chance from drowning a chart.
	requestsInPoint          = 300
	fewestPoints, mostPoints = 200, 1200
)

// A Point is a short stretch of a run, as a dashboard would show it.
type Point struct {
	End, Length time.Duration
	// Offered counts the attempts that began in the stretch, and Counts those that ended.
	Offered int
	Counts
	// P50 and P99 are of the ordinary successes and timeouts, or zero if there were none.
	P50, P99 time.Duration
	// Capacity is the backend's true one at End, for requests of the size that came in the stretch.
	Capacity signals.QPS
	// Limits are as of End, and nil under a policy other than Flyball.
	Limits *Limits
}

// PerSecond turns one of the point's counts into a rate.
func (p *Point) PerSecond(count int) signals.QPS { return signals.Per(float64(count), p.Length) }

// Limits sums up the instances' limiters.
type Limits struct {
	Rate                  signals.QPS
	Capacity              float64
	InFlight, InFlightCap int
	// Breaker and Control are the commonest among the instances.
	Breaker breaker.State
	Control controller.Reason
}

// Record plays a scenario, and returns a finer timeline than a [Result] keeps.
func Record(s *scenario.Scenario, options Options) ([]Point, error) {
	var latency histogram
	options.Observe = func(a Attempt) {
		if a.Admitted && a.Kind == Ordinary && !a.Cancelled && (a.Outcome == signals.Succeeded || a.Outcome == signals.TimedOut) {
			latency.add(seconds(a.End - a.Start))
		}
	}
	simulation, err := Start(s, options)
	if err != nil {
		return nil, err
	}
	length := s.Length()
	step := pointLength(length, s.Requests())
	var points []Point
	var before Progress
	var sizesBefore float64
	for start := time.Duration(0); start < length; start += points[len(points)-1].Length {
		end := start + step
		if end+step/2 > length { // a sliver would be all noise
			end = length
		}
		if err := simulation.AdvanceTo(end - 1); err != nil { // within the point's own phase
			return nil, err
		}
		w, now := simulation.world, simulation.Progress()
		capacity := capacityFor(*w.phase, w.sizes-sizesBefore, now.Requests-before.Requests)
		point := Point{
			End: end, Length: end - start, Offered: now.Started - before.Started, Counts: now.Counts,
			P50: latency.duration(0.5), P99: latency.duration(0.99), Capacity: capacity, Limits: sumUp(simulation.Stats()),
		}
		point.add(before.Counts, -1)
		points, before, sizesBefore, latency = append(points, point), now, w.sizes, histogram{}
	}
	return points, nil
}

// capacityFor allows for a trace whose requests are larger at some times than at others.
func capacityFor(p scenario.Phase, sizes float64, requests int) signals.QPS {
	if requests > 0 {
		p.Service, p.SlowShare = max(stretch(p.MeanService(), sizes/float64(requests)), 1), 0
	}
	return p.Capacity()
}

// pointLength is a round duration.
func pointLength(length time.Duration, requests float64) time.Duration {
	least := stretch(length, 1/min(max(requests/requestsInPoint, fewestPoints), mostPoints))
	for unit := time.Duration(1); ; unit *= 10 {
		for _, factor := range []time.Duration{1, 2, 5} {
			if factor*unit >= least {
				return factor * unit
			}
		}
	}
}

func sumUp(stats []adaptive.Stats) *Limits {
	if stats == nil {
		return nil
	}
	limits := Limits{
		Breaker: commonest(stats, func(s *adaptive.Stats) breaker.State { return s.Breaker }),
		Control: commonest(stats, func(s *adaptive.Stats) controller.Reason { return s.Control }),
	}
	for i := range stats {
		limits.Rate += stats[i].Rate
		limits.Capacity += stats[i].Capacity
		limits.InFlight += stats[i].InFlight
		limits.InFlightCap += stats[i].InFlightCap
	}
	return &limits
}

func commonest[T ~uint8](stats []adaptive.Stats, of func(*adaptive.Stats) T) T {
	var counts [1 << 8]int
	for i := range stats {
		counts[of(&stats[i])]++
	}
	return T(slices.Index(counts[:], slices.Max(counts[:])))
}
