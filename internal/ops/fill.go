package ops

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Fill makes a tensor whose elements all have one value. Inputs: shape, value.
type Fill struct{}

func (Fill) Spec() graph.Spec { return graph.Spec{Name: "Fill", Inputs: 2, Outputs: 1} }

func (Fill) Infer(in []graph.Desc) []graph.Desc { return one(describeFromShape(in[1].DType, in[0])) }

func (Fill) Run(c *op.Call) error {
	var room dims
	value := singleElement(c.In(1))
	fillTensor(c, c.Output(0, value.DType(), appendInts(room[:0], c.In(0))...), value)
	return nil
}

// FillLike makes zeros, or ones, of x's type and shape.
type FillLike struct{ Ones bool }

func (FillLike) Spec() graph.Spec { return graph.Spec{Name: "FillLike", Inputs: 1, Outputs: 1} }

func (FillLike) Infer(in []graph.Desc) []graph.Desc { return one(in[0].Like()) }

var integerOne = tensor.Scalar[int64](1)

func (o FillLike) Run(c *op.Call) error {
	switch x := c.In(0); {
	case x.DType() == tensor.Opaque:
		return unsupportedType(x.DType())
	case o.Ones:
		fillTensor(c, c.Output(0, x.DType(), x.Shape()...), inType(c, integerOne, x.DType()))
	default:
		zeroedOutput(c, 0, x.DType(), x.Shape()...)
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
	return one(graph.Describe(cmp.Or(in[0].DType, in[1].DType, in[2].DType), -1))
}

func (o Range) Run(c *op.Call) error {
	return forNumbers[rangeCounter](c.In(0).DType()).countRange(c, o)
}

type rangeCounter interface{ countRange(*op.Call, Range) error }

func (numbers[T]) countRange(c *op.Call, o Range) error {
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
		if length = math.Ceil(float64((limit - start) / delta)); o.WideCount {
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
	fillEvenly(c, values, start, delta)
	return nil
}

func fillEvenly[T number](c *op.Call, values []T, start, step T) {
	p := paceOf(c)
	for lo, hi := range p.spans(len(values), 1) {
		for i := lo; i < hi; i++ {
			values[i] = start + T(i)*step
		}
	}
}

// LinSpace gives evenly spaced numbers, both ends included. Inputs: start, stop, count.
type LinSpace struct{}

func (LinSpace) Spec() graph.Spec {
	return graph.Spec{Name: "LinSpace", Inputs: 3, Outputs: 1, Widen: true}
}

func (LinSpace) Infer(in []graph.Desc) []graph.Desc {
	return one(graph.Describe(in[0].DType, describeFromShape(in[0].DType, in[2]).Dim(0)))
}

func (LinSpace) Run(c *op.Call) error { return forFloats[evenSpacer](c.In(0).DType()).spaceEvenly(c) }

type evenSpacer interface{ spaceEvenly(*op.Call) error }

func (floats[T]) spaceEvenly(c *op.Call) error {
	start, stop, n := op.Value[T](c.In(0)), op.Value[T](c.In(1)), intOf(c.In(2))
	if n <= 0 {
		return fmt.Errorf("the count is %d, which is not positive", n)
	}
	values, step := op.Values[T](c.Output(0, c.In(0).DType(), n)), (stop-start)/T(n-1)
	fillEvenly(c, values, start, step)
	values[n-1] = stop
	values[0] = start
	return nil
}
