package fleet

import (
	"errors"
	"fmt"
	"time"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/internal/remote"
	"github.com/flyball-go/flyball/adaptive/rules"
	"github.com/flyball-go/flyball/internal/yamlfile"
)

// LeaseConfig describes a rate that a fleet shares. Give every node the same.
type LeaseConfig struct {
	// Name ties the nodes together. It is spelled as [Config.Prefix] is.
	Name string
	// The whole fleet gets Limit tokens in each Per.
	Limit float64
	Per   time.Duration
	// Burst is the most that the whole fleet may save up. The default is 200 ms's
	// worth. Each node can always save one token.
	Burst float64
	// Nodes is the number expected. Without Redis, each takes Limit divided by it.
	Nodes int
}

// A Lease holds a limiter to its share of a fleet's rate. Calls go to the limiter
// itself, and cost what they did before.
type Lease struct{ lease remote.Lease }

// Lease puts a ceiling on the limiter, which goes on protecting its backend beneath
// it. The ceiling starts at the fallback, so Lease never waits for Redis. A limiter
// can have one lease at a time.
func (n *Node) Lease(limiter *adaptive.Limiter, config LeaseConfig) (*Lease, error) {
	if limiter == nil {
		return nil, errors.New("fleet: the limiter is nil")
	}
	if err := yamlfile.CheckAll([]yamlfile.Field{
		keyPart("Name", config.Name),
		yamlfile.Number("Limit", &config.Limit, remote.MinLimit, adaptive.MaxCost),
		yamlfile.Span("Per", &config.Per, time.Millisecond, remote.MaxPer),
		yamlfile.Number("Burst", &config.Burst, 0, adaptive.MaxCost),
		yamlfile.Count("Nodes", &config.Nodes, 1, remote.MaxNodes),
	}); err != nil {
		return nil, fmt.Errorf("fleet: %w", err)
	}
	terms := remote.Terms{Name: config.Name, Limit: config.Limit, Per: config.Per, Capacity: config.Burst, Nodes: config.Nodes}
	return &Lease{n.store.Lease(terms, limiter)}, nil
}

// FleetStats returns a snapshot.
func (l *Lease) FleetStats() rules.FleetStats { return rules.FleetStats(l.lease.Stats()) }

// Close gives the share back, in the background. The limiter is left at the fallback
// until [adaptive.Limiter.SetShare] lifts it. Closing twice is harmless.
func (l *Lease) Close() { l.lease.Close() }
