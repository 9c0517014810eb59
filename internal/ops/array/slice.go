package array

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// A sliceSpan is what a slice takes of one dimension. Its count is -1 if that is not known.
type sliceSpan struct{ start, count, step int }

// sliceSpans is room on the stack for a span of each dimension.
type sliceSpans [8]sliceSpan

// spanBetween takes a dimension from start up to end, as Python does. The step is not zero.
func spanBetween(dim, start, end, step int) sliceSpan {
	if dim < 0 {
		return sliceSpan{count: -1}
	}
	lowest, highest := 0, dim
	if step < 0 {
		lowest, highest = -1, dim-1
	}
	clamp := func(at int) int {
		if at < 0 {
			at += dim
		}
		return min(max(at, lowest), highest)
	}
	start, end, step = clamp(start), clamp(end), min(max(step, -dim-1), dim+1)
	distance, stride := end-start, step
	if step < 0 {
		distance, stride = -distance, -step
	}
	if distance <= 0 {
		return sliceSpan{step: 1}
	}
	return sliceSpan{start, (distance-1)/stride + 1, step}
}

// appendSpanDims appends the dimensions that read the spans of a tensor of the given shape, and returns their offset.
func appendSpanDims(walk []kit.StridedDim, shape []int, spans []sliceSpan) ([]kit.StridedDim, int) {
	walk = kit.AppendStridedDims(walk, shape)
	at := 0
	for i, s := range spans {
		at += s.start * walk[i].From
		walk[i].Count, walk[i].From = s.count, walk[i].From*s.step
	}
	return walk, at
}

// readSpans returns the spans of x under the given shape.
func readSpans(c *op.Call, x *tensor.Tensor, spans []sliceSpan, shape []int) *tensor.Tensor {
	var room kit.StridedDims
	walk, at := appendSpanDims(room[:0], x.Shape(), spans)
	return kit.ReadStrided(c, x, at, walk, shape)
}

func appendSpanCounts(shape []int, spans []sliceSpan) []int {
	for _, s := range spans {
		shape = append(shape, s.count)
	}
	return shape
}

// Slice takes a range of some axes, as Python does: bounds may count from the end, and are clamped.
// Inputs: x, starts, ends, and optionally axes (else the first ones) and steps (else 1).
type Slice struct{}

func (Slice) Spec() graph.Spec { return graph.Spec{Name: "Slice", Inputs: 3, Optional: 2, Outputs: 1} }

func (Slice) Infer(in []graph.Desc) []graph.Desc {
	x := in[0]
	axes, axesKnown := kit.OptionalKnownInts(in, 3)
	if !x.Ranked || !axesKnown {
		return kit.One(kit.DescribeRank(x.DType, x.Rank()))
	}
	starts, startsKnown := kit.KnownInts(in[1])
	ends, endsKnown := kit.KnownInts(in[2])
	if steps, stepsKnown := kit.OptionalKnownInts(in, 4); startsKnown && endsKnown && stepsKnown {
		spans, err := appendSliceSpans(nil, x.Shape, starts, ends, axes, steps)
		return kit.DescribeShape(x.DType, appendSpanCounts(nil, spans), err)
	}
	err := kit.ResolveAxes(axes, x.Rank())
	shape, leading := slices.Clone(x.Shape), kit.KnownCount(in[1])
	for i := range shape {
		if slices.Contains(axes, i) || len(axes) == 0 && (leading < 0 || i < leading) {
			shape[i] = -1
		}
	}
	return kit.DescribeShape(x.DType, shape, err)
}

func (Slice) Run(c *op.Call) error {
	var starts, ends, axes, steps, shape kit.Dims
	var room sliceSpans
	spans := op.Must(appendSliceSpans(room[:0], c.In(0).Shape(), kit.AppendInts(starts[:0], c.In(1)), kit.AppendInts(ends[:0], c.In(2)),
		kit.AppendOptionalInts(axes[:0], c.In(3)), kit.AppendOptionalInts(steps[:0], c.In(4))))
	c.Set(0, readSpans(c, c.In(0), spans, appendSpanCounts(shape[:0], spans)))
	return nil
}

var errZeroSliceStep = errors.New("a step is zero")

func appendSliceSpans(spans []sliceSpan, shape, starts, ends, axes, steps []int) ([]sliceSpan, error) {
	if len(axes) == 0 {
		for i := range starts {
			axes = append(axes, i)
		}
	}
	if n := len(starts); len(ends) != n || len(axes) != n || len(steps) != n && len(steps) != 0 {
		return nil, errors.New("starts, ends, axes and steps differ in length")
	}
	if err := kit.ResolveAxes(axes, len(shape)); err != nil {
		return nil, err
	}
	for _, dim := range shape {
		spans = append(spans, sliceSpan{count: dim, step: 1})
	}
	for i, axis := range axes {
		start, end, step := starts[i], ends[i], 1
		if len(steps) > 0 {
			step = steps[i]
		}
		if step == 0 {
			return nil, errZeroSliceStep
		}
		if step < 0 {
			// Here ONNX Runtime parts from Python: a start before the first element is the first, and the largest end means "all".
			start = max(start, -shape[axis])
			if end == math.MaxInt32 || end == math.MaxInt {
				end = math.MinInt
			}
		}
		spans[axis] = spanBetween(shape[axis], start, end, step)
	}
	return spans, nil
}

// SliceBySize takes a block that must lie inside x. Inputs: x, begin, size. A size of -1 reaches to the end.
type SliceBySize struct{}

func (SliceBySize) Spec() graph.Spec { return graph.Spec{Name: "SliceBySize", Inputs: 3, Outputs: 1} }

func (SliceBySize) Infer(in []graph.Desc) []graph.Desc {
	x := in[0]
	shape, ok := kit.KnownInts(in[2])
	if !ok {
		return kit.One(kit.DescribeRank(x.DType, max(x.Rank(), kit.KnownCount(in[1]), kit.KnownCount(in[2]))))
	}
	begin, _ := kit.KnownInts(in[1])
	for i, size := range shape {
		if size < 0 && i < len(begin) && x.Dim(i) >= 0 {
			size = x.Dim(i) - begin[i]
		}
		shape[i] = max(size, -1)
	}
	return kit.One(graph.Describe(x.DType, shape...))
}

func (SliceBySize) Run(c *op.Call) error {
	var begins, sizes kit.Dims
	var room sliceSpans
	x, begin, shape, spans := c.In(0), kit.AppendInts(begins[:0], c.In(1)), kit.AppendInts(sizes[:0], c.In(2)), room[:0]
	if len(begin) != x.Rank() || len(shape) != x.Rank() {
		return fmt.Errorf("begin and size must each have %d elements", x.Rank())
	}
	for i, dim := range x.Shape() {
		if shape[i] == -1 {
			shape[i] = dim - begin[i]
		}
		if begin[i] < 0 || shape[i] < 0 || shape[i] > dim-begin[i] {
			return kit.Misfit("%d elements from %d on are out of range for axis %d, of length %d", shape[i], begin[i], i, dim)
		}
		spans = append(spans, sliceSpan{begin[i], shape[i], 1})
	}
	c.Set(0, readSpans(c, x, spans, shape))
	return nil
}
