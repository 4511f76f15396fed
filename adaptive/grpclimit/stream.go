package grpclimit

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"

	"github.com/flyball-go/flyball/adaptive"
)

// prompt is a client's first message that comes as good as with the stream's opening.
const prompt = time.Millisecond

// An exchange follows a stream up to its first answer, on either side. The time
// to that answer is a latency only if the server was not waiting for the client.
type exchange struct {
	pass          adaptive.Pass
	clientStreams bool
	opened        time.Time
	asked         atomic.Int64 // the time to the client's first message, once it has come
	streaming     atomic.Bool
}

func (e *exchange) open(pass adaptive.Pass, clientStreams bool) {
	e.pass, e.clientStreams, e.opened = pass, clientStreams, time.Now()
}

// ask notes a message from the client. A second with no answer yet is an upload.
func (e *exchange) ask() {
	if e.clientStreams && !e.streaming.Load() && !e.asked.CompareAndSwap(0, int64(max(time.Since(e.opened), 1))) {
		e.stream(adaptive.ErrInconclusive)
	}
}

// answer notes a message from the server.
func (e *exchange) answer() {
	if e.streaming.Load() {
		return
	}
	if time.Duration(e.asked.Load()) > max(prompt, time.Since(e.opened)/2) {
		e.stream(adaptive.ErrInconclusive)
	} else {
		e.stream(nil)
	}
}

func (e *exchange) stream(firstErr error) {
	if !e.streaming.Swap(true) {
		e.pass.Streaming(firstErr)
	}
}

// end takes a stream that was given up, or ended with no question asked, for a
// quiet one: a watch may have nothing to say, and that is not a slow answer.
func (e *exchange) end(err error) {
	if errors.Is(err, context.Canceled) || e.clientStreams && e.asked.Load() == 0 && err == nil {
		e.stream(adaptive.ErrInconclusive)
	} else if err == nil {
		e.answer()
	}
	e.pass.Done(err)
}

type serverStream struct {
	grpc.ServerStream
	ctx      context.Context
	exchange exchange
}

func (s *serverStream) Context() context.Context { return s.ctx }

func (s *serverStream) RecvMsg(message any) error {
	err := s.ServerStream.RecvMsg(message)
	if err == nil {
		s.exchange.ask()
	}
	return err
}

// SendMsg notes the answer first, since a slow reader can block the send.
func (s *serverStream) SendMsg(message any) error {
	s.exchange.answer()
	return s.ServerStream.SendMsg(message)
}

type clientStream struct {
	grpc.ClientStream
	exchange exchange
}

func (s *clientStream) SendMsg(message any) error {
	s.exchange.ask()
	return s.ClientStream.SendMsg(message)
}

func (s *clientStream) RecvMsg(message any) error {
	err := s.ClientStream.RecvMsg(message)
	switch {
	case err == nil:
		s.exchange.answer()
	case errors.Is(err, io.EOF):
		s.finish(nil)
	default:
		s.finish(err)
	}
	return err
}

func (s *clientStream) finish(err error) { s.exchange.end(upstreamError(err)) }
