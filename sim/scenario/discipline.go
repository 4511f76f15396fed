package scenario

import (
	"fmt"
	"slices"
)

// A Discipline is how a backend divides its workers among calls.
type Discipline uint8

const (
	// FIFO gives each call a worker of its own. The rest queue in order.
	FIFO Discipline = iota
	// TimeShared serves all calls at once, as a CPU does. Past the workers, all slow down alike.
	TimeShared
	// Batching serves all calls at once, as a language-model server does. Each
	// stretches the others' service by one part in Workers, so latency has no knee.
	Batching
)

func disciplineNames() []string { return []string{"fifo", "time-shared", "batching"} }

func (d Discipline) String() string {
	if d > Batching {
		return fmt.Sprintf("Discipline(%d)", uint8(d))
	}
	return disciplineNames()[d]
}

// UnmarshalText reads what String writes.
func (d *Discipline) UnmarshalText(text []byte) error {
	index := slices.Index(disciplineNames(), string(text))
	if index < 0 {
		return fmt.Errorf("discipline is %.40q: it must be one of %v", text, disciplineNames())
	}
	*d = Discipline(index)
	return nil
}

func (d Discipline) check() error { return d.UnmarshalText([]byte(d.String())) }
