package rules

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/internal/remote"
	"github.com/flyball-go/flyball/adaptive/internal/static"
	"github.com/flyball-go/flyball/internal/yamlfile"
)

// A FleetNode is a *Node from package fleet, which this package does not import.
type FleetNode interface{ Store() remote.Store }

// Fleet makes a rule's limit that of many nodes together, through [Options.Fleet]. A
// [TokenBucket] or a [SlidingWindow] is then counted exactly, in Redis. An [Adaptive]
// limit leases a share of a rate, as its ceiling.
type Fleet struct {
	// Nodes is the number expected. Without Redis, each takes the limit divided by it.
	Nodes int
	// Fallback is for an exact limit.
	Fallback Fallback

	// Limit, Per and Burst are for a lease. The whole fleet gets Limit tokens in each
	// Per, and may save up Burst, which is 200 ms's worth by default.
	Limit float64
	Per   time.Duration
	Burst float64
}

// A Fallback is what an exact limit does with a call that Redis cannot decide.
type Fallback string

const (
	// Divide gives each node its part of the limit, and at least one call for each key. It is the default.
	Divide Fallback = "divide"
	// Refuse refuses the call, with [adaptive.BreakerOpen].
	Refuse Fallback = "refuse"
)

func (r *Rule) readFleet(node *yaml.Node) error {
	r.Fleet = new(Fleet)
	_, err := yamlfile.ReadMapping(node, append(r.Fleet.leaseFields(), r.Fleet.commonFields()...), "nodes")
	return err
}

func (f *Fleet) commonFields() []yamlfile.Field {
	return []yamlfile.Field{
		yamlfile.Count("nodes", &f.Nodes, 1, remote.MaxNodes),
		yamlfile.Choice("fallback", &f.Fallback, Divide, Refuse),
	}
}

func (f *Fleet) leaseFields() []yamlfile.Field {
	return static.BucketFields(&f.Limit, &f.Per, &f.Burst)
}

// check takes a copy, to fill in the default.
func (f Fleet) check(r *Rule, options *Options) error {
	f.Fallback = cmp.Or(f.Fallback, Divide)
	if err := cmp.Or(yamlfile.CheckAll(f.commonFields()), f.suits(r)); err != nil {
		return fmt.Errorf("fleet: %w", err)
	}
	if options.Fleet == nil || options.Fleet.Store() == nil {
		return errors.New("it is a fleet limit, and the program has no Redis for it: set Options.Fleet to a node from package fleet")
	}
	return nil
}

func (f *Fleet) suits(r *Rule) error {
	switch r.kind() {
	case Adaptive{}.kind():
		switch {
		case r.Key != "":
			return errors.New("a lease cannot have a key: use token_bucket or sliding_window")
		case f.Fallback == Refuse:
			return errors.New("a lease cannot fall back to refuse: use token_bucket or sliding_window")
		case f.Limit == 0 || f.Per == 0:
			return errors.New("a lease needs limit and per, the rate that the nodes share")
		}
		return yamlfile.CheckAll(f.leaseFields())
	case TokenBucket{}.kind(), SlidingWindow{}.kind():
		if f.Limit != 0 || f.Per != 0 || f.Burst != 0 {
			return fmt.Errorf("limit, per and burst are for a lease: this rule's are those of its %s", r.kind())
		}
		return nil
	}
	return errors.New("the rule's limit must be adaptive, token_bucket or sliding_window")
}

// followFleet starts, retunes or ends the lease of an adaptive limit. A rule that is
// off holds none, so that it takes nothing from the other nodes.
func (l *limiters) followFleet(r *rule, node FleetNode) {
	if r.fleet == nil || r.mode == adaptive.Off {
		l.liftLease()
		return
	}
	terms := remote.Terms{Name: r.name, Limit: r.fleet.Limit, Per: r.fleet.Per, Capacity: r.fleet.Burst, Nodes: r.fleet.Nodes}
	if l.lease == nil {
		l.lease = node.Store().Lease(terms, l.shared)
	} else {
		l.lease.Retune(terms)
	}
	r.lease = l.lease
}

func (l *limiters) liftLease() {
	if l.lease != nil {
		l.lease.Lift()
		l.lease = nil
	}
}
