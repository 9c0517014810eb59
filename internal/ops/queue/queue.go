// Package queue holds the ops on queues, which carry elements from one step to another.
package queue

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Queue gives the handle of the session's queue of that name.
type Queue struct {
	Name string
	Kind state.QueueKind
}

func (Queue) Spec() graph.Spec { return graph.Spec{Name: "Queue", Outputs: 1, Effect: graph.Stateful} }

func (o Queue) ResourceName() string { return o.Name }

func (Queue) Infer([]graph.Desc) []graph.Desc { return kit.One(kit.HandleDesc) }

func (o Queue) Run(c *op.Call) error {
	c.Set(0, state.Handle(op.Must(state.QueueNamed(kit.EnvOf(c).Store, o.Name, o.Kind))))
	return nil
}

func queueOf(c *op.Call) *state.Queue { return op.Must(state.Behind[state.Queue](c.In(0), "a queue")) }

// Enqueue adds an element. Inputs: the queue, then the components.
type Enqueue struct{ Rows bool } // each row of the components is an element

func (Enqueue) Spec() graph.Spec {
	return graph.Spec{Name: "Enqueue", Inputs: 2, Optional: graph.Many, Effect: graph.SideEffect, Handles: 1}
}

func (o Enqueue) Run(c *op.Call) error {
	var whole state.Element
	for _, component := range c.Inputs()[1:] {
		whole = append(whole, c.Keep(component))
	}
	limits := kit.EnvOf(c).Limits
	if !o.Rows {
		return queueOf(c).Put(limits, whole)
	}
	for _, component := range whole {
		if component.Rank() == 0 || component.Shape()[0] != whole[0].Shape()[0] {
			return errors.New("the components must have the same number of rows")
		}
	}
	kit.CheckScratch(c, "the elements", whole[0].Shape()[0], len(whole)*state.ItemOverhead)
	elements, p := make([]state.Element, whole[0].Shape()[0]), kit.NewPoller(c)
	for i := range elements {
		p.Spend(kit.SearchCost * len(whole))
		for _, component := range whole {
			elements[i] = append(elements[i], op.Must(state.Row(component, i)))
		}
	}
	return queueOf(c).Put(limits, elements...)
}

// Dequeue removes an element and gives its components. Inputs: the queue, and optionally a number of elements to stack.
// On a closed queue with too few, it ends the input sequence.
type Dequeue struct {
	Types   []tensor.DType
	OrFewer bool // the last elements of a closed queue make a short batch
}

func (o Dequeue) Spec() graph.Spec {
	return graph.Spec{Name: "Dequeue", Inputs: 1, Optional: 1, Outputs: len(o.Types), Effect: graph.SideEffect, Handles: 1}
}

func (o Dequeue) Infer([]graph.Desc) (out []graph.Desc) {
	for _, dtype := range o.Types {
		out = append(out, graph.Desc{DType: dtype})
	}
	return out
}

func (o Dequeue) Run(c *op.Call) error {
	q, count := queueOf(c), 1
	kind := q.Kind()
	if !slices.EqualFunc(kind.Components, o.Types, func(d graph.Desc, dtype tensor.DType) bool { return d.DType == dtype }) {
		return fmt.Errorf("the queue holds %v, not %v", kind.Components, o.Types)
	}
	if c.In(1) != nil {
		count = kit.IntOf(c.In(1))
		if slices.ContainsFunc(kind.Components, func(d graph.Desc) bool { return !d.Ranked || !kind.Padded && !d.Static() }) {
			return errors.New("taking several elements at once needs a queue that states their shapes")
		}
	}
	elements, err := q.Take(count, o.OrFewer)
	if err != nil {
		return err
	}
	for i, d := range kind.Components {
		if c.In(1) == nil {
			c.Set(i, elements[0][i])
		} else {
			c.Set(i, stacked(c, elements, i, d))
		}
	}
	return nil
}

// stacked joins one component of the elements, padding each with zeros to the largest.
func stacked(c *op.Call, elements []state.Element, component int, d graph.Desc) *tensor.Tensor {
	shape := append([]int{len(elements)}, d.Shape...)
	for axis := range d.Shape {
		shape[1+axis] = max(shape[1+axis], 0)
		for _, element := range elements {
			shape[1+axis] = max(shape[1+axis], element[component].Shape()[axis])
		}
	}
	y, steps := kit.ZeroedTensor(c, d.DType, shape...), kit.AppendStridedDims(nil, shape)
	for i, element := range elements {
		walk := kit.AppendStridedDims(nil, element[component].Shape())
		for axis := range walk {
			walk[axis].To = steps[1+axis].To
		}
		if element[component].Len() > 0 {
			kit.CopyStrided(c, y, i*steps[0].To, element[component], 0, walk)
		}
	}
	return y
}

// Close has a queue refuse any more elements. Input: the queue.
type Close struct{}

func (Close) Spec() graph.Spec {
	return graph.Spec{Name: "QueueClose", Inputs: 1, Effect: graph.SideEffect, Handles: 1}
}

func (Close) Run(c *op.Call) error {
	queueOf(c).Close()
	return nil
}

// Status gives the number of elements as an int32, and whether the queue is closed. Input: the queue.
type Status struct{}

func (Status) Spec() graph.Spec {
	return graph.Spec{Name: "QueueStatus", Inputs: 1, Outputs: 2, Effect: graph.Stateful, Handles: 1}
}

func (Status) Infer([]graph.Desc) []graph.Desc {
	return []graph.Desc{graph.Describe(tensor.Int32), graph.Describe(tensor.Bool)}
}

func (Status) Run(c *op.Call) error {
	length, closed := queueOf(c).Status()
	kit.SetIndices(c, 0, tensor.Int32, []int{length})
	c.Set(1, kit.BoolScalar(closed))
	return nil
}
