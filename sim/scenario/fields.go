package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flyball-go/flyball/signals"
)

// Limits on a scenario, which bound a run's time and memory.
const (
	MaxLength    = 366 * 24 * time.Hour
	MaxRequests  = 1e9
	MaxInstances = 10_000

	maxCount = 1_000_000
	maxSpan  = 24 * time.Hour
	maxRate  = signals.QPS(1e8)
)

// A field ties a key of the YAML format to its value and its range, so that
// scenarios from files and from Go are checked alike.
type field struct {
	key   string
	set   func(text string) error
	check func() error
}

func (s *Scenario) fields() []field {
	return []field{
		text("name", &s.Name),
		text("about", &s.About),
		span("timeout", &s.Timeout, 1, maxSpan),
		count("retries", &s.Retries, 0, 16),
		span("backoff", &s.Backoff, 0, time.Hour),
		span("restart_every", &s.RestartEvery, 0, MaxLength),
	}
}

func (p *Phase) fields() []field {
	return []field{
		span("duration", &p.Duration, 1, MaxLength),
		number("rate", &p.Rate, maxRate),
		number("ramp_to", &p.RampTo, maxRate),
		count("batch", &p.Batch, 1, maxCount),
		count("callers", &p.Callers, 0, maxCount),
		span("think", &p.Think, 0, maxSpan),
		number("cancels", &p.Cancels, 1),
		count("instances", &p.Instances, 1, MaxInstances),
		count("workers", &p.Workers, 0, maxCount),
		span("service", &p.Service, time.Microsecond, maxSpan),
		choice("shape", &p.Shape, LogNormal, Exponential, Pareto),
		number("spread", &p.Spread, 3),
		number("slow_share", &p.SlowShare, 1),
		span("slow", &p.Slow, 0, maxSpan),
		span("network", &p.Network, 0, maxSpan),
		number("contention", &p.Contention, 100),
		count("max_queue", &p.MaxQueue, 0, maxCount),
		number("quota", &p.Quota, maxRate),
		number("errors", &p.Errors, 1),
		choice("outage", &p.Outage, NoOutage, Fail, Hang),
	}
}

func text(key string, value *string) field {
	return field{key, func(text string) error { *value = text; return nil }, func() error { return nil }}
}

func span(key string, value *time.Duration, least, most time.Duration) field {
	return ranged(key, value, least, most, "a duration with a unit, such as 250ms", time.ParseDuration)
}

func count(key string, value *int, least, most int) field {
	return ranged(key, value, least, most, "a whole number", strconv.Atoi)
}

func number[T ~float64](key string, value *T, most T) field {
	return ranged(key, value, 0, most, "a number", func(text string) (T, error) {
		parsed, err := strconv.ParseFloat(text, 64)
		return T(parsed), err
	})
}

func ranged[T cmp.Ordered](key string, value *T, least, most T, kind string, parse func(string) (T, error)) field {
	set := func(text string) (err error) {
		if *value, err = parse(text); err != nil {
			return fmt.Errorf("%s is %q: it must be %s", key, text, kind)
		}
		return nil
	}
	check := func() error {
		if *value >= least && *value <= most {
			return nil
		}
		return fmt.Errorf("%s is %v: it must be from %v to %v", key, *value, least, most)
	}
	return field{key, set, check}
}

func choice[T ~string](key string, value *T, options ...T) field {
	set := func(text string) error { *value = T(strings.ToLower(text)); return nil }
	check := func() error {
		if slices.Contains(options, *value) {
			return nil
		}
		return fmt.Errorf("%s is %q: it must be one of %v", key, *value, options)
	}
	return field{key, set, check}
}

func checkAll(fields []field) error {
	for _, f := range fields {
		if err := f.check(); err != nil {
			return err
		}
	}
	return nil
}

// Validate returns an error that names the first field out of range.
func (s *Scenario) Validate() error {
	if err := checkAll(s.fields()); err != nil {
		return err
	}
	if len(s.Phases) == 0 {
		return errors.New("phases is missing or empty")
	}
	if s.Trace != nil {
		if err := s.Trace.Validate(); err != nil {
			return fmt.Errorf("trace: %w", err)
		}
	}
	var seconds, requests, restarts float64
	for i := range s.Phases {
		p := &s.Phases[i]
		if err := p.validate(); err != nil {
			return fmt.Errorf("phase %d: %w", i+1, err)
		}
		seconds += p.Duration.Seconds()
		if s.RestartEvery > 0 {
			restarts = max(restarts, float64(p.Instances)*float64(s.Length())/float64(s.RestartEvery))
		}
		requests += max(p.Rate, p.RampTo).Over(p.Duration)
		requests += signals.Per(float64(p.Callers), p.Think+min(p.RoundTrip(), s.Timeout)).Over(p.Duration)
	}
	switch {
	case seconds > MaxLength.Seconds():
		return fmt.Errorf("the phases' duration adds up to more than the limit of %v", MaxLength)
	case restarts > maxCount:
		return fmt.Errorf("restart_every comes to about %.3g restarts: the limit is %d", restarts, maxCount)
	case requests > MaxRequests:
		return fmt.Errorf("rate, callers and duration come to about %.3g requests: the limit is %.3g", requests, MaxRequests)
	}
	return nil
}

func (p *Phase) validate() error {
	if err := checkAll(p.fields()); err != nil {
		return err
	}
	switch {
	case p.SlowShare > 0 && p.Slow < time.Microsecond:
		return errors.New("slow_share needs slow, the mean service time of the slow calls")
	case p.Shape == Pareto && !(p.Spread > 0 && p.Spread < 1):
		return fmt.Errorf("spread is %v: with the pareto shape it must be above 0 and below 1", p.Spread)
	}
	return nil
}
