// Package rules applies named, layered limits to the calls that they match: one
// adaptive limit for the whole service, say, a static one for each tenant, and a
// strict one on logins.
//
// A [Set] is an [adaptive.Gate], so every wrapper takes one in place of a limiter.
// [New] makes one from Go, and [Watch] from a YAML file that it keeps following:
//
//	version: 1
//	rules:
//	  - name: service
//	    adaptive: {}
//	  - name: login
//	    method: POST
//	    path: /login
//	    key: client
//	    sliding_window: {limit: 5, per: 1m}
package rules

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"time"
)

// A Set is the rules in force. It is safe for concurrent use, and runs no goroutine
// of its own unless it comes from [Watch].
type Set struct {
	origin  time.Time
	options Options
	log     *decisionLog // nil without a logger
	plan    atomic.Pointer[plan]
	reloads atomic.Pointer[Reloads]
	closed  atomic.Bool
	closing chan struct{}
	watcher sync.WaitGroup

	spareCharges sync.Pool // of *charge

	changing sync.Mutex // held for a reload and for Close
}

// New returns a set, or an error that names the rule and the field at fault.
func New(config Config, options Options) (*Set, error) {
	s, err := newSet(&config, options)
	if err != nil {
		return nil, fmt.Errorf("rules: %w", err)
	}
	return s, nil
}

func newSet(config *Config, options Options) (*Set, error) {
	options.Keys = maps.Clone(options.Keys)
	s := &Set{origin: time.Now(), options: options, log: newDecisionLog(options.Logger), closing: make(chan struct{})}
	s.plan.Store(new(plan))
	s.reloads.Store(&Reloads{Loaded: s.origin})
	return s, s.replace(config)
}

func (s *Set) now() time.Duration { return time.Since(s.origin) }

// Apply replaces all the rules, in one step and without dropping a call. On an
// error the old ones stay.
//
// A rule keeps its limit's state for as long as its name, kind of limit, key and
// MaxKeys stay the same, whatever becomes of its numbers, paths and mode.
func (s *Set) Apply(config Config) error { return s.reload("rules", &config, nil) }

// ApplyYAML is [Set.Apply] for the text of a rules file, as a configuration service pushes it.
func (s *Set) ApplyYAML(text []byte) error {
	config, err := Read(bytes.NewReader(text))
	return s.reload("rules", &config, err)
}

// reload applies a config unless reading it failed, and records the result.
func (s *Set) reload(source string, config *Config, err error) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	if err == nil {
		err = s.replace(config)
	}
	reloads := *s.reloads.Load()
	if err != nil {
		err = fmt.Errorf("%s: %w", source, err)
		reloads.Failed++
	} else {
		reloads.Succeeded++
		reloads.Loaded = time.Now()
	}
	reloads.Err = err
	s.reloads.Store(&reloads)

	if logger := s.options.Logger; logger != nil && err != nil {
		logger.Error("rules not reloaded: the last good ones stay", slog.Any("error", err))
	} else if logger != nil {
		logger.Info("rules reloaded", slog.Int("rules", len(config.Rules)))
	}
	return err
}

func (s *Set) replace(config *Config) error {
	if s.closed.Load() {
		return errors.New("the set is closed")
	}
	if err := config.check(&s.options); err != nil {
		return err
	}
	s.plan.Store(newPlan(config, &s.options, s.origin, s.plan.Load()))
	return nil
}

// Close stops watching the file, gives back its leases, and refuses the calls that are
// waiting and all later ones. Passes that are out stay valid. Closing twice is harmless.
func (s *Set) Close() {
	defer s.watcher.Wait()
	s.changing.Lock()
	defer s.changing.Unlock()
	if s.closed.Swap(true) {
		return
	}
	close(s.closing)
	for _, r := range s.plan.Load().rules {
		if r.limiters != nil {
			r.limiters.close()
		}
	}
}

// sleep ends early, with an error, if ctx ends or the set is closed.
func (s *Set) sleep(ctx context.Context, span time.Duration) error {
	select {
	case <-time.After(span):
		return nil
	case <-s.closing:
		return errClosed()
	case <-ctx.Done():
		return ctx.Err()
	}
}
