package ops

import (
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/machine"
	"github.com/gerun/gerun/internal/memory"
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

func (Iterator) Infer([]graph.Desc) []graph.Desc { return one(handleDesc) }

func (o Iterator) Run(c *op.Call) error {
	it := op.Must(state.IteratorNamed(machine.Of(c.Context()).Store, o.Name))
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
	element, err := iteratorOf(c.In(0)).Next(machine.Of(c.Context()), o.Staged)
	if err != nil {
		return err
	}
	op.Check(checkComponents(element, o.Descs))
	for i, t := range element {
		if o.Staged {
			t = memory.Borrow(t)
		}
		c.Set(i, t)
	}
	return nil
}

// checkComponents holds an element to what Infer has promised.
func checkComponents(element state.Element, descs []graph.Desc) error {
	if len(element) != len(descs) {
		return fmt.Errorf("the element has %d components, but the graph expects %d", len(element), len(descs))
	}
	for i, t := range element {
		if !descs[i].Admits(t) {
			return fmt.Errorf("component %d of the element is %s, but the graph expects %s", i, t, descs[i])
		}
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
		it.FetchAhead(machine.Of(c.Context()))
	}
	return nil
}
