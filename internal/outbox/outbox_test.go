package outbox

import (
	"slices"
	"testing"
)

func TestCallbacksRunInOrderAndNeverNested(t *testing.T) {
	var o Outbox
	var order []string
	o.Post(func() {
		o.Post(func() { order = append(order, "third") })
		o.Deliver()
		order = append(order, "first")
	})
	o.Post(func() { order = append(order, "second") })
	o.Deliver()
	if want := []string{"first", "second", "third"}; !slices.Equal(order, want) {
		t.Errorf("ran %v, want %v", order, want)
	}
}

func TestAFullOutboxKeepsTheNewest(t *testing.T) {
	var o Outbox
	var ran []int
	for i := range maxPending + 5 {
		o.Post(func() { ran = append(ran, i) })
	}
	o.Deliver()
	if len(ran) != maxPending || ran[0] != 5 {
		t.Errorf("ran %d callbacks, from number %d", len(ran), ran[0])
	}
}

func TestAPanicDoesNotJamDelivery(t *testing.T) {
	var o Outbox
	ran := false
	o.Post(func() { panic("bug") })
	o.Post(func() { ran = true })
	defer func() {
		panicked := recover() != nil
		if o.Deliver(); !panicked || !ran {
			t.Errorf("panicked: %v; the next callback ran: %v", panicked, ran)
		}
	}()
	o.Deliver()
}
