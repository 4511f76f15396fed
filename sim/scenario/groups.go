package scenario

import (
	"fmt"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/flyball-go/flyball/internal/yamlfile"
	"github.com/flyball-go/flyball/signals"
)

// CacheHits are the share of requests that are answered after a fixed latency, with no worker.
type CacheHits struct {
	Share   float64
	Latency time.Duration
}

// Clumps are Size requests that arrive together at each multiple of Every since the run's start.
type Clumps struct {
	Size  int
	Every time.Duration
}

// Pauses stop a process for Length at each multiple of Every since the run's start.
type Pauses struct{ Length, Every time.Duration }

// A Loop is callers who each repeat a call that uses no worker. The call lasts
// for Latency, and the next comes Think after its end or its refusal.
type Loop struct {
	Callers        int
	Latency, Think time.Duration
}

func (c Clumps) rate() signals.QPS {
	if c.Size == 0 {
		return 0
	}
	return signals.Per(float64(c.Size), c.Every)
}

// maxRate is reached when every call is refused.
func (l Loop) maxRate() signals.QPS {
	if l.Callers == 0 {
		return 0
	}
	return signals.Per(float64(l.Callers), l.Think)
}

func (c *CacheHits) field() yamlfile.Field {
	return group("cache_hits", c,
		yamlfile.Number("share", &c.Share, 0, 1),
		yamlfile.Span("latency", &c.Latency, time.Microsecond, maxSpan))
}

func (c *Clumps) field() yamlfile.Field {
	return group("clumps", c,
		yamlfile.Count("size", &c.Size, 0, maxCount),
		yamlfile.Span("every", &c.Every, time.Microsecond, MaxLength))
}

func (p *Pauses) field(key string) yamlfile.Field {
	return group(key, p,
		yamlfile.Span("length", &p.Length, 0, maxSpan),
		yamlfile.Span("every", &p.Every, time.Microsecond, MaxLength))
}

func (p Pauses) check(key string) error {
	if p.Length > 0 && p.Length >= p.Every {
		return fmt.Errorf("%s: length is %v: it must be below every, which is %v", key, p.Length, p.Every)
	}
	return nil
}

// count is how many pauses begin in so long a time.
func (p Pauses) count(duration time.Duration) float64 {
	if p.Length == 0 {
		return 0
	}
	return float64(duration) / float64(p.Every)
}

func (l *Loop) field(key string) yamlfile.Field {
	return group(key, l,
		yamlfile.Count("callers", &l.Callers, 0, maxCount),
		yamlfile.Span("latency", &l.Latency, time.Microsecond, maxSpan),
		yamlfile.Span("think", &l.Think, time.Microsecond, maxSpan))
}

// group is a field whose mapping has all of its keys, or is empty to switch the feature off.
func group[T comparable](key string, value *T, fields ...yamlfile.Field) yamlfile.Field {
	var off T
	read := func(mapping *yaml.Node) error {
		*value = off
		var required []string
		if len(mapping.Content) > 0 {
			for _, field := range fields {
				required = append(required, field.Key)
			}
		}
		_, err := yamlfile.ReadMapping(mapping, fields, required...)
		return err
	}
	check := func() error {
		if err := yamlfile.CheckAll(fields); err != nil && *value != off {
			return fmt.Errorf("%s: %w", key, err)
		}
		return nil
	}
	return yamlfile.Field{Key: key, Read: read, Check: check}
}
