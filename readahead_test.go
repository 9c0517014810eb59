package gerun_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/graph"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

// slowly passes its input on, after calling a function that takes time.
type slowly struct{ work func() }

func (slowly) Spec() graph.Spec {
	return graph.Spec{Name: "Slowly", Inputs: 1, Outputs: 1, Effect: graph.Stateful}
}

func (o slowly) Run(c *op.Call) error {
	o.work()
	c.Set(0, c.In(0))
	return nil
}

func slowProgram(tb testing.TB, spec streams.DeviceSpec, work func()) *gerun.Program {
	g := gt.Build(tb, gt.Input("x", tensor.Int64), gt.N("y", slowly{work}, "x"))
	program := op.Must(gerun.FromGraph(g).Compile(tb.Context(), gerun.On(op.Must(streams.NewDevice(spec)))))
	tb.Cleanup(program.Close)
	return program
}

// counting yields the numbers below count in one tensor, which it reuses.
func counting(count int, work func()) func(func(gerun.Feeds, error) bool) {
	return func(yield func(gerun.Feeds, error) bool) {
		x := number(0)
		for i := range int64(count) {
			work()
			op.Values[int64](x)[0] = i
			if !yield(gerun.Feeds{"x": x}, nil) {
				return
			}
		}
	}
}

func TestReadAheadOverlapsTheSourceWithTheModel(t *testing.T) {
	for depth, want := range map[int]time.Duration{0: 10 * time.Second, 1: 6 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			second := func() { time.Sleep(time.Second) } // on the test's own clock
			program, began := slowProgram(t, streams.DeviceSpec{Cores: 1, NoSpin: true}, second), time.Now()
			var got []int64
			for results, err := range program.Map(t.Context(), counting(5, second), gerun.ReadAhead(depth)) {
				got = append(got, first(t)(results, err))
			}
			if !slices.Equal(got, []int64{0, 1, 2, 3, 4}) || time.Since(began) != want {
				t.Errorf("reading %d ahead gave %v in %s, want %s", depth, got, time.Since(began), want)
			}
		})
	}
}

func TestReadAheadIsBoundedAndEndsWithItsCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		program, read := slowProgram(t, streams.DeviceSpec{NoSpin: true}, func() {}), 0
		for range program.Map(t.Context(), counting(100, func() { read++ }), gerun.ReadAhead(3)) {
			synctest.Wait()
			break
		}
		synctest.Wait()
		if read != 1+3 {
			t.Errorf("%d batches were read", read)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		var errs []error
		for _, err := range program.Map(ctx, counting(1, func() { <-t.Context().Done() }), gerun.ReadAhead(1)) {
			errs = append(errs, err)
		}
		if len(errs) != 1 || !errors.Is(errs[0], context.DeadlineExceeded) {
			t.Errorf("a source that blocks gave %v", errs)
		}
	})
}

func TestASourcesPanicReachesTheCallerOfMap(t *testing.T) {
	defer func() {
		if cause := recover(); cause != "no disk" {
			t.Errorf("recovered %v", cause)
		}
	}()
	for range slowProgram(t, twoCores, func() {}).Map(t.Context(), counting(1, func() { panic("no disk") }), gerun.ReadAhead(1)) {
		t.Error("a step ran")
	}
}

func TestABatchGoesThroughTheIteratorsThreeActors(t *testing.T) {
	var plan *streams.Plan
	var trace strings.Builder
	watch := gerun.Observe(actors.Observer{Task: func(r actors.TaskRecord) {
		if r.Node.Name == "y" {
			plan = r.Plan
		}
	}})
	for results, err := range slowProgram(t, twoCores, func() {}).Map(t.Context(), counting(1, func() {}), watch, gerun.Trace(&trace)) {
		first(t)(results, err)
	}
	for _, want := range []string{"(IteratorGetNext)", "(MemcpyAsync)", "(EndOfSequence)", "(FetchAhead)"} {
		if !strings.Contains(plan.String(), want) || trace.Len() == 0 {
			t.Errorf("want a trace, and %s in\n%s", want, plan)
		}
	}
}

// BenchmarkMapOfASlowSource reports how much longer Map takes with a source that computes for as long as the model does.
func BenchmarkMapOfASlowSource(b *testing.B) {
	const batches = 100
	compute := func() {
		for began := time.Now(); time.Since(began) < 2*time.Millisecond; {
		}
	}
	program := slowProgram(b, streams.DeviceSpec{}, compute)
	timeMap := func(read func()) time.Duration {
		began := time.Now()
		for results, err := range program.Map(b.Context(), counting(batches, read), gerun.ReadAhead(2)) {
			op.Must(results, err)
		}
		return time.Since(began)
	}
	var quick, slow time.Duration
	for b.Loop() {
		quick, slow = quick+timeMap(func() {}), slow+timeMap(compute)
	}
	b.ReportMetric(float64(slow)/float64(quick), "slow/quick")
}
