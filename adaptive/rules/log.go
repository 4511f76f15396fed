package rules

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/bucket"
)

type verdict uint8

const (
	admitted verdict = iota
	refused
	wouldRefuse

	verdicts
)

func (v verdict) String() string { return [verdicts]string{"admitted", "refused", "would refuse"}[v] }

func (v verdict) level() slog.Level {
	if v == admitted {
		return slog.LevelDebug
	}
	return slog.LevelInfo
}

// Records a second, and at once, for each verdict. A rule has its own share, so
// that a flood at one does not hide the others.
const (
	ruleLogRate, ruleLogBurst = 1, 10
	setLogRate, setLogBurst   = 20, 100

	longestLogged = 256 // characters of any text that a client chose
)

type decisionLog struct {
	logger *slog.Logger
	shares [verdicts]*bucket.Bucket
}

func newShares(rate, burst float64) (shares [verdicts]*bucket.Bucket) {
	for v := range shares {
		shares[v], _ = bucket.New(rate, burst)
	}
	return shares
}

func newDecisionLog(logger *slog.Logger) *decisionLog {
	if logger == nil {
		return nil
	}
	return &decisionLog{logger, newShares(setLogRate, setLogBurst)}
}

func (l *decisionLog) wants(ctx context.Context, v verdict) bool {
	return l != nil && l.logger.Enabled(ctx, v.level())
}

// A sampler is one rule's part of the log.
type sampler struct {
	shares  [verdicts]*bucket.Bucket
	skipped [verdicts]atomic.Uint64
	// shadowed is what an adaptive limit would have refused, as of its last record.
	shadowed atomic.Pointer[adaptive.Refusals]
}

// logDecision asks for the reason, if there is one, only when the record is in the sample.
func (s *Set) logDecision(ctx context.Context, request *adaptive.Request, r *rule, v verdict, reason func() string) {
	sampler := &r.record.sampler
	if !sampler.shares[v].Allow() || !s.log.shares[v].Allow() {
		sampler.skipped[v].Add(1)
		return
	}
	attrs := []slog.Attr{slog.String("rule", r.name), slog.String("verdict", v.String())}
	text := func(key, value string) {
		if value != "" {
			attrs = append(attrs, slog.String(key, fmt.Sprintf("%.*s", longestLogged, value)))
		}
	}
	if reason != nil {
		text("reason", reason())
	}
	if request.Peer != "" {
		text("client", s.plan.Load().trusted.client(request).String())
	}
	text("key", r.loggedKey(ctx, request))
	text("method", request.Method)
	text("path", request.Path)
	text("priority", request.Demand.Priority.String())
	attrs = append(attrs, slog.Uint64("skipped", sampler.skipped[v].Swap(0)))
	s.log.logger.LogAttrs(ctx, v.level(), "limit decision", attrs...)
}

// loggedKey gives only a fingerprint of a header, which is often a credential.
func (r *rule) loggedKey(ctx context.Context, request *adaptive.Request) string {
	if r.identify == nil {
		return ""
	}
	text := r.identify(ctx, request).Text
	if _, isHeader := r.key.headerName(); isHeader && text != "" {
		return fmt.Sprintf("sha256:%.4x", sha256.Sum256([]byte(text)))
	}
	return text
}

// shadowReason is an adaptive limit's commonest since its last record. A limiter in
// shadow mode does not give each call's own.
func (r *rule) shadowReason() string {
	counts := r.limiters.gate.Stats().Total.WouldRefuse
	if before := r.record.sampler.shadowed.Swap(new(counts)); before != nil {
		for reason := range counts {
			counts[reason] -= min(before[reason], counts[reason])
		}
	}
	return adaptive.Reason(slices.Index(counts[:], slices.Max(counts[:]))).String()
}
