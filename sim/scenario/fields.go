package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/flyball-go/flyball/internal/yamlfile"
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

func (s *Scenario) fields() []yamlfile.Field {
	discipline := yamlfile.Named("discipline", &s.Discipline)
	discipline.Check = func() error { return s.Discipline.check() }
	return []yamlfile.Field{
		yamlfile.Text("name", &s.Name),
		yamlfile.Text("about", &s.About),
		yamlfile.Span("timeout", &s.Timeout, 1, maxSpan),
		yamlfile.Count("retries", &s.Retries, 0, 16),
		yamlfile.Span("backoff", &s.Backoff, 0, time.Hour),
		yamlfile.Span("restart_every", &s.RestartEvery, 0, MaxLength),
		discipline,
		boolean("drops_abandoned", &s.DropsAbandoned),
	}
}

func boolean(key string, value *bool) yamlfile.Field {
	return yamlfile.Field{Key: key, Set: func(text string) error {
		switch strings.ToLower(text) {
		case "true", "yes", "on":
			*value = true
		case "false", "no", "off":
			*value = false
		default:
			return fmt.Errorf("%s is %.40q: it must be true or false", key, text)
		}
		return nil
	}}
}

func (p *Phase) fields() []yamlfile.Field {
	return []yamlfile.Field{
		yamlfile.Span("duration", &p.Duration, 1, MaxLength),
		yamlfile.Number("rate", &p.Rate, 0, maxRate),
		yamlfile.Number("ramp_to", &p.RampTo, 0, maxRate),
		yamlfile.Count("batch", &p.Batch, 1, maxCount),
		p.Clumps.field(),
		yamlfile.Count("callers", &p.Callers, 0, maxCount),
		yamlfile.Span("think", &p.Think, 0, maxSpan),
		yamlfile.Number("cancels", &p.Cancels, 0, 1),
		p.Priorities.field(),
		yamlfile.Count("instances", &p.Instances, 1, MaxInstances),
		p.LimiterPauses.field("limiter_pauses"),
		p.CacheHits.field(),
		p.LongPolls.field("long_polls"),
		p.BadInputs.field("bad_inputs"),
		p.EndlessCalls.field("endless_calls"),
		yamlfile.Count("workers", &p.Workers, 0, maxCount),
		yamlfile.Span("service", &p.Service, time.Microsecond, maxSpan),
		yamlfile.Choice("shape", &p.Shape, LogNormal, Exponential, Pareto),
		yamlfile.Number("spread", &p.Spread, 0, 3),
		yamlfile.Number("slow_share", &p.SlowShare, 0, 1),
		yamlfile.Span("slow", &p.Slow, 0, maxSpan),
		yamlfile.Span("network", &p.Network, 0, maxSpan),
		yamlfile.Number("contention", &p.Contention, 0, 100),
		yamlfile.Count("max_queue", &p.MaxQueue, 0, maxCount),
		yamlfile.Number("quota", &p.Quota, 0, maxRate),
		yamlfile.Span("quota_window", &p.QuotaWindow, 0, MaxLength),
		yamlfile.Number("errors", &p.Errors, 0, 1),
		yamlfile.Choice("outage", &p.Outage, NoOutage, Fail, Hang),
		p.BackendPauses.field("backend_pauses"),
	}
}

// Validate returns an error that names the first field out of range.
func (s *Scenario) Validate() error {
	if err := yamlfile.CheckAll(s.fields()); err != nil {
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
	var seconds, restarts, pauses float64
	for i := range s.Phases {
		p := &s.Phases[i]
		if err := p.validate(); err != nil {
			return fmt.Errorf("phase %d: %w", i+1, err)
		}
		seconds += p.Duration.Seconds()
		pauses += p.BackendPauses.count(p.Duration) + p.LimiterPauses.count(p.Duration)
		if s.RestartEvery > 0 {
			restarts = max(restarts, float64(p.Instances)*float64(s.Length())/float64(s.RestartEvery))
		}
	}
	switch requests := s.Requests(); {
	case seconds > MaxLength.Seconds():
		return fmt.Errorf("the phases' duration adds up to more than the limit of %v", MaxLength)
	case restarts > maxCount:
		return fmt.Errorf("restart_every comes to about %.3g restarts: the limit is %d", restarts, maxCount)
	case pauses > maxCount:
		return fmt.Errorf("backend_pauses and limiter_pauses come to about %.3g pauses: the limit is %d", pauses, maxCount)
	case requests > MaxRequests:
		return fmt.Errorf("the traffic comes to about %.3g requests: the limit is %.3g", requests, MaxRequests)
	}
	return nil
}

func (p *Phase) validate() error {
	if err := yamlfile.CheckAll(p.fields()); err != nil {
		return err
	}
	switch {
	case p.SlowShare > 0 && p.Slow < time.Microsecond:
		return errors.New("slow_share needs slow, the mean service time of the slow calls")
	case p.Shape == Pareto && !(p.Spread > 0 && p.Spread < 1):
		return fmt.Errorf("spread is %v: with the pareto shape it must be above 0 and below 1", p.Spread)
	}
	return cmp.Or(p.BackendPauses.check("backend_pauses"), p.LimiterPauses.check("limiter_pauses"))
}
