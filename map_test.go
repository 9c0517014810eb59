package gerun_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/gerun/gerun"
)

func TestMapGoesOnAfterAnErrorAndTakesNoMoreThanItNeeds(t *testing.T) {
	program := compile(t, sum)
	errSource, taken := errors.New("no such row"), 0
	batches := func(yield func(gerun.Feeds, error) bool) {
		_ = yield(gerun.Feeds{"x": number(1)}, nil) && yield(nil, errSource) && yield(gerun.Feeds{"z": number(1)}, nil)
		for taken = 1; yield(gerun.Feeds{"x": number(int64(taken))}, nil); {
			taken++
		}
	}
	var sums []int64
	var errs []error
	for results, err := range program.NewSession().Map(t.Context(), gerun.Feeds{"total": number(10)}, batches) {
		if err != nil {
			errs = append(errs, err)
			continue
		}
		sums = append(sums, first(t)(results, nil))
		if len(sums) == 4 {
			break
		}
	}
	if !slices.Equal(sums, []int64{11, 11, 12, 13}) || taken != 3 || len(errs) != 2 || !errors.Is(errs[0], errSource) || !errors.Is(errs[1], gerun.ErrInput) {
		t.Errorf("got %v and %v, having taken %d", sums, errs, taken)
	}
}

func TestMapEndsWithItsProgram(t *testing.T) {
	program := compile(t, sum)
	endless := func(yield func(gerun.Feeds, error) bool) {
		for yield(gerun.Feeds{"x": number(1), "total": number(2)}, nil) {
			program.Close()
		}
	}
	var errs []error
	for _, err := range program.Map(t.Context(), endless) {
		errs = append(errs, err)
	}
	if len(errs) != 2 || errs[0] != nil || !errors.Is(errs[1], gerun.ErrClosed) {
		t.Errorf("got %v", errs)
	}
}
