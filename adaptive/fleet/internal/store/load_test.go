package store

import (
	"crypto/sha256"
	"fmt"
	"testing"
	"time"

	"github.com/flyball-go/flyball/adaptive/internal/remote"
	"github.com/flyball-go/flyball/internal/redistest"
)

// BenchmarkRedisLoad reports what Redis's own counters show for one script call:
// time inside the script, the whole process's CPU, and bytes in and out. It also
// gives the memory of one lease or key. The calls take their real path.
func BenchmarkRedisLoad(b *testing.B) {
	b.Run("lease", func(b *testing.B) {
		// A round is 1,000 syncs in one pipeline, as from a node with 1,000 limits, on
		// hashes of 1,000 nodes. Each lease syncs twice a second, so sweeps have their real weight.
		const nodes, limits, interval = 1000, 20, 500 * time.Millisecond
		server := redistest.Start(b)
		script, empty := newScript(leaseSource), usedMemory(b, server)
		var stores []*Store
		for range limits {
			s := newStore(b, server, interval)
			for i := range nodes {
				member(b, s, remote.Terms{Name: fmt.Sprintf("limit-%04d", i%limits), Limit: 1e5, Per: time.Second, Nodes: nodes})
			}
			mustSync(b, s, script)
			stores = append(stores, s)
		}
		memory := (usedMemory(b, server) - empty) / (nodes * limits)
		pace := time.Tick(interval / limits)
		measure(b, server, memory, func(round int) {
			<-pace
			s := stores[round%limits]
			for _, l := range s.leases.all() {
				l.due = true
			}
			mustSync(b, s, script)
		})
	})
	for _, kind := range []string{"token_bucket", "sliding_window"} {
		b.Run(kind, func(b *testing.B) {
			const keys = 20_000
			server := redistest.Start(b)
			terms := remote.Terms{Name: "limit-0000", Limit: 1000, Per: 1000 * time.Hour, Capacity: 1000, Sliding: kind == "sliding_window"}
			ledger, empty := newStore(b, server, time.Second).Ledger(terms, new(remote.Counts)), usedMemory(b, server)
			take := func(call int) {
				key := remote.Key(sha256.Sum256(fmt.Append(nil, call%keys)))
				if answer, ok := ledger.Take(b.Context(), &key, 1); !ok || !answer.Taken {
					b.Fatalf("got %+v, %v", answer, ok)
				}
			}
			for call := range keys {
				take(call)
			}
			measure(b, server, (usedMemory(b, server)-empty)/keys, take)
		})
	}
}

// usedMemory leaves out the connections' buffers.
func usedMemory(b *testing.B, server *redistest.Server) float64 {
	b.Helper()
	server.Do("client", "kill", "type", "normal")
	return server.Counter("used_memory:")
}

func measure(b *testing.B, server *redistest.Server, memory float64, step func(int)) {
	b.Helper()
	cpu := func() float64 { return server.Counter("used_cpu_sys:") + server.Counter("used_cpu_user:") }
	server.Do("config", "resetstat")
	before := cpu()
	for i := 0; b.Loop(); i++ {
		step(i)
	}
	calls := server.Counter("cmdstat_evalsha:calls=")
	b.ReportMetric(0, "ns/op")
	b.ReportMetric((cpu()-before)*1e6/calls, "cpu-µs/call")
	b.ReportMetric(server.Counter("cmdstat_evalsha:", "usec=")/calls, "script-µs/call")
	b.ReportMetric(server.Counter("total_net_input_bytes:")/calls, "in-B/call")
	b.ReportMetric(server.Counter("total_net_output_bytes:")/calls, "out-B/call")
	b.ReportMetric(memory, "stored-B")
}
