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
	// Signals that come within oneSignal of each other count once: timeout(1) sends each to the process and to its group.
	oneSignal = 100 * time.Millisecond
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
	// gently ends when no further step should start, and atOnce when the one under way should be cancelled too.
	gently, atOnce context.Context
	// stepping makes the first signal a request, which the run looks for between its steps.
	stepping atomic.Bool
	// saving says that the work has files to complete even if it is cancelled.
	saving atomic.Bool
}

// supervise returns when the work does, or soon after a signal or the timeout has cancelled it.
func supervise(ctx context.Context, timeout time.Duration, c console, work func(context.Context, *stopper) error) error {
	atOnce, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	gently, ask := context.WithCancelCause(atOnce)
	defer ask(nil)
	s := &stopper{gently: gently, atOnce: atOnce}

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
	go func() { done <- work(atOnce, s) }()

	var signalled time.Time
	var graceOver <-chan time.Time
	for cancelled := atOnce.Done(); ; {
		select {
		case err := <-done:
			return s.explain(err)
		case <-cancelled:
			cancelled, graceOver = nil, time.After(s.grace())
		case <-graceOver:
			atomicfile.DiscardAll()
			return context.Cause(atOnce)
		case received := <-signals:
			if time.Since(signalled) < oneSignal {
				continue
			}
			signalled = time.Now()
			switch cause := (interruption{received.(syscall.Signal)}); {
			case atOnce.Err() != nil:
				graceOver = time.After(0)
			case s.stepping.Load() && gently.Err() == nil:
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
func (s *stopper) asked() bool { return errors.As(context.Cause(s.gently), new(interruption)) }

// explain returns the work's error, with the reason for a cancellation in its place.
func (s *stopper) explain(err error) error {
	switch {
	case errors.Is(err, context.Canceled) && s.atOnce.Err() != nil:
		return context.Cause(s.atOnce)
	case err == nil && s.asked():
		return context.Cause(s.gently)
	default:
		return err
	}
}

// forgiving drops what cannot be printed once a signal has come. Ctrl-C also kills
// the reader of a pipe, and that must not keep a run from saving its files.
type forgiving struct {
	w    io.Writer
	stop *stopper
}

func (f forgiving) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	if err == nil {
		return n, nil
	}
	select {
	case <-f.stop.gently.Done():
	case <-time.After(oneSignal): // the reader may have had its signal first
	}
	if f.stop.asked() {
		return len(p), nil
	}
	return n, err
}
