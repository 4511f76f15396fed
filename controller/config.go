package controller

import (
	"fmt"
	"math"
	"time"

	"github.com/flyball-go/flyball/signals"
)

// Config holds what a user may tell the controller. Every field is optional.
type Config struct {
	// LatencyTarget tightens the delay tolerated, so that the mean latency stays
	// below it. A target that the unloaded backend misses is only reported.
	LatencyTarget time.Duration
	// MinRate and MaxRate bound the bucket's rate.
	MinRate, MaxRate signals.QPS
	// MaxInFlight bounds the in-flight cap.
	MaxInFlight int
	Gains       Gains
}

func (c Config) resolve() (Config, error) {
	var err error
	switch {
	case c.LatencyTarget < 0:
		err = fmt.Errorf("LatencyTarget is %v: it must not be negative", c.LatencyTarget)
	case !(c.MinRate >= 0 && c.MinRate <= math.MaxFloat64):
		err = fmt.Errorf("MinRate is %v: it must be finite and not negative", c.MinRate)
	case !(c.MaxRate >= 0 && c.MaxRate <= math.MaxFloat64):
		err = fmt.Errorf("MaxRate is %v: it must be finite and not negative", c.MaxRate)
	case c.MaxRate > 0 && c.MinRate > c.MaxRate:
		err = fmt.Errorf("MinRate is %v: it must not be above MaxRate, %v", c.MinRate, c.MaxRate)
	case c.MaxInFlight < 0:
		err = fmt.Errorf("MaxInFlight is %d: it must not be negative", c.MaxInFlight)
	default:
		c.Gains, err = c.Gains.resolve()
	}
	return c, err
}

// bound applies the user's bounds, which outrank the law.
func (c *Config) bound(d Decision) Decision {
	if d.Rate < c.MinRate {
		d.Rate, d.Reason = c.MinRate, Bounded
	}
	if needed := wholeCalls(c.MinRate.Over(d.Baseline)); d.InFlight < needed {
		d.InFlight, d.Reason = needed, Bounded
	}
	if c.MaxRate > 0 {
		burst := max(c.MaxRate.Over(time.Second), 1)
		if d.Overdraft { // the user's limit is the only one
			d.Rate, d.Capacity, d.Overdraft = max(d.Rate, c.MaxRate), burst, false
		}
		d.Capacity = min(d.Capacity, burst)
		if d.Rate > c.MaxRate {
			d.Rate, d.Reason = c.MaxRate, Bounded
		}
		d.Reserve = min(d.Reserve, d.Capacity-1, d.Capacity/2)
	}
	if c.MaxInFlight > 0 && d.InFlight > c.MaxInFlight {
		d.InFlight, d.Reason = c.MaxInFlight, Bounded
	}
	return d
}

// spareTime is what the latency target leaves above the baseline. With no
// target, or one out of reach, it is unbounded.
func (c *Config) spareTime(baseline time.Duration) time.Duration {
	if c.LatencyTarget <= baseline {
		return longestSpan
	}
	return c.LatencyTarget - baseline
}

// delayBudget is the spare time in round trips. Half is for the backend's queue and half for waiting.
func (c *Config) delayBudget(baseline time.Duration) float64 {
	return over(c.spareTime(baseline), baseline)
}

func (c *Config) gainsFor(baseline time.Duration) Gains {
	gains, budget := c.Gains, c.delayBudget(baseline)
	gains.Alarm, gains.Wait = min(gains.Alarm, budget), min(gains.Wait, budget/2)
	return gains
}
