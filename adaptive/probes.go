package adaptive

import (
	"time"

	"github.com/flyball-go/flyball/breaker"
)

const (
	// Calls that come within burstSpan of the end of an idleSpell are one burst.
	idleSpell = 5 * time.Second
	burstSpan = 20 * time.Millisecond
	// A due probe passes over fewer than skipCycle calls, for one part in skipParts of the
	// time since the last. The cycle is prime, so that no caller's rhythm is likely to match it.
	skipCycle = 23
	skipParts = 4
)

// probes chooses the calls that test the backend while the breaker is open.
type probes struct {
	last, burstEnds, skipUntil time.Duration
	toSkip, skipped            uint8
}

// noteArrival takes the time since the engine's last event.
func (p *probes) noteArrival(now, quiet time.Duration) {
	if quiet > idleSpell {
		p.burstEnds = now + burstSpan
	}
}

// allow is [breaker.Machine.Allow] with two more rules. A burst after an idle spell passes
// whole, since the backend may have recovered long ago. And a probe does not go to the
// first call that asks, which would always be that of a caller who retries a bad input.
func (p *probes) allow(now time.Duration, m *breaker.Machine, offered uint64) (breaker.Pass, bool) {
	inBurst := now < p.burstEnds && !m.Forced()
	if m.State() == breaker.Open && !inBurst && m.RetryAfter(now) == 0 && p.skips(now, offered) {
		return 0, false
	}
	pass, allowed := m.Allow(now)
	if allowed {
		p.last, p.skipped = now, 0
	}
	return pass, allowed || inBurst
}

func (p *probes) skips(now time.Duration, offered uint64) bool {
	if p.skipped == 0 {
		p.toSkip, p.skipUntil = uint8(offered%skipCycle), now+(now-p.last)/skipParts
	}
	p.skipped++
	return p.skipped <= p.toSkip && now < p.skipUntil
}
