package adaptive

import (
	"context"
	"log/slog"

	"github.com/flyball-go/flyball/breaker"
)

// A Change is a limiter's move from one [State] to another.
type Change struct {
	Name string // of the limiter
	From State
	// To is a snapshot from the moment of the change.
	To Stats
}

type observers struct {
	name     string
	onChange func(Change)
	logger   *slog.Logger
}

func (c *Config) observers() observers { return observers{c.Name, c.OnChange, c.Logger} }

// postChange queues the news for delivery outside the lock.
func (l *Limiter) postChange() {
	from, observers := l.announced, l.observers
	l.announced = l.engine.State()
	if observers.onChange == nil && observers.logger == nil {
		return
	}
	change := Change{Name: observers.name, From: from, To: l.engine.Stats(l.engine.now)}
	l.changes.Post(func() {
		if observers.logger != nil {
			change.log(observers.logger)
		}
		if observers.onChange != nil {
			observers.onChange(change)
		}
	})
}

// announceOr delivers the changes for a caller who holds a ticket, and calls
// release if a callback panics, since that caller will never see it.
func (l *Limiter) announceOr(release func()) {
	returned := false
	defer func() {
		if !returned {
			release()
		}
	}()
	l.changes.Deliver()
	returned = true
}

func (c *Change) log(logger *slog.Logger) {
	logger.LogAttrs(context.Background(), c.level(), "limiter changed state",
		slog.String("limiter", c.Name),
		slog.String("mode", c.To.Mode.String()),
		slog.String("breaker", c.To.Breaker.String()),
		slog.String("control", c.To.Control.String()),
		slog.Bool("target_unmet", c.To.TargetUnmet),
		slog.Float64("rate", float64(c.To.Rate)),
		slog.Int("in_flight_cap", c.To.InFlightCap),
		slog.Duration("latency", c.To.Latency),
		slog.Duration("baseline", c.To.Baseline),
		slog.Float64("error_rate", c.To.ErrorRate),
	)
}

// level keeps the controller's routine moves under overload out of ordinary logs.
func (c *Change) level() slog.Level {
	from, to := c.From, c.To.State
	switch {
	case to.Breaker == breaker.Open && from.Breaker == breaker.Closed, to.TargetUnmet && !from.TargetUnmet:
		return slog.LevelWarn
	case to.Breaker != from.Breaker, to.Mode != from.Mode, to.Control.Overloaded() != from.Control.Overloaded():
		return slog.LevelInfo
	}
	return slog.LevelDebug
}
