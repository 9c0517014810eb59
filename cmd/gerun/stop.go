package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/gerun/gerun/internal/base/atomicfile"
)

const (
	// Signals that come within sameSignalWindow of each other count once: timeout(1) sends each to the process and to its group.
	sameSignalWindow = 100 * time.Millisecond
	// Cancelled work is left behind after shortGrace, since loading and a blocked read or write heed no context.
	// It has longGrace if it saves what it has seen.
	shortGrace = 250 * time.Millisecond
	longGrace  = 10 * time.Second
)

// interruption is the error of a command that a signal has stopped.
type interruption struct{ signal syscall.Signal }

func (i interruption) Error() string {
	if i.signal == syscall.SIGINT {
		return "interrupted"
	}
	return "stopped by a signal: " + i.signal.String()
}

// stopper ends a command at a signal or at its timeout.
type stopper struct {
	// nextSteps ends when no further step should start, and thisStep when the one under way should be cancelled too.
	nextSteps, thisStep context.Context
	// stepping makes the first signal a request, which the run looks for between its steps.
	stepping atomic.Bool
	// saving says that the work has files to complete even if it is cancelled.
	saving atomic.Bool
}

// supervise returns when the work does, or soon after a signal or the timeout has cancelled it.
func supervise(ctx context.Context, timeout time.Duration, c console, work func(context.Context, *stopper) error) error {
	thisStep, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	nextSteps, ask := context.WithCancelCause(thisStep)
	defer ask(nil)
	s := &stopper{nextSteps: nextSteps, thisStep: thisStep}

	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	defer signal.Stop(signals)
	if timeout > 0 {
		defer time.AfterFunc(timeout, func() { cancel(fmt.Errorf("gave up after %s, as --timeout says", timeout)) }).Stop()
	}
	done := make(chan error, 1)
	go func() { done <- work(thisStep, s) }()

	var signalled time.Time
	var graceOver <-chan time.Time
	for cancelled := thisStep.Done(); ; {
		select {
		case err := <-done:
			return s.explain(err)
		case <-cancelled:
			cancelled, graceOver = nil, time.After(s.grace())
		case <-graceOver:
			atomicfile.DiscardAll()
			return context.Cause(thisStep)
		case received := <-signals:
			if time.Since(signalled) < sameSignalWindow {
				continue
			}
			signalled = time.Now()
			switch cause := (interruption{received.(syscall.Signal)}); {
			case thisStep.Err() != nil:
				graceOver = time.After(0)
			case s.stepping.Load() && nextSteps.Err() == nil:
				ask(cause)
				c.say("finishing this step; Ctrl-C again cancels it and saves nothing")
			default:
				cancel(cause)
			}
		}
	}
}

func (s *stopper) grace() time.Duration {
	if s.saving.Load() {
		return longGrace
	}
	return shortGrace
}

// asked reports whether a signal has come.
func (s *stopper) asked() bool { return errors.As(context.Cause(s.nextSteps), new(interruption)) }

// explain returns the work's error, with the reason for a cancellation in its place.
func (s *stopper) explain(err error) error {
	switch {
	case errors.Is(err, context.Canceled) && s.thisStep.Err() != nil:
		return context.Cause(s.thisStep)
	case err == nil && s.asked():
		return context.Cause(s.nextSteps)
	default:
		return err
	}
}

// quietAfterSignal drops what cannot be printed once a signal has come. Ctrl-C also kills
// the reader of a pipe, and that must not keep a run from saving its files.
type quietAfterSignal struct {
	w    io.Writer
	stop *stopper
}

func (f quietAfterSignal) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	if err == nil {
		return n, nil
	}
	select {
	case <-f.stop.nextSteps.Done():
	case <-time.After(sameSignalWindow): // the reader may have had its signal first
	}
	if f.stop.asked() {
		return len(p), nil
	}
	return n, err
}
