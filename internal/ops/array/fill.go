package array

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Fill makes a tensor whose elements all have one value. Inputs: shape, value.
type Fill struct{}

func (Fill) Spec() graph.Spec { return graph.Spec{Name: "Fill", Inputs: 2, Outputs: 1} }

func (Fill) Infer(in []graph.Desc) []graph.Desc {
	return kit.One(kit.DescribeFromShape(in[1].DType, in[0]))
}

func (Fill) Run(c *op.Call) error {
	var room kit.Dims
	value := kit.SingleElement(c.In(1))
	kit.FillTensor(c, c.Output(0, value.DType(), kit.AppendInts(room[:0], c.In(0))...), value)
	return nil
}

// FillLike makes zeros, or ones, of x's type and shape.
type FillLike struct{ Ones bool }

func (FillLike) Spec() graph.Spec { return graph.Spec{Name: "FillLike", Inputs: 1, Outputs: 1} }

func (FillLike) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].Like()) }

func (o FillLike) Run(c *op.Call) error {
	switch x := c.In(0); {
	case x.DType() == tensor.Opaque:
		return kit.UnsupportedType(x.DType())
	case o.Ones:
		kit.FillTensor(c, c.Output(0, x.DType(), x.Shape()...), kit.AsType(c, kit.IntegerOne, x.DType()))
	default:
		kit.ZeroedOutput(c, 0, x.DType(), x.Shape()...)
	}
	return nil
}

// Range counts from start up to, but without, limit. Inputs: start, limit, delta.
type Range struct {
	Strict bool // a delta that leads away from the limit is an error, rather than an empty range
	// WideCount works out the number of elements in float64, where rounding may make it one more or less.
	WideCount bool
}

func (Range) Spec() graph.Spec { return graph.Spec{Name: "Range", Inputs: 3, Outputs: 1, Widen: true} }

func (Range) Infer(in []graph.Desc) []graph.Desc {
	return kit.One(graph.Describe(cmp.Or(in[0].DType, in[1].DType, in[2].DType), -1))
}

func (o Range) Run(c *op.Call) error {
	return countRangeFor(c.In(0).DType())(c, o)
}

var countRangeFor = kit.ByNumberType(
	countRange[float32], countRange[float64],
	countRange[int8], countRange[int16], countRange[int32], countRange[int64],
	countRange[uint8], countRange[uint16], countRange[uint32], countRange[uint64],
)

func countRange[T kit.Number](c *op.Call, o Range) error {
	dtype, start, limit, delta := c.In(0).DType(), op.Value[T](c.In(0)), op.Value[T](c.In(1)), op.Value[T](c.In(2))
	var length float64
	switch {
	case delta == 0:
		return errors.New("delta is zero")
	case delta > 0 && start > limit || delta < 0 && start < limit:
		if o.Strict {
			return fmt.Errorf("steps of %v do not lead from %v to %v", delta, start, limit)
		}
	case dtype.IsFloat():
		length = math.Ceil(float64((limit - start) / delta))
		if o.WideCount {
			length = math.Ceil((float64(limit) - float64(start)) / float64(delta))
		}
	case start != limit: // in uint64, where the distance cannot overflow
		distance, stride := uint64(max(start, limit))-uint64(min(start, limit)), uint64(delta)
		if delta < 0 {
			stride = -stride
		}
		length = float64((distance-1)/stride + 1)
	}
	if math.IsNaN(length) || length > math.MaxInt/2 {
		return fmt.Errorf("the range from %v to %v has too many elements to count", start, limit)
	}
	values := op.Values[T](c.Output(0, dtype, int(length)))
	kit.FillEvenly(c, values, start, delta)
	return nil
}

// LinSpace gives evenly spaced numbers, both ends included. Inputs: start, stop, count.
type LinSpace struct{}

func (LinSpace) Spec() graph.Spec {
	return graph.Spec{Name: "LinSpace", Inputs: 3, Outputs: 1, Widen: true}
}

func (LinSpace) Infer(in []graph.Desc) []graph.Desc {
	return kit.One(graph.Describe(in[0].DType, kit.DescribeFromShape(in[0].DType, in[2]).Dim(0)))
}

func (LinSpace) Run(c *op.Call) error { return spaceEvenlyFor(c.In(0).DType())(c) }

var spaceEvenlyFor = kit.ByFloatType(spaceEvenly[float32], spaceEvenly[float64])

func spaceEvenly[T kit.Float](c *op.Call) error {
	start, stop, n := op.Value[T](c.In(0)), op.Value[T](c.In(1)), kit.IntOf(c.In(2))
	if n <= 0 {
		return fmt.Errorf("the count is %d, which is not positive", n)
	}
	values, step := op.Values[T](c.Output(0, c.In(0).DType(), n)), (stop-start)/T(n-1)
	kit.FillEvenly(c, values, start, step)
	values[n-1] = stop
	values[0] = start
	return nil
}
