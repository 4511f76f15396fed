package adaptive

import (
	"time"

	"github.com/flyball-go/flyball/breaker"
)

const (
	// Calls that come within burstSpan of the end of an idleSpell are one burst. Up to
	// burstCalls of them pass, which bounds the loss if the backend is still down.
	idleSpell  = 5 * time.Second
	burstSpan  = 20 * time.Millisecond
	burstCalls = 384
	// A due probe passes over fewer than skipCycle calls, for one part in skipParts of the
	// time since the last, up to longestSkip. The cycle is prime, so that no caller's rhythm is likely to match it.
	skipCycle   = 23
	skipParts   = 4
	longestSkip = time.Second
)

// probes chooses the calls that test the backend while the breaker is open.
type probes struct {
	last, burstEnds, skipUntil time.Duration
	burstLeft                  uint16
	toSkip, skipped            uint8
}

// noteArrival takes the time since the engine's last event.
func (p *probes) noteArrival(now, quiet time.Duration) {
	if quiet > idleSpell {
		p.burstEnds, p.burstLeft = now+burstSpan, burstCalls
	}
}

// allow is [breaker.Machine.Allow] with two more rules. A burst after an idle spell passes,
// since the backend may have recovered long ago. And a probe does not go to the
// first call that asks, which would always be that of a caller who retries a bad input.
func (p *probes) allow(now time.Duration, m *breaker.Machine, offered uint64) (breaker.Pass, bool) {
	inBurst := now < p.burstEnds && p.burstLeft > 0 && !m.Forced()
	if inBurst {
		p.burstLeft--
	}
	if m.State() == breaker.Open && !inBurst && m.RetryAfter(now) == 0 && p.skips(now, offered) {
		return 0, false
	}
	pass, allowed := m.Allow(now)
	if allowed {
		p.last, p.skipped, p.skipUntil = now, 0, 0
	}
	return pass, allowed || inBurst
}

func (p *probes) skips(now time.Duration, offered uint64) bool {
	if p.skipped == 0 {
		p.toSkip, p.skipUntil = uint8(offered%skipCycle), now+min((now-p.last)/skipParts, longestSkip)
	}
	p.skipped++
	return p.skipped <= p.toSkip && now < p.skipUntil
}
