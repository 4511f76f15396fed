package breaker_test

import (
	"context"
	"fmt"
	"log"

	"github.com/flyball-go/flyball/breaker"
)

func Example() {
	b, err := breaker.New(breaker.Config{
		OnChange: func(from, to breaker.State) { fmt.Println(from, "to", to) },
	})
	if err != nil {
		log.Fatal(err)
	}
	ping := func(context.Context) error { return nil }
	fmt.Println(b.Do(context.Background(), ping))
	b.Force(breaker.ForceOpen)
	fmt.Println(b.Do(context.Background(), ping))
	// Output:
	// <nil>
	// closed to open
	// breaker: open
}
