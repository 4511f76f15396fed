package store

import (
	"log/slog"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/flyball-go/flyball/adaptive/internal/remote"
	"github.com/flyball-go/flyball/bucket"
	"github.com/flyball-go/flyball/internal/redistest"
)

func newStore(t testing.TB, server *redistest.Server, interval time.Duration) *Store {
	t.Helper()
	s, err := New(server.Client(), Config{Prefix: "flyball", Timeout: 10 * time.Second, SyncInterval: interval, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

// Each answer carries Redis's time, at which the same step is played in memory.
func TestScriptsAgreeWithTheInMemoryAlgorithms(t *testing.T) {
	t.Parallel()
	s := newStore(t, redistest.Start(t), time.Second)
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 1))
		terms := remote.Terms{Name: "agree", Limit: 2 + 60*random.Float64(), Per: time.Duration(3e6 + random.IntN(20e6)), Sliding: seed%2 == 0}
		if seed%3 == 0 {
			terms.Limit = math.Ceil(terms.Limit)
		}
		var model bucket.Algorithm
		if terms.Capacity = terms.Limit; terms.Sliding {
			window, _ := bucket.NewSlidingLedger(0, terms.Limit, terms.Per)
			model = &window
		} else {
			terms.Capacity = 1 + 20*random.Float64()
			tokens, _ := bucket.NewLedger(0, terms.Rate(), terms.Capacity)
			model = &tokens
		}
		compare(t, random, s.Ledger(terms, new(remote.Counts)).(*ledger), &remote.Key{byte(seed)}, model)
	}
}

func compare(t *testing.T, random *rand.Rand, l *ledger, key *remote.Key, model bucket.Algorithm) {
	t.Helper()
	var takes []time.Duration
	refusals := 0
	for step := range 600 {
		cost := []float64{1, 1, 1, 0.25, 3 * random.Float64(), 1.2 * l.capacity * random.Float64()}[random.IntN(6)]
		var got remote.Answer
		var answered bool
		if len(takes) > 0 && random.IntN(5) == 0 {
			taken := takes[max(len(takes)-1-random.IntN(8), 0)]
			if random.IntN(3) > 0 {
				got, answered = l.ask(t.Context(), key, -cost, float64(taken.Microseconds()))
				model.Refund(got.At, taken, cost)
			} else {
				got, answered = l.ask(t.Context(), key, cost, float64(taken.Microseconds()))
				model.Spend(got.At, cost)
			}
		} else {
			got, answered = l.Take(t.Context(), key, cost)
			if delay := model.Delay(got.At, cost); model.Take(got.At, cost) != got.Taken || (got.Delay-delay).Abs() > 2*time.Microsecond {
				t.Fatalf("key %d, step %d: a take of %v got %+v, and in memory a delay of %v", key[0], step, cost, got, delay)
			}
			if got.Taken {
				takes = append(takes, got.At)
			} else {
				refusals++
			}
		}
		tokens := model.Tokens(got.At)
		reset := model.Delay(got.At, min(math.Floor(max(tokens, 0))+1, l.capacity))
		if !answered || math.Abs(got.Tokens-tokens) > 1e-9 || (got.Reset-reset).Abs() > 2*time.Microsecond {
			t.Fatalf("key %d, step %d: got %+v, %v, and in memory %v tokens and a reset of %v", key[0], step, got, answered, tokens, reset)
		}
	}
	if len(takes) == 0 || refusals == 0 {
		t.Errorf("key %d: %d takes and %d refusals do not try both ways", key[0], len(takes), refusals)
	}
}

func TestExtremeLimitsKeepAnExpiry(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	s := newStore(t, server, time.Second)
	for i, terms := range []remote.Terms{
		{Limit: remote.MinLimit, Per: remote.MaxPer, Capacity: 1e12},
		{Limit: 1e12, Per: time.Millisecond, Capacity: 1e12},
		{Limit: 1e12, Per: remote.MaxPer, Capacity: 1e12, Sliding: true},
	} {
		terms.Name = "extreme"
		l, key := s.Ledger(terms, new(remote.Counts)), &remote.Key{byte(i)}
		answer, ok := l.Take(t.Context(), key, 1e12)
		if !ok || !answer.Taken || answer.Reset < 0 || !l.Settle(t.Context(), key, answer.At, 1e12) {
			t.Errorf("%+v: got %+v, %v", terms, answer, ok)
		}
	}
	keys, _ := server.Do("keys", "*:extreme:*").StringSlice()
	for _, key := range keys {
		if life, _ := server.Do("pttl", key).Int64(); life == -1 {
			t.Errorf("%s has no expiry", key)
		}
	}
	if len(keys) < 2 {
		t.Errorf("Redis has only %q", keys)
	}
}
