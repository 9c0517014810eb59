package batch

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gerun/gerun/serve/internal/status"
)

var errNegative = errors.New("negative")

// doubling takes a second a run, on the test's own clock. If it mixes, it adds the first request of a batch to the others.
type doubling struct {
	mixes bool
	sizes *[]int
}

func (doubling) Measure(int) (int, string) { return 1, "ints" }
func (doubling) Equal(a, b int) bool       { return a == b }
func (doubling) Alike(a, b int) bool       { return a == b }

func (d doubling) Run(_ context.Context, requests []int) (results []int, err error) {
	time.Sleep(time.Second)
	*d.sizes = append(*d.sizes, len(requests))
	for _, n := range requests {
		if n < 0 {
			return nil, errNegative
		}
		if d.mixes {
			n += n - requests[0]
		}
		results = append(results, 2*n)
	}
	return results, nil
}

func newDoubling(mixes bool) (*Queue[int, int], *[]int) {
	sizes := new([]int)
	return NewQueue(doubling{mixes, sizes}, Config{Workers: 1, MostRows: 4, Log: slog.New(slog.DiscardHandler), Ran: func(int) {}}), sizes
}

// burst sends the first request, and then the others while that runs.
func burst(t *testing.T, q *Queue[int, int], requests ...int) {
	var clients sync.WaitGroup
	for _, n := range requests {
		clients.Go(func() {
			if got, err := q.Do(t.Context(), n); n >= 0 && (got != 2*n || err != nil) || n < 0 && !errors.Is(err, errNegative) {
				t.Errorf("%d gave %d, %v", n, got, err)
			}
		})
		synctest.Wait()
	}
	clients.Wait()
}

func TestOnlyRequestsThatWaitAreMergedAndABadOneFailsAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, sizes := newDoubling(false)
		began := time.Now()
		if burst(t, q, 7); time.Since(began) != time.Second {
			t.Errorf("a lone request took %s", time.Since(began))
		}
		for range firstChecks {
			burst(t, q, 0, 1, 2)
		}
		*sizes = nil
		burst(t, q, 0, 1, 2, 3, 4, 5, 6)
		burst(t, q, 0, 1, -1, 2)
		if want := []int{1, 4, 2, 1, 3, 1, 1, 1}; !slices.Equal(*sizes, want) {
			t.Errorf("the runs had %v requests, want %v", *sizes, want)
		}
	})
}

func TestAModelThatMixesItsRowsNeverAnswersFromABatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, sizes := newDoubling(true)
		for range 2 * firstChecks {
			burst(t, q, 5, 5, 5) // which would not show it
		}
		burst(t, q, 0, 1, 2)
		*sizes = nil
		if burst(t, q, 0, 1, 2); !slices.Equal(*sizes, []int{1, 1, 1}) {
			t.Errorf("the runs had %v requests", *sizes)
		}
	})
}

func TestARequestThatCannotMeetItsDeadlineIsShedAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, _ := newDoubling(false)
		burst(t, q, 1)
		var clients sync.WaitGroup
		for n := range 4 {
			clients.Go(func() { _, _ = q.Do(t.Context(), n) })
			synctest.Wait()
		}
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		defer cancel()
		if _, err := q.Do(ctx, 9); status.Of(err) != http.StatusServiceUnavailable || ctx.Err() != nil {
			t.Errorf("got %v, with the deadline %v", err, ctx.Err())
		}
		clients.Wait()
	})
}
