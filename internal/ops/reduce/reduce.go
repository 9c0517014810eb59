package reduce

import (
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// ReduceKind is how Reduce makes one value of many.
type ReduceKind uint8

// On booleans, ReduceMax means any and ReduceMin means all. Both pass NaN on.
const (
	ReduceSum ReduceKind = iota
	ReduceMean
	ReduceProd
	ReduceMax
	ReduceMin
)

func (k ReduceKind) String() string { return [...]string{"Sum", "Mean", "Prod", "Max", "Min"}[k] }

// Reduce combines x's elements along some axes. Inputs: x, and optionally the axes, without which it takes all.
type Reduce struct {
	Kind       ReduceKind
	KeepDims   bool
	EmptyIsAll bool // an empty list of axes means all of them, not none
}

func (Reduce) Spec() graph.Spec {
	return graph.Spec{Name: "Reduce", Inputs: 1, Optional: 1, Outputs: 1, Widen: true}
}

func (o Reduce) Infer(in []graph.Desc) []graph.Desc {
	x := in[0]
	axes, known, given := []int(nil), true, kit.IsGiven(in, 1)
	if given {
		axes, known = kit.KnownInts(in[1])
	}
	all := known && len(axes) == 0 && (o.EmptyIsAll || !given)
	if all && !o.KeepDims {
		return kit.One(graph.Describe(x.DType))
	}
	if !x.Ranked || !known && !o.KeepDims {
		return kit.OnlyType(x.DType)
	}
	if !known {
		out := graph.Describe(x.DType, x.Shape...)
		for i, dim := range out.Shape {
			if dim != 1 {
				out.Shape[i] = -1
			}
		}
		return kit.One(out)
	}
	reduced, err := markAxes(nil, x.Rank(), axes, all)
	if err != nil {
		return kit.OnlyType(x.DType)
	}
	return kit.One(graph.Describe(x.DType, o.AppendShape(nil, x.Shape, reduced)...))
}

func (Reduce) Cost(in, _ []graph.Desc) float64 { return op.Elements(in[0]) }

func (o Reduce) Run(c *op.Call) error {
	var axesRoom kit.Dims
	var marksRoom [len(kit.Dims{})]bool
	x, axes := c.In(0), axesRoom[:0]
	if c.In(1) != nil {
		axes = kit.AppendInts(axes, c.In(1))
	}
	reduced, err := markAxes(marksRoom[:0], x.Rank(), axes, len(axes) == 0 && (o.EmptyIsAll || c.In(1) == nil))
	if err != nil {
		return err
	}
	c.Set(0, o.over(c, x, reduced))
	return nil
}

// markAxes appends, for each axis of a tensor, whether it is listed.
func markAxes(marks []bool, rank int, axes []int, all bool) ([]bool, error) {
	for range rank {
		marks = append(marks, all)
	}
	for _, axis := range axes {
		index, ok := kit.KnownAxis(axis, rank)
		if !ok {
			return nil, fmt.Errorf("axis %d is out of range for rank %d", axis, rank)
		}
		marks[index] = true
	}
	return marks, nil
}

// AppendShape appends the shape that is left once the marked axes are reduced.
func (o Reduce) AppendShape(to, from []int, reduced []bool) []int {
	for i, dim := range from {
		if !reduced[i] {
			to = append(to, dim)
		} else if o.KeepDims {
			to = append(to, 1)
		}
	}
	return to
}

// over reduces the marked axes: one run of neighbours at a time, from the innermost outwards.
func (o Reduce) over(c *op.Call, x *tensor.Tensor, reduced []bool) *tensor.Tensor {
	dtype, shape := x.DType(), x.Shape()
	inner, count := 1, 1
	if dtype.IsComplex() && (o.Kind == ReduceSum || o.Kind == ReduceMean) {
		x, inner = reinterpreted(c, kit.AsType(c, x, tensor.Complex128), tensor.Float64), 2
	} else {
		x = kit.AsType(c, x, o.Kind.accumulatesIn(dtype))
	}
	kernel := reduceLinesFor(x.DType())
	for end := len(shape); end > 0; {
		start := end
		for start > 0 && (reduced[start-1] || shape[start-1] == 1) {
			start--
		}
		if length := shape[start:end].Len(); length != 1 {
			outer := shape[:start].Len()
			partial := c.Alloc(x.DType(), outer, inner)
			kernel(c, o.Kind, partial, x, kit.AxisLines{Outer: outer, Length: length, Inner: inner})
			x, count = partial, count*length
		}
		for end = start; end > 0 && !reduced[end-1]; end-- {
			inner *= shape[end-1]
		}
	}
	if o.Kind == ReduceMean && count != 1 {
		divideAllFor(x.DType())(x, count)
	}
	if dtype.IsComplex() {
		x = reinterpreted(c, x, tensor.Complex128)
	}
	var room kit.Dims
	return c.View(kit.AsType(c, x, dtype), 0, o.AppendShape(room[:0], shape, reduced)...)
}

// reinterpreted copies x's bytes into a vector of another type.
func reinterpreted(c *op.Call, x *tensor.Tensor, dtype tensor.DType) *tensor.Tensor {
	y := c.Alloc(dtype, len(x.Bytes())/dtype.Size())
	copy(y.Bytes(), x.Bytes())
	return y
}

// accumulatesIn is the type in which elements of the given type are combined.
func (k ReduceKind) accumulatesIn(dtype tensor.DType) tensor.DType {
	switch {
	case dtype == tensor.Bool && (k == ReduceMax || k == ReduceMin):
		return tensor.Uint8
	case k == ReduceMean && dtype.IsInteger() && dtype != tensor.Uint64:
		return tensor.Int64
	default:
		return dtype
	}
}

// GlobalPool reduces every spatial axis of a channels-last x to length one.
type GlobalPool struct{ Kind ReduceKind }

func (GlobalPool) Spec() graph.Spec {
	return graph.Spec{Name: "GlobalPool", Inputs: 1, Outputs: 1, Widen: true}
}

func (GlobalPool) Infer(in []graph.Desc) []graph.Desc {
	x := in[0]
	if !x.Ranked {
		return kit.One(x.Like())
	}
	out := graph.Describe(x.DType, x.Shape...)
	for i := 1; i < x.Rank()-1; i++ {
		out.Shape[i] = 1
	}
	return kit.One(out)
}

func (GlobalPool) Cost(in, _ []graph.Desc) float64 { return op.Elements(in[0]) }

func (o GlobalPool) Run(c *op.Call) error {
	var room [len(kit.Dims{})]bool
	x, spatial := c.In(0), room[:0]
	for i := range x.Rank() {
		spatial = append(spatial, i > 0 && i < x.Rank()-1)
	}
	c.Set(0, Reduce{Kind: o.Kind, KeepDims: true}.over(c, x, spatial))
	return nil
}
