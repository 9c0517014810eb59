package benchpage

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/timeline"
)

// TypicalRun watches a few steps in a new session, for about a second at most, and returns the one of median length.
func TypicalRun(ctx context.Context, program *gerun.Program, feeds, variables gerun.Feeds) (*timeline.Timeline, error) {
	const mostRuns = 9
	type run struct {
		took     time.Duration
		timeline *timeline.Timeline
	}
	session := program.NewSession()
	if err := session.SetVariables(variables); err != nil {
		return nil, err
	}
	if err := session.Initialise(ctx, feeds); err != nil {
		return nil, err
	}
	var runs []run
	for deadline := time.Now().Add(time.Second); len(runs) == 0 || len(runs) < mostRuns && time.Now().Before(deadline); {
		recorder, began := new(timeline.Recorder), time.Now()
		_, err := session.Run(ctx, feeds, gerun.Observe(recorder.Observer()))
		if errors.Is(err, gerun.ErrEndOfSequence) && len(runs) > 0 {
			break
		}
		if err != nil {
			return nil, err
		}
		runs = append(runs, run{time.Since(began), recorder.Timeline()})
	}
	slices.SortFunc(runs, func(a, b run) int { return cmp.Compare(a.took, b.took) })
	return runs[(len(runs)-1)/2].timeline, nil
}
