package adaptive_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/breaker"
)

func Example() {
	limiter, err := adaptive.New(adaptive.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer limiter.Close()

	name, err := adaptive.Call(context.Background(), limiter, func(context.Context) (string, error) {
		return "Flyball", nil // ask the backend here
	})
	fmt.Println(name, err)
	// Output: Flyball <nil>
}

func ExampleRejection() {
	limiter, err := adaptive.New(adaptive.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer limiter.Close()
	limiter.ForceBreaker(breaker.ForceOpen)

	_, err = limiter.Acquire(context.Background())
	if rejection, ok := errors.AsType[*adaptive.Rejection](err); ok {
		fmt.Println(rejection.Reason, rejection.RetryAfter)
	}
	// Output: breaker open 30s
}

func ExamplePermit_Done() {
	limiter, err := adaptive.New(adaptive.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer limiter.Close()

	errSlowDown := errors.New("quota exceeded") // as the backend's client library reports it
	if permit, err := limiter.Acquire(context.Background()); err == nil {
		permit.Done(fmt.Errorf("%w: %w", adaptive.ErrThrottled, errSlowDown))
	}
	fmt.Println(limiter.Stats().Total.Throttled)
	// Output: 1
}
