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
	// Share, if its rate is set, is a further bound that outranks MinRate.
	Share Share
	// MaxInFlight bounds the in-flight cap.
	MaxInFlight int
	Gains       Gains
}

// A Share is one limiter's part of a rate that many draw on.
type Share struct {
	Rate signals.QPS
	// Burst is the most tokens that may be saved up. It counts as at least one.
	Burst float64
}

func (c Config) resolve() (Config, error) {
	var err error
	switch {
	case c.LatencyTarget < 0:
		err = fmt.Errorf("LatencyTarget is %v: it must not be negative", c.LatencyTarget)
	case !isAmount(c.MinRate):
		err = fmt.Errorf("MinRate is %v: it must be finite and not negative", c.MinRate)
	case !isAmount(c.MaxRate):
		err = fmt.Errorf("MaxRate is %v: it must be finite and not negative", c.MaxRate)
	case c.MaxRate > 0 && c.MinRate > c.MaxRate:
		err = fmt.Errorf("MinRate is %v: it must not be above MaxRate, %v", c.MinRate, c.MaxRate)
	case !isAmount(c.Share.Rate) || !isAmount(c.Share.Burst):
		err = fmt.Errorf("Share is %+v: it must be finite and not negative", c.Share)
	case c.MaxInFlight < 0:
		err = fmt.Errorf("MaxInFlight is %d: it must not be negative", c.MaxInFlight)
	default:
		c.Gains, err = c.Gains.resolve()
	}
	return c, err
}

func isAmount[T ~float64](x T) bool { return x >= 0 && x <= math.MaxFloat64 }

// bound applies the user's bounds, which outrank the law.
func (c *Config) bound(d Decision) Decision {
	if d.Rate < c.MinRate {
		d.Rate, d.Reason = c.MinRate, Bounded
	}
	if needed := wholeCalls(c.leastInFlight(d.Baseline, d.UsualCost)); d.InFlight < needed {
		d.InFlight, d.Reason = needed, Bounded
	}
	if most := c.mostRate(); most.Rate > 0 {
		burst := max(most.Burst, 1)
		if d.Overdraft { // the user's limit is the only one
			d.Rate, d.Capacity, d.Overdraft = max(d.Rate, most.Rate), burst, false
		}
		d.Capacity, d.Pace = min(d.Capacity, burst), min(d.Pace, most.Rate)
		if d.Rate > most.Rate {
			d.Rate, d.Reason = most.Rate, Bounded
		}
		d.Reserve = max(min(d.Reserve, d.Capacity-d.UsualCost, d.Capacity/2), 0)
	}
	if c.MaxInFlight > 0 && d.InFlight > c.MaxInFlight {
		d.InFlight, d.Reason = c.MaxInFlight, Bounded
	}
	return d
}

// leastInFlight is the calls that MinRate keeps in flight.
func (c *Config) leastInFlight(baseline time.Duration, usualCost float64) float64 {
	return c.MinRate.Over(baseline) / usualCost
}

// mostRate is the tighter of MaxRate and the share.
func (c *Config) mostRate() Share {
	own := Share{c.MaxRate, c.MaxRate.Over(time.Second)}
	switch {
	case c.Share.Rate == 0:
		return own
	case own.Rate == 0:
		return c.Share
	}
	return Share{min(own.Rate, c.Share.Rate), min(own.Burst, c.Share.Burst)}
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
