package grpclimit

import (
	"context"
	"fmt"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/internal/wrap"
	"github.com/flyball-go/flyball/adaptive/keyed"
)

// ClientConfig sets up a [Client]. The zero value is the recommended setting.
type ClientConfig struct {
	// Limiter is the config of each key's limiter. With the default Key, the target
	// is added to its name.
	Limiter adaptive.Config
	// Key says which calls share a limiter. The default is their connection's target.
	Key func(Call) string
	// MaxHosts bounds the table of limiters, as [keyed.Config.MaxKeys] does.
	MaxHosts int
	// Gate, such as a shared limiter or a set of rules, decides in place of that table.
	Gate adaptive.Gate
	// Wait has each call wait for as long as its context allows, rather than be refused.
	Wait bool
}

// A Client has interceptors with a limiter for each target. A call's priority
// and cost are those of its context. Health checks bypass it.
//
// A refusal is an error that matches [adaptive.ErrRejected], and has the status
// that [WriteRefusal] describes. ResourceExhausted from the server, or Unavailable
// with RetryInfo, is a throttle.
type Client struct {
	outbound *wrap.Outbound[Call]
	bypass   []string
}

// NewClient returns a client, or an error that names the bad field of config.
func NewClient(config ClientConfig) (*Client, error) {
	outbound, err := wrap.NewOutbound(wrap.OutboundConfig[Call](config))
	if err != nil {
		return nil, fmt.Errorf("grpclimit: %w", err)
	}
	return &Client{outbound, healthMethods()}, nil
}

// DialOptions chains both interceptors, for [grpc.NewClient].
func (c *Client) DialOptions() []grpc.DialOption {
	return []grpc.DialOption{grpc.WithChainUnaryInterceptor(c.Unary), grpc.WithChainStreamInterceptor(c.Stream)}
}

// Group returns the table of limiters, for its stats or to reconfigure or close
// it. It is nil where [ClientConfig.Gate] is set.
func (c *Client) Group() *keyed.Group { return c.outbound.Group }

// Unary is a [grpc.UnaryClientInterceptor].
func (c *Client) Unary(
	ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption,
) error {
	if slices.Contains(c.bypass, method) {
		return invoke(ctx, method, request, reply, conn, options...)
	}
	pass, err := c.admit(Call{ctx, method, request}, conn, false)
	if err != nil {
		return err
	}
	shown := wrap.ErrPanicked
	defer func() { pass.Done(shown) }()
	err = invoke(ctx, method, request, reply, conn, options...)
	shown = upstreamError(err)
	return err
}

// Stream is a [grpc.StreamClientInterceptor].
func (c *Client) Stream(
	ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, options ...grpc.CallOption,
) (grpc.ClientStream, error) {
	if slices.Contains(c.bypass, method) {
		return open(ctx, desc, conn, method, options...)
	}
	pass, err := c.admit(Call{Context: ctx, Method: method}, conn, true)
	if err != nil {
		return nil, err
	}
	watched, shown := new(clientStream), wrap.ErrPanicked
	watched.exchange.open(pass, desc.ClientStreams)
	defer func() {
		if watched.ClientStream == nil {
			pass.Done(shown)
		}
	}()
	// OnFinish also hears of a stream that is cancelled, or whose connection is closed, and is never read again.
	stream, err := open(ctx, desc, conn, method, append(slices.Clip(options), grpc.OnFinish(watched.finish))...)
	if err != nil {
		shown = upstreamError(err)
		return nil, err
	}
	watched.ClientStream = stream
	return watched, nil
}

func (c *Client) admit(call Call, conn *grpc.ClientConn, stream bool) (adaptive.Pass, error) {
	request := adaptive.Request{Path: call.Method, Route: call.Method, Host: conn.Target(), Demand: adaptive.Demand{Stream: stream}}
	if c.outbound.ReadsRequest() {
		request.Header = outgoing{call.Context}
	}
	pass, err := c.outbound.Admit(call.Context, call, &request)
	if err != nil {
		err = admissionError(err)
	}
	return pass, err
}

type outgoing struct{ ctx context.Context }

func (o outgoing) Values(name string) []string {
	md, _ := metadata.FromOutgoingContext(o.ctx)
	return md.Get(name)
}
