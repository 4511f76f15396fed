package wrap

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/keyed"
)

// OutboundConfig has the settings that clients share, under their public names.
type OutboundConfig[Call any] struct {
	Limiter  adaptive.Config
	Key      func(Call) string
	MaxHosts int
	Gate     adaptive.Gate
	Wait     bool
}

// Outbound admits the calls that a client makes.
type Outbound[Call any] struct {
	Admission
	// Group is nil where the user gave a gate.
	Group *keyed.Group

	key  func(Call) string
	wait bool
}

// NewOutbound returns an error that names the bad field of config, if there is one.
func NewOutbound[Call any](config OutboundConfig[Call]) (*Outbound[Call], error) {
	out := &Outbound[Call]{key: config.Key, wait: config.Wait}
	if config.Gate != nil {
		if config.Key != nil || config.MaxHosts != 0 || !reflect.ValueOf(config.Limiter).IsZero() {
			return nil, errors.New("a Gate replaces the table of limiters, so Limiter, Key and MaxHosts must not be set with it")
		}
		out.SetGate(config.Gate)
		return out, nil
	}
	if config.MaxHosts < 0 {
		return nil, fmt.Errorf("MaxHosts is %d: it must not be negative", config.MaxHosts)
	}
	var err error
	// The user's own keys stay out of names and logs, since they may be credentials.
	out.Group, err = keyed.New(keyed.Config{Limiter: config.Limiter, MaxKeys: config.MaxHosts, KeyInName: config.Key == nil})
	return out, err
}

// Admit completes the request's demand, and asks the gate or the limiter of the call's key.
func (out *Outbound[Call]) Admit(ctx context.Context, call Call, request *adaptive.Request) (adaptive.Pass, error) {
	request.Demand.Wait = out.wait
	if out.Group == nil {
		return out.Ask(ctx, request)
	}
	key := request.Host
	if out.key != nil {
		key = out.key(call)
	}
	request.Demand = demandOf(ctx, request)
	return out.Group.Limiter(key).Admit(ctx, request)
}
