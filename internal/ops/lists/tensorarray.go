package lists

import (
	"errors"
	"fmt"
	"sync"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// tensorArray is a list that changes in place: a TensorArray or a stack of TensorFlow 1. It lasts for one run.
// The graph orders the accesses itself, with a scalar called the flow that passes from each to the next.
type tensorArray struct {
	grows bool
	sums  bool // a second write to an index adds to the first

	mu        sync.Mutex
	list      *state.List
	gradients map[string]*tensor.Tensor
}

var (
	arrayFlow     = tensor.Scalar[float32](0)
	arrayFlowDesc = graph.Describe(tensor.Float32)
)

// lockArray returns the array behind a handle, for the caller to unlock.
func lockArray(handle *tensor.Tensor) *tensorArray {
	a := op.Must(state.Behind[tensorArray](handle, "a TensorArray"))
	a.mu.Lock()
	return a
}

func (a *tensorArray) write(c *op.Call, i int, item *tensor.Tensor) {
	if earlier := a.list.At(writableIndex(c, a.list, i, a.grows)); earlier != nil {
		if !a.sums {
			op.Check(fmt.Errorf("index %d has already been written", i))
		}
		item = summed(c, earlier, item)
	}
	a.list = withItem(c, a.list, i, item)
}

// ArrayNew makes an array of unset items, and gives it and a flow. Input: its length.
type ArrayNew struct {
	Item  graph.Desc
	Grows bool
}

func (ArrayNew) Spec() graph.Spec {
	return graph.Spec{Name: "ArrayNew", Inputs: 1, Outputs: 2, Effect: graph.Stateful}
}

func (o ArrayNew) Infer([]graph.Desc) []graph.Desc {
	return []graph.Desc{kit.Holding(o.Item), arrayFlowDesc}
}

func (o ArrayNew) Run(c *op.Call) error {
	c.Set(0, state.Handle(&tensorArray{grows: o.Grows, list: state.NewList(o.Item, listLength(c, kit.IntOf(c.In(0))))}))
	c.Set(1, arrayFlow)
	return nil
}

// ArrayGradient gives the array in which Source gathers the gradients of another, and a flow. Inputs: the array, a flow.
type ArrayGradient struct{ Source string }

func (ArrayGradient) Spec() graph.Spec {
	return graph.Spec{Name: "ArrayGradient", Inputs: 2, Outputs: 2, Effect: graph.Stateful}
}

func (ArrayGradient) Infer(in []graph.Desc) []graph.Desc {
	return []graph.Desc{sameList(in[0]), arrayFlowDesc}
}

func (o ArrayGradient) Run(c *op.Call) error {
	a := lockArray(c.In(0))
	defer a.mu.Unlock()
	if a.gradients == nil {
		a.gradients = map[string]*tensor.Tensor{}
	}
	if a.gradients[o.Source] == nil {
		a.gradients[o.Source] = state.Handle(&tensorArray{grows: a.grows, sums: true, list: a.list.Zeroed()})
	}
	c.Set(0, a.gradients[o.Source])
	c.Set(1, arrayFlow)
	return nil
}

// ArrayContents gives what an array holds now, as a list, without copying it. Inputs: the array, a flow.
type ArrayContents struct{}

func (ArrayContents) Spec() graph.Spec {
	return graph.Spec{Name: "ArrayContents", Inputs: 2, Outputs: 1, Effect: graph.Stateful}
}

func (ArrayContents) Infer(in []graph.Desc) []graph.Desc { return kit.One(sameList(in[0])) }

func (ArrayContents) Run(c *op.Call) error {
	a := lockArray(c.In(0))
	defer a.mu.Unlock()
	c.Set(0, state.Handle(a.list))
	return nil
}

// ArrayWrite sets one item, and gives a flow. Inputs: the array, the index, the item, a flow.
type ArrayWrite struct{}

func (ArrayWrite) Spec() graph.Spec {
	return graph.Spec{Name: "ArrayWrite", Inputs: 4, Outputs: 1, Effect: graph.Stateful}
}

func (ArrayWrite) Infer([]graph.Desc) []graph.Desc { return kit.One(arrayFlowDesc) }

func (ArrayWrite) Run(c *op.Call) error {
	a := lockArray(c.In(0))
	defer a.mu.Unlock()
	a.write(c, kit.IntOf(c.In(1)), c.Keep(c.In(2)))
	c.Set(0, arrayFlow)
	return nil
}

// ArrayScatter sets several items, and gives a flow. Inputs: the array, the indices, a tensor with a row for each, a flow.
type ArrayScatter struct {
	// Split has the second input give lengths instead, by which the tensor is cut into the first items.
	Split bool
}

func (ArrayScatter) Spec() graph.Spec {
	return graph.Spec{Name: "ArrayScatter", Inputs: 4, Outputs: 1, Effect: graph.Stateful}
}

func (ArrayScatter) Infer([]graph.Desc) []graph.Desc { return kit.One(arrayFlowDesc) }

func (o ArrayScatter) Run(c *op.Call) error {
	a := lockArray(c.In(0))
	defer a.mu.Unlock()
	if o.Split {
		for i, piece := range listOf(c.Apply(ListSplit{}, c.Apply(ListNew{}), c.In(2), c.In(1))).All() {
			a.write(c, i, piece)
		}
	} else {
		eachRow(c, c.In(2), c.In(1), func(i int, row *tensor.Tensor) { a.write(c, i, row) })
	}
	c.Set(0, arrayFlow)
	return nil
}

// ArrayPush appends an item to an array, and passes the item on. Inputs: the array, the item.
type ArrayPush struct{}

func (ArrayPush) Spec() graph.Spec {
	return graph.Spec{Name: "ArrayPush", Inputs: 2, Outputs: 1, Effect: graph.Stateful}
}

func (ArrayPush) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[1].Like()) }

func (ArrayPush) Run(c *op.Call) error {
	a := lockArray(c.In(0))
	defer a.mu.Unlock()
	a.write(c, a.list.Len(), c.Keep(c.In(1)))
	c.Set(0, c.In(1))
	return nil
}

// ArrayPop removes an array's last item, and gives it. Input: the array.
type ArrayPop struct{ DType tensor.DType }

func (ArrayPop) Spec() graph.Spec {
	return graph.Spec{Name: "ArrayPop", Inputs: 1, Outputs: 1, Effect: graph.Stateful}
}

func (o ArrayPop) Infer(in []graph.Desc) []graph.Desc { return kit.One(itemsOf(in[0], o.DType)) }

func (o ArrayPop) Run(c *op.Call) error {
	a := lockArray(c.In(0))
	defer a.mu.Unlock()
	last := a.list.Len() - 1
	if last < 0 {
		return errors.New("the stack is empty")
	}
	c.Set(0, itemAt(c, a.list, last, o.DType, nil))
	a.list = a.list.Resize(last)
	return nil
}
