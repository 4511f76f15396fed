package rules

import (
	"reflect"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/internal/remote"
	"github.com/flyball-go/flyball/adaptive/internal/static"
	"github.com/flyball-go/flyball/adaptive/keyed"
)

// limiters is the state of an adaptive limit. Its configs have been checked.
type limiters struct {
	// gate is shared, or else group.
	gate interface {
		Reconfigure(adaptive.Config) error
		Stats() adaptive.Stats
		Close()
	}
	shared *adaptive.Limiter
	group  *keyed.Group
	// These are for reloads only.
	config adaptive.Config
	lease  remote.Lease
}

func newLimiters(config adaptive.Config, hasKey bool, maxKeys int) *limiters {
	if hasKey {
		group, _ := keyed.New(keyed.Config{Limiter: config, MaxKeys: maxKeys})
		return &limiters{gate: group, group: group, config: config}
	}
	shared, _ := adaptive.New(config)
	return &limiters{gate: shared, shared: shared, config: config}
}

// reconfigure leaves an unchanged limit alone, since a new config ends the loop's tick early.
func (l *limiters) reconfigure(config adaptive.Config) {
	if !reflect.DeepEqual(config, l.config) {
		l.config = config
		_ = l.gate.Reconfigure(config)
	}
}

// retire lets through the calls that wait on a limit that is gone. Close would refuse them.
func (l *limiters) retire() {
	l.reconfigure(adaptive.Config{Mode: adaptive.Off})
	l.liftLease()
}

func (l *limiters) close() {
	l.gate.Close()
	l.liftLease()
}

func (l *limiters) of(caller static.Key) *adaptive.Limiter {
	if !caller.Address.IsValid() {
		return l.group.Limiter(caller.Text)
	}
	var key [1 + 16]byte // no header's text starts with a zero
	*(*[16]byte)(key[1:]) = caller.Address.As16()
	return l.group.Limiter(string(key[:]))
}
