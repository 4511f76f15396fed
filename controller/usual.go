package controller

import "math"

const (
	// leastUsual keeps a few errors in a row from being infinitely surprising.
	leastUsual = 0.02
	// The share is unusual at a log-likelihood ratio of unusualSurprise, which chance
	// reaches about once in twenty thousand tries.
	unusualSurprise = 10
)

// A usualShare is the share of calls that go wrong at any load, with a
// cumulative-sum test for a rise above it.
type usualShare struct {
	share    float64
	calls    float64
	surprise float64
}

// observe adds calls to the test for a share that has risen by rise.
func (u *usualShare) observe(bad, good, rise float64) {
	usual := max(u.share, leastUsual)
	risen := usual + rise
	u.surprise = max(u.surprise+bad*math.Log(risen/usual)+good*math.Log((1-risen)/(1-usual)), 0)
}

func (u *usualShare) unusual() bool { return u.surprise >= unusualSurprise }

// follow lets a share that was adopted drift with the calls.
func (u *usualShare) follow(bad, good, memory float64) {
	const negligible, most = 0.001, 0.98
	if u.share == 0 || bad+good == 0 {
		return
	}
	u.calls = min(u.calls+bad+good, memory)
	u.share = min(u.share+(bad-u.share*(bad+good))/max(u.calls, bad+good), most)
	if u.share < negligible {
		u.share = 0
	}
}

// A count is the calls since some moment.
type count struct{ bad, good float64 }

func (c *count) add(bad, good float64) { c.bad, c.good = c.bad+bad, c.good+good }
func (c count) calls() float64         { return c.bad + c.good }
func (c count) share() float64         { return c.bad / max(c.calls(), 1) }

// asUsual takes the count's share, short of all, as usual.
func (c count) asUsual() usualShare {
	return usualShare{share: c.bad / (c.calls() + 0.5), calls: c.calls()}
}

// wantsSuccesses reports a count with some good calls among mostly bad ones, too few to give their share.
func (c count) wantsSuccesses(good float64) bool {
	const rarest = 16 // one good call in so many
	return c.good > 0 && c.bad > c.good && c.good < good && c.calls() < rarest*good
}
