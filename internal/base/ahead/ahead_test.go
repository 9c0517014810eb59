package ahead_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gerun/gerun/internal/base/ahead"
)

// counting yields numbers without end, and an error in place of 3.
func counting(read *atomic.Int32) iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		for n := 0; ; n++ {
			read.Add(1)
			var err error
			if n == 3 {
				err = errors.New("three")
			}
			if !yield(n, err) {
				return
			}
		}
	}
}

func TestMapKeepsTheOrderAndStaysWithinItsDepth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const depth = 4
		var read, working atomic.Int32
		earlierIsSlower := func(ctx context.Context, n int) (int, error) {
			working.Add(1)
			defer working.Add(-1)
			select {
			case <-time.After(time.Duration(100-n) * time.Second):
			case <-ctx.Done():
			}
			return n * n, nil
		}
		var got []string
		began := time.Now()
		for square, err := range ahead.Map(t.Context(), counting(&read), depth, earlierIsSlower) {
			got = append(got, fmt.Sprint(square, err))
			if synctest.Wait(); int(read.Load()) != len(got)+depth {
				t.Errorf("%d were read when %d had been yielded", read.Load(), len(got))
			}
			if len(got) == 5 {
				break
			}
		}
		if want := []string{"0 <nil>", "1 <nil>", "4 <nil>", "0 three", "16 <nil>"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		if took := time.Since(began); took != 100*time.Second || working.Load() != 0 {
			t.Errorf("it took %s, and left %d at work", took, working.Load())
		}
	})
}
