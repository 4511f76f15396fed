package controller

const (
	// pinchedAlarm is the least delay that raises the alarm once the headroom is
	// refusing calls: by then, finding out costs little more than not.
	pinchedAlarm = 0.4
	// While limiting, the alarm is at least targetsToAlarm times the target plus
	// alarmMargin, which is clear of anything that other limiters keep up.
	targetsToAlarm = 2
	alarmMargin    = 0.3
	// A limiter accustomed to less than crowdedAllowance is one of a crowd, where
	// delay swings widely. It heeds the alarm only once it has fallen by crowdedFall.
	crowdedAllowance = 1.5
	crowdedFall      = 8
)

// watch starts a probe when the latency of a healthy backend shows a queue.
func (c *Controller) watch() {
	if !c.baseline.known() {
		return
	}
	threshold := c.gains.Alarm
	if c.meter.Short.Refusals() >= 1 && c.config.bound(c.last).Reason == Healthy {
		threshold = min(threshold, max(c.delayTarget(usage(c.meter)), pinchedAlarm))
	}
	if c.alarmed(threshold) {
		c.startProbe(usage(c.meter), c.meter.Short.Latency())
	}
}

func (c *Controller) alarmedWhileLimiting() bool {
	r := &c.regulator
	if !c.nudge.alone && r.accustomed < crowdedAllowance && r.allowance*crowdedFall > r.accustomed {
		return false
	}
	return c.alarmed(max(c.gains.Alarm, targetsToAlarm*c.delayTarget(r.accustomed)+alarmMargin))
}

// alarmed reports whether the delay is past a threshold now, and surely so in either window.
func (c *Controller) alarmed(threshold float64) bool {
	short, b := &c.meter.Short, &c.baseline
	// When traffic stops or starts to fail, only the slow stragglers still succeed.
	ebbing := short.Admitted() < short.Finished()/2 && short.Refusals() < 1
	if ebbing || short.ErrorRate() > (1+c.ceiling.usual.share)/2 || b.delay(short.Latency().Level) <= threshold {
		return false
	}
	return b.sureDelay(short.Latency()) > threshold || b.sureDelay(c.meter.Long.Latency()) > threshold
}
