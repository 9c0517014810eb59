// Package batch queues a model's requests, and merges those that wait at the same time.
package batch

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/gerun/gerun/serve/internal/status"
)

// Work says how to run requests of one kind.
type Work[Request, Result any] interface {
	// Measure returns a request's rows, and a key that it shares with those that it can be merged with. Without a key it runs alone.
	Measure(Request) (rows int, key string)
	// Run returns a result for each request.
	Run(context.Context, []Request) ([]Result, error)
	// Equal reports whether two requests are the same, and Alike whether two results are, but for rounding.
	Equal(a, b Request) bool
	Alike(a, b Result) bool
}

// Config sizes a queue.
type Config struct {
	// Workers is how many batches run at once, and MostRows how many rows one has.
	Workers, MostRows int
	Log               *slog.Logger
	// Ran is told how many requests each run served.
	Ran func(requests int)
}

// Queue runs a request at once if a worker is free. Batches form only from those that find none, so nothing waits for company.
type Queue[Request, Result any] struct {
	work   Work[Request, Result]
	config Config
	trust  trust

	mu          sync.Mutex
	waiting     []*job[Request, Result]
	waitingRows int
	workers     int
	// rowTime is a moving average of the time that a row has taken.
	rowTime time.Duration
}

type job[Request, Result any] struct {
	ctx     context.Context
	request Request
	rows    int
	key     string

	result Result
	err    error
	done   chan struct{}
}

// NewQueue returns a queue, which has goroutines only while it has work.
func NewQueue[Request, Result any](work Work[Request, Result], config Config) *Queue[Request, Result] {
	return &Queue[Request, Result]{work: work, config: config}
}

// Do returns a request's result. It fails at once if the work ahead of it would outlast its deadline.
func (q *Queue[Request, Result]) Do(ctx context.Context, request Request) (none Result, err error) {
	j := &job[Request, Result]{ctx: ctx, request: request, done: make(chan struct{})}
	j.rows, j.key = q.work.Measure(request)
	if err := q.add(j); err != nil {
		return none, err
	}
	select {
	case <-j.done:
		return j.result, j.err
	case <-ctx.Done():
		q.withdraw(j)
		return none, ctx.Err()
	}
}

func (q *Queue[Request, Result]) add(j *job[Request, Result]) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.workers < q.config.Workers {
		q.workers++
		go q.serve()
	} else if deadline, bounded := j.ctx.Deadline(); bounded {
		expected := q.rowTime * time.Duration(q.waitingRows/q.config.Workers+j.rows)
		if time.Until(deadline) < expected {
			return status.Errorf(http.StatusServiceUnavailable, "the request would take about %s in the queue, which is past its deadline", expected.Round(time.Millisecond))
		}
	}
	q.waiting, q.waitingRows = append(q.waiting, j), q.waitingRows+j.rows
	return nil
}

func (q *Queue[Request, Result]) withdraw(j *job[Request, Result]) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if at := slices.Index(q.waiting, j); at >= 0 {
		q.waiting, q.waitingRows = slices.Delete(q.waiting, at, at+1), q.waitingRows-j.rows
	}
}

// take returns the oldest job and those that can join it. With none, the worker that asks has ended.
func (q *Queue[Request, Result]) take() (jobs []*job[Request, Result]) {
	q.mu.Lock()
	defer q.mu.Unlock()
	rows, merges := 0, !q.trust.lost()
	q.waiting = slices.DeleteFunc(q.waiting, func(j *job[Request, Result]) bool {
		if len(jobs) > 0 && (!merges || j.key == "" || j.key != jobs[0].key || rows+j.rows > q.config.MostRows) {
			return false
		}
		jobs, rows = append(jobs, j), rows+j.rows
		return true
	})
	q.waitingRows -= rows
	if len(jobs) == 0 {
		q.workers--
	}
	return jobs
}

func (q *Queue[Request, Result]) serve() {
	for jobs := q.take(); len(jobs) > 0; jobs = q.take() {
		if len(jobs) == 1 || !q.runMerged(jobs) {
			q.runEach(jobs)
		}
		for _, j := range jobs {
			close(j.done)
		}
	}
}

func (q *Queue[Request, Result]) runEach(jobs []*job[Request, Result]) {
	for i, j := range jobs {
		results, err := q.run(j.ctx, jobs[i:i+1])
		j.err = err
		if err == nil {
			j.result = results[0]
		}
	}
}

// runMerged reports whether it has given the jobs their results. If not, each is to run alone, so that a bad one fails alone.
func (q *Queue[Request, Result]) runMerged(jobs []*job[Request, Result]) bool {
	checks := q.trust.wantsCheck()
	differs := func(j *job[Request, Result]) bool { return !q.work.Equal(j.request, jobs[0].request) }
	if checks && !slices.ContainsFunc(jobs, differs) && !q.trust.earned() {
		return false // mixing rows that are all the same may not show
	}
	ctx, cancel := whileAnyWaits(jobs)
	defer cancel()
	merged, err := q.run(ctx, jobs)
	if err != nil && !errors.Is(err, ErrRowsLost) {
		return false
	}
	if err == nil && !checks {
		for i, j := range jobs {
			j.result = merged[i]
		}
		return true
	}
	q.runEach(jobs)
	for i, j := range jobs {
		if j.err != nil {
			return true
		}
		if err != nil || !q.work.Alike(merged[i], j.result) {
			q.trust.lose(q.config.Log)
			return true
		}
	}
	q.trust.confirm(q.config.Log)
	return true
}

// ErrRowsLost is for a merged run whose results do not have a row for each that went in.
var ErrRowsLost = errors.New("the model's results do not have the rows of its inputs")

func (q *Queue[Request, Result]) run(ctx context.Context, jobs []*job[Request, Result]) (results []Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("running the model panicked: %v", cause)
		}
	}()
	requests, rows := make([]Request, len(jobs)), 0
	for i, j := range jobs {
		requests[i], rows = j.request, rows+j.rows
	}
	began := time.Now()
	results, err = q.work.Run(ctx, requests)
	if err == nil {
		q.config.Ran(len(jobs))
		q.noteTime(time.Since(began) / time.Duration(max(rows, 1)))
	}
	return results, err
}

func (q *Queue[Request, Result]) noteTime(rowTime time.Duration) {
	const memory = 8 // runs
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.rowTime == 0 {
		q.rowTime = rowTime
	}
	q.rowTime += (rowTime - q.rowTime) / memory
}

// whileAnyWaits returns a context that ends once those of all the jobs have.
func whileAnyWaits[Request, Result any](jobs []*job[Request, Result]) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer cancel()
		for _, j := range jobs {
			select {
			case <-j.ctx.Done():
			case <-ctx.Done():
				return
			}
		}
	}()
	return ctx, cancel
}
