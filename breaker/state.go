package breaker

// State is a breaker's position.
type State uint8

const (
	// Closed lets every call through.
	Closed State = iota
	// Open refuses every call but a probe now and then.
	Open
	// HalfOpen follows a successful probe: each success doubles the calls let
	// through at once, until the breaker closes or opens again.
	HalfOpen
)

func (s State) String() string {
	switch s {
	case Closed:
		return "closed"
	case Open:
		return "open"
	case HalfOpen:
		return "half-open"
	}
	return "unknown"
}

// MarshalText returns the state's name.
func (s State) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Result is what a call showed about the backend.
type Result uint8

const (
	// Success shows that the backend works.
	Success Result = iota
	// Failure counts towards opening the breaker.
	Failure
	// Inconclusive shows nothing, as when the caller cancelled.
	Inconclusive
)

// Override is an operator's hold on a breaker.
type Override uint8

const (
	// Automatic leaves the breaker to its own judgement.
	Automatic Override = iota
	// ForceOpen refuses every call, and sends no probe.
	ForceOpen
	// ForceClosed lets every call through, whatever fails.
	ForceClosed
)
