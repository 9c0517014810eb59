package ops

import (
	"errors"
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// BroadcastTo repeats x's dimensions of 1 to reach a shape. Inputs: x, shape.
type BroadcastTo struct {
	Mutual bool // the shape is broadcast to x's as well
}

func (BroadcastTo) Spec() graph.Spec { return graph.Spec{Name: "BroadcastTo", Inputs: 2, Outputs: 1} }

func (o BroadcastTo) Infer(in []graph.Desc) []graph.Desc {
	want := describeFromShape(in[0].DType, in[1])
	if o.Mutual {
		return one(inferBroadcast(want.DType, in[0], want))
	}
	return one(want)
}

func (o BroadcastTo) Run(c *op.Call) error {
	var given, mutual dims
	x, shape := c.In(0), appendShapeInput(given[:0], c.In(1))
	if o.Mutual {
		shape = appendBroadcast(mutual[:0], x.Shape(), shape)
	}
	c.Set(0, broadcastTensor(c, x, shape))
	return nil
}

// broadcastTensor returns x under a valid shape that it stretches to, or ends the running kernel.
func broadcastTensor(c *op.Call, x *tensor.Tensor, shape []int) *tensor.Tensor {
	var room courses
	walk, step, fits := appendCourses(room[:0], shape), 1, x.Rank() <= len(shape)
	for back := 1; back <= len(walk); back++ {
		w, dim := &walk[len(walk)-back], dimFromEnd(x.Shape(), back)
		if w.from = 0; dim != 1 {
			w.from, fits = step, fits && dim == w.count
		}
		step *= dim
	}
	if !fits {
		op.Check(fmt.Errorf("cannot broadcast %s to %s", x.Shape(), listInts(shape)))
	}
	return readStrided(c, x, 0, walk, shape)
}

// Tile repeats x along each axis. Inputs: x, and the number of repeats for each.
type Tile struct{}

func (Tile) Spec() graph.Spec { return graph.Spec{Name: "Tile", Inputs: 2, Outputs: 1} }

func (Tile) Infer(in []graph.Desc) []graph.Desc {
	x := in[0]
	shape, ok := knownInts(in[1])
	if !ok {
		return one(describeRank(x.DType, max(x.Rank(), knownCount(in[1]))))
	}
	for i, repeats := range shape {
		shape[i] = dimProduct(x.Dim(i), repeats)
	}
	return one(graph.Describe(x.DType, shape...))
}

func (Tile) Run(c *op.Call) error {
	var given dims
	x, shape := c.In(0), appendShapeInput(given[:0], c.In(1))
	if len(shape) != x.Rank() {
		return fmt.Errorf("want %d repeats, got %d", x.Rank(), len(shape))
	}
	var inOrder courses
	var room [2 * len(inOrder)]course
	walk := room[:0]
	for i, w := range appendCourses(inOrder[:0], x.Shape()) {
		walk = append(walk, course{count: shape[i]}, w)
		if shape[i] = dimProduct(shape[i], w.count); shape[i] < 0 {
			return errors.New("the result has too many elements to count")
		}
	}
	c.Set(0, readStrided(c, x, 0, walk, shape))
	return nil
}
