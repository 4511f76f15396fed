package store

import (
	"errors"
	"log/slog"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/redis/go-redis/v9"

	"github.com/flyball-go/flyball/bucket"
)

// Outages logged a second, and at once, so that a Redis that flaps fills no log.
const outageLogRate, outageLogBurst = 0.1, 5

// health logs the start and the end of each spell in which some use of Redis fails.
type health struct {
	failingLanes atomic.Int32

	logger  *slog.Logger
	records *bucket.Bucket

	mu      sync.Mutex
	failing int
	logged  bool
}

func newHealth(logger *slog.Logger) *health {
	records, _ := bucket.New(outageLogRate, outageLogBurst)
	return &health{logger: logger, records: records}
}

// fail is followed by one end.
func (h *health) fail(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.failing++
	h.warn(err)
}

// stillFails comes between fail and end. It logs a spell whose start was one too many to log.
func (h *health) stillFails(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.warn(err)
}

func (h *health) warn(err error) {
	if !h.logged && h.records.Allow() {
		h.logged = true
		h.logger.Warn("fleet limits degraded: Redis failed", slog.String("cause", cause(err)))
	}
}

// end takes whether Redis answered, or is merely no longer needed.
func (h *health) end(answered bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.failing--; h.failing == 0 && h.logged {
		if h.logged = false; answered {
			h.logger.Info("fleet limits restored: Redis answers")
		}
	}
}

// cause never quotes an error. Redis repeats the arguments of a command that it does
// not know, AUTH's among them, and a dialer repeats a URL given as an address.
func cause(err error) string {
	if isDenied(err) {
		return "Redis's ACL denies a command or a key: the user needs the prefix's keys and " + neededCommands
	}
	if reply, ok := errors.AsType[redis.Error](err); ok {
		for code := range strings.FieldsSeq("WRONGPASS NOAUTH READONLY LOADING BUSY OOM MISCONF NOREPLICAS MASTERDOWN CLUSTERDOWN WRONGTYPE MOVED ERR") {
			if strings.HasPrefix(reply.Error(), code+" ") {
				return "Redis replied " + code
			}
		}
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "the host was not found"
	}
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() || errors.Is(err, errNoAnswer) || errors.Is(err, redis.ErrPoolTimeout) {
		return "no answer in time"
	}
	return "no usable connection"
}

const neededCommands = "EVAL, EVALSHA, TIME, GET, SET, DEL, HMGET, HGETALL, HSET, HDEL and PEXPIREAT; " +
	"in a Cluster, CLUSTER SLOTS, CLUSTER SHARDS and ASKING; and SELECT or CLIENT SETNAME if the client has a DB or a name"

// isDenied knows a denial inside a script by its text, which differs between versions of Redis.
func isDenied(err error) bool {
	reply, ok := errors.AsType[redis.Error](err)
	return ok && (strings.HasPrefix(reply.Error(), "NOPERM ") ||
		strings.Contains(reply.Error(), "The user executing the script") || strings.Contains(reply.Error(), "ACL failure in script"))
}

// isScriptError reports whether Redis refused one script or key, which a probe may not show.
func isScriptError(err error) bool {
	reply, ok := errors.AsType[redis.Error](err)
	if !ok {
		return errors.Is(err, errBadReply)
	}
	code, _, _ := strings.Cut(reply.Error(), " ")
	return code == "ERR" || code == "WRONGTYPE" || code == "NOPERM"
}
