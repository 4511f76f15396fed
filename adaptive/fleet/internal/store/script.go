package store

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

// A script takes one key and one record, and returns a record.
type script struct{ source, hash any } // strings, boxed once for go-redis

func newScript(source string) *script { return &script{source, redis.NewScript(source).Hash()} }

// A job is one run of a script. Its command has the reply.
type job struct {
	script *script
	key    string
	input  record
	command

	origin time.Time
	sent   atomic.Int64 // since origin, or zero unless a reply is due
}

// MarshalBinary gives go-redis the input, which it asks for as it writes to a connection.
func (j *job) MarshalBinary() ([]byte, error) {
	j.sent.Store(int64(max(time.Since(j.origin), 1)))
	return j.input, nil
}

// A command is never sent twice.
type command struct{ *redis.StringCmd }

func (command) NoRetry() bool { return true }

func (j *job) byHash(ctx context.Context) *job { return j.prepare(ctx, "evalsha", j.script.hash) }

// inFull also loads the script, on the very server that lacked it.
func (j *job) inFull(ctx context.Context) *job { return j.prepare(ctx, "eval", j.script.source) }

func (j *job) prepare(ctx context.Context, verb, script any) *job {
	j.StringCmd = redis.NewStringCmd(ctx, verb, script, 1, j.key, j)
	j.SetFirstKeyPos(3)
	return j
}

func lacksScript(err error) bool { return err != nil && redis.HasErrorPrefix(err, "NOSCRIPT") }

var errBadReply = errors.New("the reply is not the script's")

// read fills numbers from the reply.
func (c command) read(numbers ...*float64) error {
	reply, err := c.Bytes()
	if err != nil {
		return err
	}
	if len(reply) != 8*len(numbers) {
		return errBadReply
	}
	for i, number := range numbers {
		*number = math.Float64frombits(binary.LittleEndian.Uint64(reply[8*i:]))
	}
	return nil
}

// A record is little-endian doubles. Lua reads and writes them exactly, and much
// faster than text.
type record []byte

func newRecord(numbers ...float64) record {
	r := make(record, 0, 8*len(numbers))
	for _, number := range numbers {
		r = binary.LittleEndian.AppendUint64(r, math.Float64bits(number))
	}
	return r
}
