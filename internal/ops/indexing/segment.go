package indexing

import (
	"errors"
	"math"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// SegmentScale says what Segment divides each result by.
type SegmentScale uint8

// The divisors.
const (
	ScaleNone SegmentScale = iota
	ScaleByCount
	ScaleByRootOfCount
)

// Segment combines the slices of x that have the same id into that row of the result.
// Inputs: x, ids shaped like its leading dimensions, and optionally the number of rows (else as many as the ids need).
type Segment struct {
	How   Update // UpdateAdd, UpdateMul, UpdateMin or UpdateMax
	Scale SegmentScale
	// Sorted requires rising ids. Otherwise a slice with a negative id is dropped.
	Sorted bool
}

func (Segment) Spec() graph.Spec {
	return graph.Spec{Name: "Segment", Inputs: 2, Optional: 1, Outputs: 1}
}

func (Segment) Infer(in []graph.Desc) []graph.Desc {
	result := describeSlices(in[0], in[1])
	if result.Ranked && kit.IsGiven(in, 2) {
		result.Shape[0] = kit.DescribeFromShape(result.DType, in[2]).Dim(0)
	}
	return kit.One(result)
}

func (o Segment) Run(c *op.Call) error {
	x, slice, ids := c.In(0), SliceShape(c.In(0), c.In(1)), kit.WideIndices(c, c.In(1))
	if o.Sorted && (!slices.IsSorted(ids) || len(ids) > 0 && ids[0] < 0) {
		return errors.New("the ids do not rise from zero or more")
	}
	highest := int64(-1)
	for _, id := range ids {
		highest = max(highest, id)
	}
	rows := int(min(highest, math.MaxInt-1) + 1)
	if c.In(2) != nil {
		rows = kit.IntOf(c.In(2))
		if highest >= int64(rows) {
			return kit.Misfit("id %d is out of range for %d segments", highest, rows)
		}
	}
	var room kit.Dims
	dtype := x.DType()
	if kit.IsHalfWidth(dtype) {
		x = kit.AsType(c, x, tensor.Float32)
	}
	result := c.Alloc(x.DType(), append(append(room[:0], rows), slice...)...)
	counts := op.Values[int64](kit.ZeroedTensor(c, tensor.Int64, rows))
	p := kit.NewPoller(c)
	for _, id := range ids {
		p.Spend(kit.ScatteredCost)
		if id >= 0 {
			counts[id]++
		}
	}
	startSegmentsFor(x.DType())(result, counts, o.How, o.emptyValue(c, dtype, x.DType()))
	ScatterRows(c, result, x, ids, slice.Len(), o.How)
	scaleSegmentsFor(x.DType())(result, counts, o.Scale)
	c.Set(0, kit.AsType(c, result, dtype))
	return nil
}

// emptyValue is what a segment without slices gives for data of one type, as a scalar of the type that is computed in.
func (o Segment) emptyValue(c *op.Call, dtype, computed tensor.DType) *tensor.Tensor {
	switch {
	case o.How == UpdateMul:
		return kit.AsType(c, kit.IntegerOne, computed)
	case o.How == UpdateAdd || c.In(2) == nil:
		return kit.ZeroedTensor(c, computed)
	default:
		return kit.AsType(c, finiteBound(dtype, o.How == UpdateMin), computed)
	}
}

// finiteBound is the lowest or highest finite value of a type, as a scalar that converts to that type exactly.
func finiteBound(dtype tensor.DType, highest bool) *tensor.Tensor {
	if dtype.IsFloat() {
		bound := [...]float64{
			tensor.Float32: math.MaxFloat32, tensor.Float64: math.MaxFloat64, tensor.Float16: 65504, tensor.BFloat16: 0x1.fep127,
		}[dtype]
		if !highest {
			bound = -bound
		}
		return tensor.Scalar(bound)
	}
	var lowest int64
	if dtype <= tensor.Int64 {
		lowest = -1 << (8*dtype.Size() - 1)
	}
	if highest {
		return tensor.Scalar(^lowest)
	}
	return tensor.Scalar(lowest)
}

var startSegmentsFor = kit.ByNumberType(
	startSegments[float32], startSegments[float64],
	startSegments[int8], startSegments[int16], startSegments[int32], startSegments[int64],
	startSegments[uint8], startSegments[uint16], startSegments[uint32], startSegments[uint64],
)

// startSegments fills each row with a value that no update is changed by, or with empty.
func startSegments[T kit.Number](result *tensor.Tensor, counts []int64, how Update, empty *tensor.Tensor) {
	values, ifEmpty := op.Values[T](result), op.Value[T](empty)
	start := ifEmpty
	if how == UpdateMin || how == UpdateMax {
		start = op.Value[T](op.Must(finiteBound(result.DType(), how == UpdateMin).Convert(result.DType())))
		if result.DType().IsFloat() {
			start += start // overflows to infinity
		}
	}
	for row, count := range counts {
		inner := len(values) / len(counts)
		if count == 0 {
			kit.FillRun(values[row*inner:][:inner], ifEmpty)
		} else {
			kit.FillRun(values[row*inner:][:inner], start)
		}
	}
}

var scaleSegmentsFor = kit.ByNumberType(
	scaleSegments[float32], scaleSegments[float64],
	scaleSegments[int8], scaleSegments[int16], scaleSegments[int32], scaleSegments[int64],
	scaleSegments[uint8], scaleSegments[uint16], scaleSegments[uint32], scaleSegments[uint64],
)

func scaleSegments[T kit.Number](result *tensor.Tensor, counts []int64, scale SegmentScale) {
	if scale == ScaleNone {
		return
	}
	values := op.Values[T](result)
	for row, count := range counts {
		divisor, inner := float64(max(count, 1)), len(values)/len(counts)
		if scale == ScaleByRootOfCount {
			divisor = math.Sqrt(divisor)
		}
		for i := row * inner; i < (row+1)*inner; i++ {
			values[i] = T(float64(values[i]) / divisor)
		}
	}
}
