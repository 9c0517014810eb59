package actors_test

import (
	"context"
	"errors"
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/dataset"
	"github.com/gerun/gerun/internal/ops/variable"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/internal/state"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/passes"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

// onFetch is a dataset's map function that is told each element as it is made.
type onFetch func(element int64) error

func (f onFetch) Call(_ context.Context, args []*tensor.Tensor) ([]*tensor.Tensor, error) {
	return args, f(op.Value[int64](args[0]))
}

func reader(name, iterator string) []gt.Def {
	return []gt.Def{
		gt.N(iterator, dataset.Iterator{Name: iterator}),
		gt.N(name, dataset.IteratorGetNext{Descs: []graph.Desc{graph.Describe(tensor.Int64)}}, iterator),
	}
}

// restart puts one of the session's iterators at the start of the numbers below count.
func (r *rig) restart(iterator string, count int64, fetched onFetch) {
	r.t.Helper()
	start := newRigOn(r.t, streams.DeviceSpec{Cores: 1, NoSpin: true}, passes.Config{Targets: []string{"start"}},
		x, gt.Const[int64]("zero", 0), gt.Const[int64]("one", 1), gt.N("it", dataset.Iterator{Name: iterator}),
		gt.N("range", dataset.Dataset{Kind: dataset.RangeDataset, DType: tensor.Int64}, "zero", "x", "one"),
		gt.N("map", dataset.Dataset{Kind: dataset.MapDataset, Function: fetched}, "range"), gt.N("start", dataset.StartIterator{}, "it", "map"))
	request := feed(count)
	request.State = &r.state
	if _, err := start.Run(r.t.Context(), request); err != nil {
		r.t.Fatal(err)
	}
}

func unwatched(int64) error { return nil }

func (r *rig) expectEnd() {
	r.t.Helper()
	if _, err := r.step(r.t.Context(), 0); !errors.Is(err, op.ErrEndOfSequence) {
		r.t.Fatalf("got %v, want the end of the sequence", err)
	}
}

func TestTheNextElementIsFetchedWhileAStepComputes(t *testing.T) {
	const count = 5
	computing := make(chan int64)
	compute := hook{func(c *op.Call) error {
		if element := op.Value[int64](c.In(0)); element < count-1 {
			computing <- element // unbuffered, so this kernel and the fetch are both under way
		}
		return nil
	}}
	r := newRig(t, 2, only("y"), append(reader("next", "it"), gt.N("y", compute, "next"))...)
	r.restart("it", count, func(element int64) error {
		if element > 0 && <-computing != element-1 {
			t.Errorf("element %d was not fetched during the step before it", element)
		}
		return nil
	})
	for step := range int64(count) {
		r.expect(0, step)
	}
	r.expectEnd()
}

func TestTheStepThatMeetsTheEndChangesNothing(t *testing.T) {
	for _, cores := range []int{1, 2} {
		defs := append(append(reader("a", "short"), reader("b", "long")...),
			x, gt.N("y", add, "a", "b"), gt.N("v", variable.Variable{Name: "v"}), gt.N("store", variable.AssignVariable{}, "v", "x"))
		r := newRig(t, cores, passes.Config{Outputs: []string{"y"}, Targets: []string{"store"}}, defs...)
		r.restart("short", 2, unwatched)
		r.restart("long", 10, unwatched)
		r.expect(100, 0+0)
		r.expect(101, 1+1)
		r.expectEnd()
		r.expectEnd()
		if v := op.Value[int64](state.Variables((*runenv.Store)(&r.state))["v"]); v != 101 {
			t.Errorf("the variable is %d, want the last whole step's 101", v)
		}
		r.restart("short", 2, unwatched)
		r.expect(0, 0+2) // the longer iterator lost no element
	}
}

func TestWhatWasFetchedAheadBelongsToTheIterator(t *testing.T) {
	broken := errors.New("broken")
	r := newRig(t, 2, only("next"), reader("next", "it")...)
	r.restart("it", 3, func(element int64) error {
		if element == 1 {
			return broken
		}
		return nil
	})
	r.expect(0, 0) // the error is fetched during this step, but is not this step's
	if _, err := r.step(t.Context(), 0); !errors.Is(err, broken) {
		t.Errorf("got %v, want the element's error", err)
	}
	r.restart("it", 3, unwatched)
	r.expect(0, 0)
	r.restart("it", 3, unwatched)
	r.expect(0, 0) // not the 1 that was fetched ahead
}
