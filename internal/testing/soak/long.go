package main

import (
	"context"
	"fmt"
	"time"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/op"
)

func (s soak) reload(ctx context.Context) (string, error) {
	for range s.cycles {
		if err := s.cycle(ctx); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%d cycles of load, compile, run and close", s.cycles), nil
}

func (s soak) cycle(ctx context.Context) error {
	digits, err := s.compileDigits(ctx)
	if err != nil {
		return err
	}
	defer digits.Close()
	t, err := digitsTrial(ctx, digits, 2)
	if err != nil {
		return err
	}
	return t.check(ctx)
}

func (s soak) longLoop(ctx context.Context) (string, error) {
	series, err := seriesModel().Compile(ctx, gerun.Outputs("sum"))
	if err != nil {
		return "", err
	}
	defer series.Close()
	return inFlatMemory(fmt.Sprintf("a loop of %d turns", s.turns), func() error { return seriesTrial(series, 1, s.turns).check(ctx) })
}

func (s soak) longIterator(ctx context.Context) (string, error) {
	counting, err := countingModel(s.steps).Compile(ctx, gerun.Init("begin"), gerun.Targets("tally"))
	if err != nil {
		return "", err
	}
	defer counting.Close()
	return inFlatMemory(fmt.Sprintf("an iterator of %d steps", s.steps), func() error {
		session := counting.NewSession()
		for _, err := range session.Steps(ctx, nil) {
			if err != nil {
				return err
			}
		}
		if total := op.Value[int64](session.Variables()["total"]); total != sumBelow(s.steps) {
			return fmt.Errorf("the elements add up to %d, want %d", total, sumBelow(s.steps))
		}
		return nil
	})
}

// inFlatMemory watches the live heap while work goes on.
func inFlatMemory(what string, work func() error) (string, error) {
	// A sample also counts what the work allocates while it is taken, so the lesser of two in a row stands.
	const slack = 8 * heapSlack
	before, done := liveHeap(), make(chan error)
	go func() { done <- work() }()
	for most, previous, samples := before, before, 0; ; samples++ {
		select {
		case err := <-done:
			if err == nil && most > before+slack {
				err = fmt.Errorf("the heap grew by %d bytes during %s", most-before, what)
			}
			return fmt.Sprintf("%s: heap %d KiB before, at most %d KiB in %d samples", what, before>>10, most>>10, samples), err
		case <-time.After(100 * time.Millisecond):
			sample := liveHeap()
			most, previous = max(most, min(previous, sample)), sample
		}
	}
}
