package lists

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// ListStack stacks a list's items along a new first axis. Inputs: the list; optionally the item shape,
// and the indices of the items to take. If there are none, unknown dimensions become zero.
type ListStack struct {
	DType  tensor.DType // may be unknown
	Length int          // if not zero, the number of items that there must be
}

func (ListStack) Spec() graph.Spec {
	return graph.Spec{Name: "ListStack", Inputs: 1, Optional: 2, Outputs: 1}
}

func (o ListStack) Infer(in []graph.Desc) []graph.Desc {
	item := itemsOf(in[0], o.DType)
	if item.Ranked {
		item.Shape = append(tensor.Shape{cmp.Or(o.Length, -1)}, item.Shape...)
	}
	return kit.One(item)
}

func (o ListStack) Run(c *op.Call) error {
	l := listOf(c.In(0))
	count, index := l.Len(), func(row int) int { return row }
	if c.In(2) != nil {
		indices := kit.AppendInts(nil, c.In(2))
		count, index = len(indices), func(row int) int { return listIndex(l, indices[row], l.Len(), false) }
	}
	if o.Length != 0 && count != o.Length {
		return fmt.Errorf("want a list of %d items, got %d", o.Length, count)
	}
	if count == 0 {
		dtype, shape := emptyItem(l, o.DType, c.In(1))
		c.Output(0, dtype, append([]int{0}, shape...)...)
		return nil
	}
	first := itemAt(c, l, index(0), o.DType, c.In(1))
	out := c.Output(0, first.DType(), append([]int{count}, first.Shape()...)...)
	p := kit.NewPoller(c)
	for row := range count {
		item := itemAt(c, l, index(row), first.DType(), c.In(1))
		if !item.Shape().Equal(first.Shape()) {
			return kit.Misfit("cannot stack items of different shapes: %s and %s", first, item)
		}
		state.CopySpan(out, row*item.Len(), item, 0, item.Len())
		p.Spend(kit.FormulaCost + item.Len())
	}
	return nil
}

// emptyItem returns the type and shape to go by when there is no item to look at.
func emptyItem(l *state.List, dtype tensor.DType, itemShape *tensor.Tensor) (tensor.DType, tensor.Shape) {
	d := narrowed(l.Item, itemShape)
	for _, item := range l.All() {
		d = graph.Describe(item.DType(), item.Shape()...)
		break
	}
	shape := slices.Clone(d.Shape)
	for i, dim := range shape {
		shape[i] = max(dim, 0)
	}
	return cmp.Or(dtype, d.DType, tensor.Float32), shape
}

// ListConcat joins a list's items along an axis, and also gives each one's length there, as int64.
// Inputs: the list; optionally the item shape, and the lengths of unset items.
type ListConcat struct {
	DType   tensor.DType // may be unknown
	Axis    int
	NewAxis bool // stack the items instead
}

func (ListConcat) Spec() graph.Spec {
	return graph.Spec{Name: "ListConcat", Inputs: 1, Optional: 2, Outputs: 2}
}

func (o ListConcat) Infer(in []graph.Desc) []graph.Desc {
	return []graph.Desc{{DType: itemsOf(in[0], o.DType).DType}, graph.Describe(tensor.Int64, -1)}
}

func (o ListConcat) Run(c *op.Call) error {
	l := listOf(c.In(0))
	lengths := op.Values[int64](c.Output(1, tensor.Int64, l.Len()))
	if l.Len() == 0 {
		dtype, shape := emptyItem(l, o.DType, c.In(1))
		if o.Axis != 0 || o.NewAxis {
			return errors.New("the list is empty")
		}
		c.Output(0, dtype, append([]int{0}, shape[min(1, len(shape)):]...)...)
		return nil
	}
	items := o.items(c, l)
	if o.NewAxis {
		c.Set(0, c.Apply(array.Pack{Axis: o.Axis}, items...))
	} else {
		c.Set(0, c.Apply(array.Concat{}, append(items, tensor.Scalar(int64(o.Axis)))...))
	}
	for i, item := range items {
		lengths[i] = 1
		if !o.NewAxis {
			lengths[i] = int64(item.Shape()[kit.AxisOf(o.Axis, item.Rank())])
		}
	}
	return nil
}

func (o ListConcat) items(c *op.Call, l *state.List) []*tensor.Tensor {
	var unsetLengths []int
	if c.In(2) != nil {
		unsetLengths = kit.AppendInts(nil, c.In(2))
	}
	budget := kit.NewBudget(c) // unset items cost the list nothing, but become zeros here
	budget.Spend(l.Len()-l.Filled(), state.ItemOverhead)
	items := make([]*tensor.Tensor, l.Len())
	for i := range items {
		if l.Model(i) == nil && i < len(unsetLengths) {
			dtype, shape := emptyItem(l, o.DType, c.In(1))
			shape = append(tensor.Shape{unsetLengths[i]}, shape[min(1, len(shape)):]...)
			items[i] = op.Must(state.Zeros(kit.EnvOf(c), dtype, shape))
		} else {
			items[i] = itemAt(c, l, i, o.DType, c.In(1))
		}
		budget.Spend(items[i].Len(), items[i].DType().Size())
	}
	return items
}

// ListScatter puts the rows of a tensor into a list, which grows to hold them.
// Inputs: the list, the tensor, and optionally each row's index.
type ListScatter struct{}

func (ListScatter) Spec() graph.Spec {
	return graph.Spec{Name: "ListScatter", Inputs: 2, Optional: 1, Outputs: 1}
}

func (ListScatter) Infer(in []graph.Desc) []graph.Desc { return kit.One(sameList(in[0])) }

func (ListScatter) Run(c *op.Call) error {
	l := listOf(c.In(0))
	eachRow(c, c.In(1), c.In(2), func(i int, row *tensor.Tensor) {
		l = withItem(c, l, writableIndex(c, l, i, true), row)
	})
	c.Set(0, state.Handle(l))
	return nil
}

// eachRow calls use with a permanent view of each row of x, and its number or else its entry in indices.
func eachRow(c *op.Call, x, indices *tensor.Tensor, use func(i int, row *tensor.Tensor)) {
	if x.Rank() == 0 {
		op.Check(errors.New("a scalar has no rows"))
	}
	count := listLength(c, x.Shape()[0])
	var places []int
	if indices != nil {
		places = kit.AppendInts(nil, indices)
		if len(places) != count {
			op.Check(kit.Misfit("there are %d indices for %d rows", len(places), count))
		}
	}
	x = c.Keep(x)
	for row := range count {
		i := row
		if indices != nil {
			i = places[row]
		}
		use(i, op.Must(state.Row(x, row)))
	}
}

// ListSplit cuts a tensor along an axis and appends the pieces to a list. Inputs: the list, the tensor,
// and optionally the pieces' lengths, or one length for all but the last. The default is 1.
type ListSplit struct {
	Axis    int
	Squeeze bool // pieces of the default length lose the axis
}

func (ListSplit) Spec() graph.Spec {
	return graph.Spec{Name: "ListSplit", Inputs: 2, Optional: 1, Outputs: 1}
}

func (ListSplit) Infer(in []graph.Desc) []graph.Desc { return kit.One(sameList(in[0])) }

func (o ListSplit) Run(c *op.Call) error {
	l, x := listOf(c.In(0)), c.In(1)
	axis := kit.AxisOf(o.Axis, x.Rank())
	outer, total, inner := kit.SplitAtAxis(x.Shape(), axis)
	start := 0
	for _, length := range listPieces(c, total, c.In(2)) {
		shape := slices.Clone(x.Shape())
		shape[axis] = length
		if o.Squeeze && c.In(2) == nil {
			shape = slices.Delete(shape, axis, axis+1)
		}
		piece := op.Must(tensor.New(x.DType(), shape...))
		for line := 0; line < outer && piece.Len() > 0; line++ {
			state.CopySpan(piece, line*length*inner, x, (line*total+start)*inner, length*inner)
		}
		l = withItem(c, l, l.Len(), piece)
		start += length
	}
	c.Set(0, state.Handle(l))
	return nil
}

func listPieces(c *op.Call, total int, given *tensor.Tensor) []int {
	if given != nil && given.Rank() > 0 {
		lengths, left := kit.AppendInts(nil, given), total
		for _, length := range lengths {
			if length < 0 || length > left {
				left = -1
				break
			}
			left -= length
		}
		if left != 0 {
			op.Check(kit.Misfit("the lengths %s do not add up to %d", given.Sample(8), total))
		}
		return lengths
	}
	each := 1
	if given != nil {
		each = kit.IntOf(given)
	}
	if each <= 0 {
		op.Check(fmt.Errorf("cannot cut pieces of length %d", each))
	}
	lengths := slices.Repeat([]int{each}, listLength(c, total/each))
	if total%each > 0 {
		lengths = append(lengths, total%each)
	}
	return lengths
}
