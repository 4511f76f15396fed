package scenario

import (
	"time"

	"github.com/flyball-go/flyball/signals"
)

// An incident turns a calm phase into a troubled one, or one that only looks so.
type incident struct {
	name  string
	apply func(*generator, *Phase)
}

var incidents = [...]incident{
	{"calm", func(*generator, *Phase) {}},
	{"idle spell", func(_ *generator, p *Phase) { p.Rate = 0 }},
	{"lull", func(g *generator, p *Phase) { p.Rate /= signals.QPS(g.logBetween(3, 20)) }},
	{"longer route", func(g *generator, p *Phase) { p.Network += times(p.RoundTrip(), g.logBetween(0.5, 4)) }},
	{"new mix", func(g *generator, p *Phase) {
		before := p.MeanService()
		p.SlowShare, p.Slow = g.logBetween(0.05, 0.5), max(p.Slow, times(p.Service, g.logBetween(3, 20)))
		p.Workers = max(p.Workers, int(float64(p.Workers)*float64(p.MeanService())/float64(before)))
	}},
	{"flaky", func(g *generator, p *Phase) { p.Errors = g.logBetween(0.02, 0.6) }},
	{"overload", func(g *generator, p *Phase) { p.Rate = g.load(1.1, 4) }},
	{"long overload", func(g *generator, p *Phase) { p.Rate, p.Duration = g.load(1.5, 3), 2*p.Duration }},
	{"spike", func(g *generator, p *Phase) { p.Rate, p.Duration = g.load(4, 12), p.Duration/4 }},
	{"ramp", func(g *generator, p *Phase) { p.RampTo = g.load(1.5, 4) }},
	{"lost workers", func(g *generator, p *Phase) { p.Workers = 1 + int(float64(p.Workers)*g.between(0.1, 0.5)) }},
	{"slowdown", func(g *generator, p *Phase) {
		factor := g.logBetween(1.5, 5)
		p.Service, p.Slow = times(p.Service, factor), times(p.Slow, factor)
	}},
	{"quota", func(g *generator, p *Phase) { p.Quota = p.Rate * signals.QPS(g.between(0.2, 0.9)) }},
	{"failing outage", func(_ *generator, p *Phase) { p.Outage, p.Duration = Fail, p.Duration/2 }},
	{"hanging outage", func(_ *generator, p *Phase) { p.Outage, p.Duration = Hang, p.Duration/2 }},
	{"quota by window", (*generator).quotaByWindow},
	{"backend pauses", func(g *generator, p *Phase) { p.BackendPauses = g.pauses(p) }},
	{"limiter pauses", func(g *generator, p *Phase) { p.LimiterPauses = g.pauses(p) }},
	{"clumps", (*generator).clumps},
	{"scale-out", (*generator).scaleOut},
	{"scale-out under overload", func(g *generator, p *Phase) {
		p.Rate, p.Duration = g.load(1.3, 3), p.Duration*2/3
		g.add(*p, p.Duration/2)
		g.scaleOut(p)
	}},
}

// quotaByWindow keeps the window far below a tenth of the run. Otherwise the score
// would depend on when in a window the quota is spent.
func (g *generator) quotaByWindow(p *Phase) {
	p.Quota = p.Rate * signals.QPS(g.between(0.2, 0.9))
	p.QuotaWindow = max(times(p.Duration, 1/g.logBetween(20, 100)), 5*p.Quota.Interval())
}

// pauses are those of a garbage collector or a migrating machine: brief, and a small share of the time.
func (g *generator) pauses(p *Phase) Pauses {
	length := min(times(time.Millisecond, g.logBetween(20, 2000)), p.Duration/25)
	return Pauses{Length: length, Every: min(times(length, g.logBetween(20, 200)), p.Duration*4/5)}
}

// clumps come on a light load, and far enough apart for each to drain.
func (g *generator) clumps(p *Phase) {
	p.Rate = g.load(0.02, 0.3)
	perWorker := g.logBetween(0.5, 8)
	p.Clumps = Clumps{
		Size:  2 + int(perWorker*float64(p.Workers)),
		Every: min(times(p.RoundTrip(), (2+perWorker)*g.logBetween(5, 30)), p.Duration*4/5),
	}
}

// scaleOut adds instances, which stay after the incident.
func (g *generator) scaleOut(p *Phase) {
	p.Instances = min(int(float64(p.Instances)*g.logBetween(1.5, 10))+1, maxDrawnInstances)
	g.calm.Instances = p.Instances
}

const maxDrawnInstances = 100
