package grpclimit_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	pb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/grpclimit"
	"github.com/flyball-go/flyball/adaptive/internal/wraptest"
	"github.com/flyball-go/flyball/adaptive/rules"
)

func TestOverload(t *testing.T) {
	for kind, call := range kinds() {
		for side, connect := range sides(inProcess) {
			t.Run(kind+" "+side, func(t *testing.T) {
				wraptest.HoldsCapacity(t, func(t *testing.T, backend *wraptest.Backend) wraptest.Call {
					work := func(ctx context.Context) error { backend.Work(ctx); return ctx.Err() }
					link := connect(t, service{work: work}, wraptest.Limiter(t, adaptive.Config{}))
					return func(ctx context.Context) error { return call(link, ctx) }
				})
			})
		}
	}
}

func TestWhatAStatusShows(t *testing.T) {
	var (
		success, failure = adaptive.Outcomes{Succeeded: 1}, adaptive.Outcomes{Failed: 1}
		neither          = adaptive.Outcomes{Inconclusive: 1}
	)
	for _, c := range []struct {
		err            error
		server, client adaptive.Outcomes
	}{
		{nil, success, success},
		{status.Error(codes.NotFound, ""), success, success},
		{status.Error(codes.Unimplemented, ""), success, success},
		{status.Error(codes.Internal, ""), failure, failure},
		{status.Error(codes.Unavailable, ""), failure, failure},
		{errors.New("plain"), failure, failure},
		{fmt.Errorf("inner: %w", &adaptive.Rejection{}), neither, failure},
		{status.Error(codes.ResourceExhausted, ""), neither, adaptive.Outcomes{Throttled: 1}},
		{status.Error(codes.DeadlineExceeded, ""), adaptive.Outcomes{TimedOut: 1}, adaptive.Outcomes{TimedOut: 1}},
	} {
		for kind, call := range kinds() {
			l, client := wraptest.Limiter(t, adaptive.Config{}), newClient(t, grpclimit.ClientConfig{})
			link := overLoopback(t, service{work: func(context.Context) error { return c.err }}, grpclimit.ServerOptions(l), client.DialOptions()...)
			if err := call(link, t.Context()); status.Code(err) != status.Code(c.err) {
				t.Errorf("%s: %v became %v", kind, c.err, err)
			}
			if inbound, outbound := wraptest.Ended(t, l), wraptest.Ended(t, client.Group()); inbound != c.server || outbound != c.client {
				t.Errorf("%s, %v: the server counted %+v and the client %+v", kind, c.err, inbound, outbound)
			}
		}
	}
}

func TestAnOversizedMessageIsNoThrottle(t *testing.T) {
	client := newClient(t, grpclimit.ClientConfig{})
	link := overLoopback(t, service{}, []grpc.ServerOption{grpc.MaxRecvMsgSize(10)}, client.DialOptions()...)
	for _, options := range [][]grpc.CallOption{nil, {grpc.MaxCallSendMsgSize(10)}} {
		_, err := link.UnaryCall(t.Context(), &pb.SimpleRequest{Payload: &pb.Payload{Body: make([]byte, 100)}}, options...)
		if status.Code(err) != codes.ResourceExhausted {
			t.Errorf("error is %v", err)
		}
	}
	if got := wraptest.Ended(t, client.Group()); got != (adaptive.Outcomes{Inconclusive: 2}) {
		t.Errorf("counted %+v", got)
	}
}

func TestRefusalsOnBothSides(t *testing.T) {
	for reason, want := range map[adaptive.Reason]codes.Code{
		adaptive.BackendFull: codes.ResourceExhausted, adaptive.BreakerOpen: codes.Unavailable, adaptive.CostTooLarge: codes.InvalidArgument,
	} {
		gate := &wraptest.Gate{Refusal: &adaptive.Rejection{Reason: reason, RetryAfter: time.Second}}
		inbound := overLoopback(t, service{}, grpclimit.ServerOptions(gate))
		outbound := overLoopback(t, service{}, nil, newClient(t, grpclimit.ClientConfig{Gate: gate}).DialOptions()...)
		for kind, call := range kinds() {
			local := call(outbound, t.Context())
			if !errors.Is(local, adaptive.ErrRejected) {
				t.Errorf("%s, %v: the client's own refusal is %v", kind, reason, local)
			}
			for _, err := range []error{local, call(inbound, t.Context())} {
				var delay time.Duration
				for _, detail := range status.Convert(err).Details() {
					delay = detail.(*errdetails.RetryInfo).GetRetryDelay().AsDuration()
				}
				if status.Code(err) != want || (delay >= time.Second && delay <= 2*time.Second) == (reason == adaptive.CostTooLarge) {
					t.Errorf("%s, %v: got %v with a delay of %v", kind, reason, err, delay)
				}
			}
		}
	}
}

func TestTheServersDelayIsObeyed(t *testing.T) {
	const retryTwice = `{"methodConfig": [{"name": [{}], "retryPolicy": {"maxAttempts": 3, "initialBackoff": "0.001s",
		"maxBackoff": "0.001s", "backoffMultiplier": 1, "retryableStatusCodes": ["UNAVAILABLE"]}}]}`
	synctest.Test(t, func(t *testing.T) {
		quota := adaptive.Quota{Limit: 1, Window: time.Second}
		server := grpclimit.ServerOptions(&wraptest.Gate{Refusal: &adaptive.Rejection{Reason: adaptive.BreakerOpen, RetryAfter: 10 * time.Second, Quota: quota}})
		start := time.Now()
		err := inProcess(t, service{}, server, grpc.WithDefaultServiceConfig(retryTwice)).unary(t.Context())
		if took := time.Since(start); took < 20*time.Second || took > 40*time.Second {
			t.Errorf("gRPC's retry policy gave up after %v: %v", took, err)
		}

		limited := inProcess(t, service{}, server, newClient(t, grpclimit.ClientConfig{}).DialOptions()...)
		_ = limited.unary(t.Context())
		time.Sleep(9 * time.Second)
		if rejection, ok := errors.AsType[*adaptive.Rejection](limited.unary(t.Context())); !ok || rejection.Reason != adaptive.Paused {
			t.Errorf("our client got %v", rejection)
		}
	})
}

func TestHealthChecksBypassBothSides(t *testing.T) {
	gate := &wraptest.Gate{Refusal: new(adaptive.Rejection)}
	link := overLoopback(t, service{}, grpclimit.ServerOptions(gate), newClient(t, grpclimit.ClientConfig{Gate: gate}).DialOptions()...)
	checker := grpc_health_v1.NewHealthClient(link.conn)
	watch, err := checker.Watch(t.Context(), new(grpc_health_v1.HealthCheckRequest))
	if err != nil {
		t.Fatal(err)
	}
	_, watchErr := watch.Recv()
	if _, err := checker.Check(t.Context(), new(grpc_health_v1.HealthCheckRequest)); err != nil || watchErr != nil {
		t.Errorf("Check: %v; Watch: %v", err, watchErr)
	}
}

func TestTheBypassAndTheRefusalCanBeReplaced(t *testing.T) {
	link := overLoopback(t, service{work: nothing}, grpclimit.ServerOptions(&wraptest.Gate{Refusal: new(adaptive.Rejection)},
		grpclimit.WithBypass(pb.TestService_EmptyCall_FullMethodName),
		grpclimit.WithRefusal(func(grpclimit.Call, *adaptive.Rejection) error { return status.Error(codes.Aborted, "") }),
	))
	if bypassed, refused := link.unary(t.Context()), link.stream(t.Context()); bypassed != nil || status.Code(refused) != codes.Aborted {
		t.Errorf("got %v and %v", bypassed, refused)
	}
}

func TestWhatTheGateIsTold(t *testing.T) {
	for kind, call := range kinds() {
		inbound, outbound := new(wraptest.Gate), new(wraptest.Gate)
		work := func(ctx context.Context) error {
			if priority := adaptive.DemandOf(ctx).Priority; priority != adaptive.Critical {
				t.Errorf("%s: served as %v", kind, priority)
			}
			return adaptive.Settle(ctx, 1)
		}
		server := grpclimit.ServerOptions(inbound, grpclimit.WithPriorityHeader("X-Priority"), grpclimit.WithCost(func(grpclimit.Call) float64 { return 3 }))
		link := overLoopback(t, service{work: work}, server, newClient(t, grpclimit.ClientConfig{Gate: outbound, Wait: true}).DialOptions()...)
		ctx := metadata.AppendToOutgoingContext(adaptive.WithCost(t.Context(), 3), "x-priority", "critical")
		if err := call(link, ctx); err != nil {
			t.Fatal(err)
		}
		for gate, got := range map[*wraptest.Gate]*adaptive.Request{inbound: inbound.Last(), outbound: outbound.Last()} {
			named := strings.HasPrefix(got.Path, "/grpc.testing.TestService/") && strings.Contains(got.Host, "127.0.0.1:")
			if !named || strings.HasPrefix(got.Peer, "127.0.0.1:") != (gate == inbound) || len(got.Header.Values("X-PRIORITY")) != 1 {
				t.Errorf("%s: the gate was told %+v", kind, got)
			}
			if demand := got.Demand; demand.Cost != 3 || demand.Stream != (kind == "stream") || demand.Wait != (gate == outbound) {
				t.Errorf("%s: the demand is %+v", kind, demand)
			}
		}
	}
}

func TestAnUntrustedHeaderAndABadCost(t *testing.T) {
	gate := new(wraptest.Gate)
	link := overLoopback(t, service{work: nothing}, grpclimit.ServerOptions(gate,
		grpclimit.WithPriority(func(grpclimit.Call) adaptive.Priority { return adaptive.Low }),
		grpclimit.WithCost(func(call grpclimit.Call) float64 { return map[bool]float64{true: -1}[call.Request == nil] }),
	))
	ctx := metadata.AppendToOutgoingContext(t.Context(), "x-priority", "critical")
	if err := link.unary(ctx); err != nil || gate.Last().Demand.Priority != adaptive.Low {
		t.Errorf("got %v as %v", err, gate.Last().Demand.Priority)
	}
	if err := link.stream(ctx); status.Code(err) != codes.InvalidArgument {
		t.Errorf("a negative cost got %v", err)
	}
}

func TestQuotaTrailers(t *testing.T) {
	gate := &wraptest.Gate{Quota: adaptive.Quota{Name: "user", Limit: 10, Window: time.Minute, Remaining: 4, Reset: time.Second}}
	for want, options := range map[string][]grpclimit.Option{`"user";q=10;w=60"user";r=4;t=1`: nil, "": {grpclimit.WithoutQuotaHeaders()}} {
		var trailer metadata.MD
		_, err := overLoopback(t, service{work: nothing}, grpclimit.ServerOptions(gate, options...)).EmptyCall(t.Context(), nil, grpc.Trailer(&trailer))
		if got := strings.Join(slices.Concat(trailer["ratelimit-policy"], trailer["ratelimit"]), ""); err != nil || got != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

func TestAKeyReplacesTheTarget(t *testing.T) {
	client := newClient(t, grpclimit.ClientConfig{Limiter: adaptive.Config{MaxRate: 0.01}, Key: func(call grpclimit.Call) string { return call.Method }})
	link := overLoopback(t, service{work: nothing}, nil, client.DialOptions()...)
	if err := errors.Join(link.unary(t.Context()), link.stream(t.Context())); err != nil {
		t.Error(err)
	}
	if err := link.unary(t.Context()); !errors.Is(err, adaptive.ErrRejected) {
		t.Errorf("the method's second call got %v", err)
	}
}

func TestAPanicFreesItsPermit(t *testing.T) {
	link := overLoopback(t, service{}, nil)
	for name, call := range map[string]func(*adaptive.Limiter, *grpclimit.Client){
		"unary server": func(l *adaptive.Limiter, _ *grpclimit.Client) {
			_, _ = grpclimit.UnaryServerInterceptor(l)(t.Context(), nil, new(grpc.UnaryServerInfo), nil)
		},
		"stream server": func(l *adaptive.Limiter, _ *grpclimit.Client) {
			_ = grpclimit.StreamServerInterceptor(l)(nil, idleStream{}, new(grpc.StreamServerInfo), nil)
		},
		"unary client": func(_ *adaptive.Limiter, c *grpclimit.Client) { _ = c.Unary(t.Context(), "", nil, nil, link.conn, nil) },
		"stream client": func(_ *adaptive.Limiter, c *grpclimit.Client) {
			_, _ = c.Stream(t.Context(), new(grpc.StreamDesc), link.conn, "", nil)
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := wraptest.Limiter(t, adaptive.Config{})
			defer func() {
				if panicked, got := recover() != nil, wraptest.Ended(t, l); !panicked || got != (adaptive.Outcomes{Failed: 1}) {
					t.Errorf("panicked: %v; counted %+v", panicked, got)
				}
			}()
			call(l, newClient(t, grpclimit.ClientConfig{Gate: l})) // what it passes the call on to is nil
		})
	}
}

type idleStream struct{ grpc.ServerStream }

func (idleStream) Context() context.Context { return context.Background() }

func TestAThrottledAttemptIsNotSettledInAStaticRule(t *testing.T) {
	for kind, call := range kinds() {
		t.Run(kind, func(t *testing.T) {
			wraptest.SettlesOnlyWhatWasServed(t, func(gate adaptive.Gate, throttle bool) wraptest.Call {
				link := sides(inProcess)["client"](t, service{work: func(context.Context) error {
					if throttle {
						return status.Error(codes.ResourceExhausted, "quota")
					}
					return nil
				}}, gate)
				return func(ctx context.Context) error { return call(link, ctx) }
			})
		})
	}
}

func TestEachPlanInTheMetadataHasItsOwnLimit(t *testing.T) {
	plan := func(name string, limit float64) rules.Rule {
		return rules.Rule{Name: name, Headers: map[string][]string{"X-Plan": {name}}, Limit: rules.FixedWindow{Limit: limit, Per: time.Hour}}
	}
	for side, connect := range sides(inProcess) {
		set, err := rules.New(rules.Config{Rules: []rules.Rule{plan("free", 1), plan("pro", 3)}}, rules.Options{})
		if err != nil {
			t.Fatal(err)
		}
		link := connect(t, service{work: nothing}, set)
		for name, want := range map[string]int{"free": 1, "pro": 3, "staff": 5} {
			served := 0
			for range 5 {
				if link.unary(metadata.AppendToOutgoingContext(t.Context(), "x-plan", name)) == nil {
					served++
				}
			}
			if served != want {
				t.Errorf("%s: plan %s was served %d times, want %d", side, name, served, want)
			}
		}
	}
}
