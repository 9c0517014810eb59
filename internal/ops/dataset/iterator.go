package dataset

import (
	"errors"
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/ops/lists"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Iterator gives the handle of the session's iterator of that name.
type Iterator struct {
	Name string
	// Factory, if set, returns the dataset that the iterator starts on when it is first used.
	Factory state.Function
}

func (Iterator) Spec() graph.Spec {
	return graph.Spec{Name: "Iterator", Outputs: 1, Effect: graph.Stateful}
}

func (o Iterator) ResourceName() string { return o.Name }

func (Iterator) Infer([]graph.Desc) []graph.Desc { return kit.One(kit.HandleDesc) }

func (o Iterator) Run(c *op.Call) error {
	it := op.Must(state.IteratorNamed(kit.EnvOf(c).Store, o.Name))
	if o.Factory != nil && !it.Started() {
		it.Start(op.Must(state.DatasetOf(op.Must(o.Factory.Call(c.Context(), nil)))))
	}
	c.Set(0, it.Handle())
	return nil
}

func iteratorOf(handle *tensor.Tensor) *state.Iterator {
	return op.Must(state.Behind[state.Iterator](handle, "an iterator"))
}

func datasetOf(handle *tensor.Tensor) *state.Dataset {
	return op.Must(state.Behind[state.Dataset](handle, "a dataset"))
}

// StartIterator puts an iterator at the beginning of a dataset. Inputs: the iterator, the dataset.
type StartIterator struct{}

func (StartIterator) Spec() graph.Spec {
	return graph.Spec{Name: "StartIterator", Inputs: 2, Effect: graph.SideEffect, Handles: 1}
}

func (StartIterator) Run(c *op.Call) error {
	iteratorOf(c.In(0)).Start(datasetOf(c.In(1)))
	return nil
}

// IteratorGetNext consumes an iterator's next element, or fails with op.ErrEndOfSequence. Input: the iterator.
type IteratorGetNext struct {
	Descs []graph.Desc
	// Staged lends the element to the step, so that state.Settle can put it back.
	Staged bool
}

func (o IteratorGetNext) Spec() graph.Spec {
	return graph.Spec{Name: "IteratorGetNext", Inputs: 1, Outputs: len(o.Descs), Effect: graph.SideEffect, Handles: 1}
}

func (o IteratorGetNext) Infer([]graph.Desc) []graph.Desc { return o.Descs }

func (o IteratorGetNext) Run(c *op.Call) error {
	element, err := iteratorOf(c.In(0)).Next(kit.EnvOf(c), o.Staged)
	if err != nil {
		return err
	}
	op.Check(lists.CheckComponents(element, o.Descs))
	for i, t := range element {
		if o.Staged {
			t = memory.Borrow(t)
		}
		c.Set(i, t)
	}
	return nil
}

// FetchAhead has an iterator fetch the element that the next step will ask for. It never fails. Input: the iterator.
type FetchAhead struct{}

func (FetchAhead) Spec() graph.Spec {
	return graph.Spec{Name: "FetchAhead", Inputs: 1, Effect: graph.SideEffect, Handles: 1}
}

func (FetchAhead) Run(c *op.Call) error {
	if it, err := state.Behind[state.Iterator](c.In(0), "an iterator"); err == nil {
		it.FetchAhead(kit.EnvOf(c))
	}
	return nil
}

// IteratorNew makes an iterator that has no name, and lasts for as long as its handle.
type IteratorNew struct{}

func (IteratorNew) Spec() graph.Spec {
	return graph.Spec{Name: "IteratorNew", Outputs: 1, Effect: graph.Stateful}
}

func (IteratorNew) Infer([]graph.Desc) []graph.Desc { return kit.One(kit.HandleDesc) }

func (IteratorNew) Run(c *op.Call) error {
	c.Set(0, state.NewIterator("").Handle())
	return nil
}

// IteratorTryNext consumes an iterator's next element and gives it as an optional, which is empty at the end.
// Input: the iterator.
type IteratorTryNext struct{}

func (IteratorTryNext) Spec() graph.Spec {
	return graph.Spec{Name: "IteratorTryNext", Inputs: 1, Outputs: 1, Effect: graph.SideEffect, Handles: 1}
}

func (IteratorTryNext) Infer([]graph.Desc) []graph.Desc { return kit.One(kit.HandleDesc) }

func (IteratorTryNext) Run(c *op.Call) error {
	element, err := iteratorOf(c.In(0)).Next(kit.EnvOf(c), false)
	if err != nil && !errors.Is(err, state.ErrEnd) {
		return err
	}
	c.Set(0, state.Handle(lists.NewOptional(c, element)))
	return nil
}

// IteratorName gives an iterator's name as a string. Input: the iterator.
type IteratorName struct{}

func (IteratorName) Spec() graph.Spec {
	return graph.Spec{Name: "IteratorName", Inputs: 1, Outputs: 1, Effect: graph.Stateful, Handles: 1}
}

func (IteratorName) Infer([]graph.Desc) []graph.Desc { return kit.One(graph.Describe(tensor.String)) }

func (IteratorName) Run(c *op.Call) error {
	c.Set(0, tensor.Scalar(iteratorOf(c.In(0)).Name()))
	return nil
}

// IteratorByName gives the session's iterator whose name is its input, so that a feed can choose one.
type IteratorByName struct{}

func (IteratorByName) Spec() graph.Spec {
	return graph.Spec{Name: "IteratorByName", Inputs: 1, Outputs: 1, Effect: graph.Stateful}
}

func (IteratorByName) Infer([]graph.Desc) []graph.Desc { return kit.One(kit.HandleDesc) }

func (IteratorByName) Run(c *op.Call) error {
	name := op.Value[string](c.In(0))
	it := runenv.Find[state.Iterator](kit.EnvOf(c).Store, name)
	if it == nil {
		return fmt.Errorf("the session has no iterator %q: run its initialiser first, as with --init", name)
	}
	c.Set(0, it.Handle())
	return nil
}
