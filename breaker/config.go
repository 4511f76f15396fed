package breaker

import (
	"cmp"
	"fmt"
	"time"
)

// Config sets when a breaker opens and how it probes. The zero value is the
// recommended setting.
type Config struct {
	// Failures is the shortest run of failures that opens the breaker. Where
	// failures are usual, a longer run is needed. The default is 10.
	Failures int
	// Patience is how long that run must last, so that one bad instant is not
	// an outage. The default is one second.
	Patience time.Duration
	// MaxProbeInterval bounds the gap between probes, which starts at half the
	// patience and grows as an outage lasts. The default is 30 seconds.
	MaxProbeInterval time.Duration
	// OnChange, if set, is told of each change of state by a [Breaker], in order
	// and with no lock held. A [Machine] ignores it.
	OnChange func(from, to State)
}

func (c Config) withDefaults() Config {
	c.Failures = cmp.Or(c.Failures, 10)
	c.Patience = cmp.Or(c.Patience, time.Second)
	c.MaxProbeInterval = cmp.Or(c.MaxProbeInterval, 30*time.Second)
	return c
}

func (c Config) validate() error {
	switch {
	case c.Failures < 0:
		return fmt.Errorf("breaker: Failures is %d: it must not be negative", c.Failures)
	case c.Patience < 0:
		return fmt.Errorf("breaker: Patience is %v: it must not be negative", c.Patience)
	case c.MaxProbeInterval < 0:
		return fmt.Errorf("breaker: MaxProbeInterval is %v: it must not be negative", c.MaxProbeInterval)
	}
	return nil
}
