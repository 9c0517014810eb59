package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync/atomic"
	"time"
)

var errInterrupted = errors.New("interrupted")

// stopper ends a run at Ctrl-C or at its timeout.
type stopper struct {
	// gently ends when no further step should start, and atOnce when the one under way should be cancelled too.
	gently, atOnce context.Context
	stepping       atomic.Bool
	release        func()
}

// newStopper returns the context to run with. The caller must call end.
func newStopper(ctx context.Context, timeout time.Duration, stderr io.Writer) (context.Context, *stopper) {
	atOnce, cancel := context.WithCancelCause(ctx)
	gently, ask := context.WithCancelCause(atOnce)
	s := &stopper{gently: gently, atOnce: atOnce}
	var expired <-chan time.Time
	if timeout > 0 {
		expired = time.After(timeout)
	}
	signals, done := make(chan os.Signal, 2), make(chan struct{})
	signal.Notify(signals, os.Interrupt)
	s.release = func() {
		cancel(nil)
		ask(nil)
		<-done
	}
	go func() {
		defer close(done)
		defer signal.Stop(signals) // a further Ctrl-C then kills, should something not heed the context
		for atOnce.Err() == nil {
			select {
			case <-atOnce.Done():
			case <-expired:
				cancel(fmt.Errorf("gave up after %s, as --timeout says", timeout))
			case <-signals:
				if !s.stepping.Load() || s.asked() {
					cancel(errInterrupted)
					return
				}
				ask(errInterrupted)
				fmt.Fprintln(stderr, "\ngerun: finishing this step; Ctrl-C again cancels it and saves nothing")
			}
		}
	}()
	return atOnce, s
}

// finishStepFirst makes the first Ctrl-C from now on a request, which the run looks for between its steps.
func (s *stopper) finishStepFirst() { s.stepping.Store(true) }

func (s *stopper) asked() bool { return errors.Is(context.Cause(s.gently), errInterrupted) }

// end returns the run's error, with the reason for a cancellation in its place.
func (s *stopper) end(err error) error {
	defer s.release()
	switch {
	case errors.Is(err, context.Canceled) && s.atOnce.Err() != nil:
		return context.Cause(s.atOnce)
	case err == nil && s.asked():
		return errInterrupted
	default:
		return err
	}
}
