package lists

import (
	"errors"
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// A list is an immutable value in an Opaque scalar: TensorFlow's TensorList and ONNX's sequence.
// An item that was never set reads as zeros.
//
// An "item shape" input has -1 for each unknown dimension, or is the scalar -1 for an unknown rank.

func listOf(t *tensor.Tensor) *state.List { return op.Must(state.Behind[state.List](t, "a list")) }

// narrowed adds what an item shape says to a description. Where the two disagree, the description holds.
func narrowed(d graph.Desc, itemShape *tensor.Tensor) graph.Desc {
	if itemShape == nil || itemShape.Rank() != 1 || !itemShape.DType().IsInteger() {
		return d
	}
	shape := kit.AppendInts(nil, itemShape)
	if d.Ranked && len(shape) != d.Rank() {
		return d
	}
	for i, dim := range shape {
		shape[i] = d.Dim(i)
		if shape[i] < 0 {
			shape[i] = max(dim, -1)
		}
	}
	return graph.Describe(d.DType, shape...)
}

// sameList describes a list that has the same kind of items as the one given.
func sameList(list graph.Desc) graph.Desc {
	return graph.Desc{DType: tensor.Opaque, Ranked: true, Holds: list.Holds}
}

// itemsOf describes a list's items, whose type an op may know better.
func itemsOf(list graph.Desc, dtype tensor.DType) graph.Desc {
	if dtype == tensor.Unknown {
		return kit.Held(list).Like()
	}
	return kit.Held(list).As(dtype)
}

// listLength ends the running kernel unless a list may be that long.
func listLength(c *op.Call, length int) int {
	const bytesPerItem = 16
	if length < 0 {
		op.Check(kit.Misfit("a list cannot have %d items", length))
	}
	if err := kit.EnvOf(c).Limits.CheckTensor(length, bytesPerItem); err != nil {
		op.Check(fmt.Errorf("a list of %d items is %w", length, err))
	}
	return length
}

// listIndex ends the running kernel unless the index is below end.
func listIndex(l *state.List, index, end int, fromEnd bool) int {
	i := index
	if fromEnd && i < 0 {
		i += l.Len()
	}
	if i < 0 || i >= end {
		op.Check(kit.Misfit("index %d is out of range for a list of %d items", index, l.Len()))
	}
	return i
}

// itemAt returns an item, or zeros for an unset one. It must be of the given type, unless that is unknown.
func itemAt(c *op.Call, l *state.List, i int, dtype tensor.DType, itemShape *tensor.Tensor) *tensor.Tensor {
	item := l.At(i)
	if item == nil {
		item = unsetItem(c, l, i, itemShape)
	}
	if dtype != tensor.Unknown && item.DType() != dtype {
		op.Check(fmt.Errorf("item %d is %s, not %s", i, item, dtype))
	}
	return item
}

func unsetItem(c *op.Call, l *state.List, i int, itemShape *tensor.Tensor) *tensor.Tensor {
	if model := l.Model(i); model != nil {
		return zeroed(c, model)
	}
	if d := narrowed(l.Item, itemShape); d.Static() {
		return op.Must(state.Zeros(kit.EnvOf(c), d.DType, d.Shape))
	}
	for _, other := range l.All() {
		return zeroed(c, other)
	}
	op.Check(fmt.Errorf("item %d was never set, and its shape is not known", i))
	return nil
}

// ListNew makes a list of unset items. Optional inputs: the item shape, the length.
type ListNew struct{ Item graph.Desc }

func (ListNew) Spec() graph.Spec { return graph.Spec{Name: "ListNew", Optional: 2, Outputs: 1} }

func (o ListNew) Infer(in []graph.Desc) []graph.Desc {
	if len(in) == 0 {
		return kit.One(kit.Holding(o.Item))
	}
	return kit.One(kit.Holding(narrowed(o.Item, in[0].Value)))
}

func (o ListNew) Run(c *op.Call) error {
	length := 0
	if c.In(1) != nil {
		length = listLength(c, kit.IntOf(c.In(1)))
	}
	c.Set(0, state.Handle(state.NewList(narrowed(o.Item, c.In(0)), length)))
	return nil
}

// ListInsert puts an item into a list: at the end, or before an index that may count from the end.
// Inputs: the list, the item, and optionally the index.
type ListInsert struct{}

func (ListInsert) Spec() graph.Spec {
	return graph.Spec{Name: "ListInsert", Inputs: 2, Optional: 1, Outputs: 1}
}

func (ListInsert) Infer(in []graph.Desc) []graph.Desc { return kit.One(sameList(in[0])) }

func (ListInsert) Run(c *op.Call) error {
	l := listOf(c.In(0))
	at := listLength(c, l.Len())
	if c.In(2) != nil {
		at = listIndex(l, kit.IntOf(c.In(2)), l.Len()+1, true)
	}
	head := withItem(c, l.Resize(at), at, c.Keep(c.In(1)))
	c.Set(0, state.Handle(appendItems(c, head, l, at)))
	return nil
}

// withItem returns the list with another item at i, or ends the running kernel.
func withItem(c *op.Call, l *state.List, i int, item *tensor.Tensor) *state.List {
	env := kit.EnvOf(c)
	op.Check(env.Stopped())
	return op.Must(l.With(env.Limits, i, item))
}

// appendItems returns head followed by the items of l from an index on.
func appendItems(c *op.Call, head, l *state.List, from int) *state.List {
	if from == l.Len() {
		return head
	}
	shift := head.Len() - from
	for i, item := range l.All() {
		if i >= from {
			head = withItem(c, head, i+shift, item)
		}
	}
	return head.Resize(l.Len() + shift)
}

// ListErase removes an item from a list: the last, or the one at an index that may count from the end.
// Inputs: the list, and optionally the index.
type ListErase struct{}

func (ListErase) Spec() graph.Spec {
	return graph.Spec{Name: "ListErase", Inputs: 1, Optional: 1, Outputs: 1}
}

func (ListErase) Infer(in []graph.Desc) []graph.Desc { return kit.One(sameList(in[0])) }

func (ListErase) Run(c *op.Call) error {
	l := listOf(c.In(0))
	if l.Len() == 0 {
		return errors.New("the list is empty")
	}
	at := l.Len() - 1
	if c.In(1) != nil {
		at = listIndex(l, kit.IntOf(c.In(1)), l.Len(), true)
	}
	c.Set(0, state.Handle(appendItems(c, l.Resize(at), l, at+1)))
	return nil
}

// ListGet gives one item. Inputs: the list, the index, and optionally the item shape.
type ListGet struct {
	DType   tensor.DType // may be unknown
	FromEnd bool         // a negative index counts from the end
}

func (ListGet) Spec() graph.Spec {
	return graph.Spec{Name: "ListGet", Inputs: 2, Optional: 1, Outputs: 1}
}

func (o ListGet) Infer(in []graph.Desc) []graph.Desc { return kit.One(itemsOf(in[0], o.DType)) }

func (o ListGet) Run(c *op.Call) error {
	l := listOf(c.In(0))
	c.Set(0, itemAt(c, l, listIndex(l, kit.IntOf(c.In(1)), l.Len(), o.FromEnd), o.DType, c.In(2)))
	return nil
}

// ListSet replaces one item. Inputs: the list, the index, the item.
type ListSet struct {
	Grow bool // an index past the end lengthens the list
}

func (ListSet) Spec() graph.Spec { return graph.Spec{Name: "ListSet", Inputs: 3, Outputs: 1} }

func (ListSet) Infer(in []graph.Desc) []graph.Desc { return kit.One(sameList(in[0])) }

func (o ListSet) Run(c *op.Call) error {
	l, i := listOf(c.In(0)), kit.IntOf(c.In(1))
	c.Set(0, state.Handle(withItem(c, l, writableIndex(c, l, i, o.Grow), c.Keep(c.In(2)))))
	return nil
}

func writableIndex(c *op.Call, l *state.List, i int, grow bool) int {
	if grow && i >= 0 {
		return listLength(c, i)
	}
	return listIndex(l, i, l.Len(), false)
}

// ListResize cuts a list short, or lengthens it with unset items. Inputs: the list, the length.
type ListResize struct{}

func (ListResize) Spec() graph.Spec { return graph.Spec{Name: "ListResize", Inputs: 2, Outputs: 1} }

func (ListResize) Infer(in []graph.Desc) []graph.Desc { return kit.One(sameList(in[0])) }

func (ListResize) Run(c *op.Call) error {
	c.Set(0, state.Handle(listOf(c.In(0)).Resize(listLength(c, kit.IntOf(c.In(1))))))
	return nil
}

// ListLength gives the number of items, as an int64. Input: the list.
type ListLength struct{}

func (ListLength) Spec() graph.Spec { return graph.Spec{Name: "ListLength", Inputs: 1, Outputs: 1} }

func (ListLength) Infer([]graph.Desc) []graph.Desc { return kit.One(graph.Describe(tensor.Int64)) }

func (ListLength) Run(c *op.Call) error {
	op.Values[int64](c.Output(0, tensor.Int64))[0] = int64(listOf(c.In(0)).Len())
	return nil
}

// ListItemShape gives the item shape that a list was made with, as int64. Input: the list.
type ListItemShape struct{}

func (ListItemShape) Spec() graph.Spec {
	return graph.Spec{Name: "ListItemShape", Inputs: 1, Outputs: 1}
}

func (ListItemShape) Infer([]graph.Desc) []graph.Desc { return kit.OnlyType(tensor.Int64) }

func (ListItemShape) Run(c *op.Call) error {
	item := listOf(c.In(0)).Item
	if !item.Ranked {
		op.Values[int64](c.Output(0, tensor.Int64))[0] = -1
		return nil
	}
	shape := op.Values[int64](c.Output(0, tensor.Int64, item.Rank()))
	for i, dim := range item.Shape {
		shape[i] = int64(dim)
	}
	return nil
}
