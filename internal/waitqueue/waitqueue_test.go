package waitqueue_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball/internal/waitqueue"
)

func TestWaitersTakeTurnsInOrderWhoeverLeaves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			queue   waitqueue.Queue
			waiters sync.WaitGroup
			served  []int
		)
		const short, long = time.Millisecond, time.Hour
		for i, patience := range []time.Duration{long, short, long, short, short, long, short} {
			w := queue.Join(float64(i))
			waiters.Go(func() {
				defer w.Leave()
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				defer cancel()
				if w.AwaitTurn(ctx) == nil && w.IsFirst() && w.Sleep(ctx, time.Second, nil) == nil {
					served = append(served, i)
				}
			})
		}
		time.Sleep(1500 * time.Millisecond)
		if first, all := queue.Costs(); first != 2 || all != 2+5 {
			t.Errorf("the first waiter costs %v, and all cost %v", first, all)
		}
		waiters.Wait()
		if !slices.Equal(served, []int{0, 2, 5}) || !queue.Join(1).Leave() {
			t.Errorf("served %v, or a waiter is left", served)
		}
	})
}
