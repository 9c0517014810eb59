// Package bench measures a compiled model: its latency, throughput and memory, and where its time goes.
package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gerun/gerun"
)

// Options say what to measure, and for how long. The zero value times one session for a second.
type Options struct {
	// Duration and Runs each end the measurement, whichever comes first. Runs counts those of all sessions.
	Duration time.Duration
	Runs     int
	// Warmup is the number of runs of each session before the measured ones.
	Warmup int
	// Concurrency is the number of sessions that run at once, up to 10,000. The default is one.
	Concurrency int
	// Rounds is the number of consecutive parts of the measurement that get a median each. The default is five.
	Rounds int
	// Variables are set in each session before its first step.
	Variables gerun.Feeds
	// Profile adds runs in which each node is timed. They come after the measured ones, and do not change their figures.
	Profile bool
}

const (
	defaultRounds = 5
	mostSessions  = 10_000
)

// Run times steps of a program, in sessions of its own. Their init nodes run first, and are not timed.
// It stops early if the model's data ends.
func Run(ctx context.Context, program *gerun.Program, feeds gerun.Feeds, options Options) (*Result, error) {
	if err := options.complete(); err != nil {
		return nil, err
	}
	result := new(Result)
	b := &benchmark{program, feeds, options}
	if err := b.measure(ctx, result); err != nil {
		return nil, err
	}
	result.Memory = Memory{Process: peakProcessMemory(), Device: program.Device().Memory().Peak}
	if options.Profile {
		profile, err := b.profile(ctx)
		if err != nil {
			return nil, err
		}
		result.Profile = profile
	}
	return result, nil
}

func (o *Options) complete() error {
	if o.Duration < 0 || min(o.Runs, o.Warmup, o.Concurrency, o.Rounds) < 0 {
		return errors.New("a benchmark's duration and counts cannot be negative")
	}
	if o.Concurrency > mostSessions {
		return fmt.Errorf("a benchmark's concurrency is at most %d", mostSessions)
	}
	if o.Duration == 0 && o.Runs == 0 {
		o.Duration = time.Second
	}
	o.Concurrency, o.Rounds = cmp.Or(o.Concurrency, 1), cmp.Or(o.Rounds, defaultRounds)
	return nil
}

type benchmark struct {
	program *gerun.Program
	feeds   gerun.Feeds
	Options
}

func (b *benchmark) newSession(ctx context.Context) (*gerun.Session, error) {
	session := b.program.NewSession()
	if err := session.SetVariables(b.Variables); err != nil {
		return nil, err
	}
	return session, session.Initialise(ctx, b.feeds)
}

func (b *benchmark) measure(ctx context.Context, result *Result) error {
	sessions, samples := make([]*gerun.Session, b.Concurrency), make([]sample, b.Concurrency)
	err := b.eachSession(ctx, func(ctx context.Context, i int) (err error) {
		sessions[i], err = b.warmSession(ctx)
		return err
	})
	if err != nil {
		return err
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start := time.Now()
	err = b.eachSession(ctx, func(ctx context.Context, i int) (err error) {
		samples[i], err = b.timeSteps(ctx, sessions[i], b.share(i), start)
		return err
	})
	elapsed := time.Since(start)
	runtime.ReadMemStats(&after)
	if err != nil {
		return err
	}
	result.summarise(samples, b.Rounds)
	runs := float64(result.Runs)
	result.Throughput = runs / max(elapsed, time.Nanosecond).Seconds()
	result.Allocations = float64(after.Mallocs-before.Mallocs) / runs
	result.AllocatedBytes = float64(after.TotalAlloc-before.TotalAlloc) / runs
	return nil
}

func (b *benchmark) eachSession(ctx context.Context, work func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for i := range b.Concurrency {
		group.Go(func() error { return work(ctx, i) })
	}
	return group.Wait()
}

func (b *benchmark) warmSession(ctx context.Context) (*gerun.Session, error) {
	session, err := b.newSession(ctx)
	for step := 0; err == nil && step < b.Warmup; step++ {
		_, err = session.Run(ctx, b.feeds)
		if errors.Is(err, gerun.ErrEndOfSequence) {
			err = endedEarly(step)
		}
	}
	return session, err
}

func endedEarly(steps int) error {
	return fmt.Errorf("%w after %d steps, before any was timed", gerun.ErrEndOfSequence, steps)
}

const unlimited = -1

// share is how many of the runs fall to session i.
func (b *benchmark) share(i int) int {
	if b.Runs == 0 {
		return unlimited
	}
	if i < b.Runs%b.Concurrency {
		return b.Runs/b.Concurrency + 1
	}
	return b.Runs / b.Concurrency
}

func (b *benchmark) timeSteps(ctx context.Context, session *gerun.Session, runs int, start time.Time) (sample, error) {
	s := sample{most: max(mostLatencies/b.Concurrency, 2)}
	for s.runs != runs {
		began := time.Since(start)
		if s.runs > 0 && b.Duration != 0 && began >= b.Duration {
			break
		}
		_, err := session.Run(ctx, b.feeds)
		switch {
		case err == nil:
			s.add(time.Since(start) - began)
		case !errors.Is(err, gerun.ErrEndOfSequence):
			return s, err
		case s.runs == 0:
			return s, endedEarly(b.Warmup)
		default:
			return s, nil
		}
	}
	return s, nil
}
