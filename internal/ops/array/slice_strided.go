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

// SliceMasks say how to read the entries of a strided slice's begin, end and strides. Bit i is about entry i.
type SliceMasks struct {
	Begin, End int // the bound is left out
	Ellipsis   int // the entry stands for all the axes that no other does
	NewAxis    int // the entry inserts a dimension of 1
	Shrink     int // the entry is one index, and its axis goes
}

// sliceBounds are a strided slice's entries.
type sliceBounds struct{ begin, end, strides []int }

// resolve appends a span for each dimension of from, and the result's shape. Begin and end are nil if they are not known.
func (m SliceMasks) resolve(spans []sliceSpan, shape, from []int, b sliceBounds) ([]sliceSpan, []int, error) {
	ellipsis, skipped := -1, len(from)
	for i := range b.strides {
		switch {
		case m.Ellipsis>>i&1 == 1 && ellipsis >= 0:
			return nil, nil, errors.New("there are several ellipses")
		case m.Ellipsis>>i&1 == 1:
			ellipsis = i
		case m.NewAxis>>i&1 == 0:
			skipped--
		}
	}
	if skipped < 0 {
		return nil, nil, fmt.Errorf("there are more indices than the %d dimensions", len(from))
	}
	for i := 0; i < len(b.strides) || len(spans) < len(from); i++ {
		switch {
		case i == ellipsis || i == len(b.strides):
			for _, dim := range from[len(spans):][:skipped] {
				spans, shape = append(spans, sliceSpan{count: dim, step: 1}), append(shape, dim)
			}
		case m.NewAxis>>i&1 == 1:
			shape = append(shape, 1)
		default:
			span, err := m.span(i, from[len(spans)], b)
			if err != nil {
				return nil, nil, err
			}
			spans = append(spans, span)
			if m.Shrink>>i&1 == 0 {
				shape = append(shape, span.count)
			}
		}
	}
	return spans, shape, nil
}

// span is what entry i takes of a dimension.
func (m SliceMasks) span(i, dim int, b sliceBounds) (sliceSpan, error) {
	step, shrink, openBegin, openEnd := b.strides[i], m.Shrink>>i&1 == 1, m.Begin>>i&1 == 1, m.End>>i&1 == 1
	switch {
	case step == 0:
		return sliceSpan{}, errZeroSliceStep
	case dim < 0 || b.begin == nil && (shrink || !openBegin) || b.end == nil && !shrink && !openEnd:
		return sliceSpan{count: -1}, nil
	case shrink:
		index, ok := kit.KnownAxis(b.begin[i], dim)
		if !ok || step < 0 {
			return sliceSpan{}, kit.Misfit("index %d with step %d is out of range for a length of %d", b.begin[i], step, dim)
		}
		return sliceSpan{index, 1, 1}, nil
	}
	start, end := math.MinInt, math.MaxInt
	if step < 0 {
		start, end = end, start
	}
	if !openBegin {
		start = b.begin[i]
	}
	if !openEnd {
		end = b.end[i]
	}
	return spanBetween(dim, start, end, step), nil
}

// resolveInputs is resolve for a running kernel whose inputs 1 to 3 are begin, end and strides.
func (m SliceMasks) resolveInputs(c *op.Call, spans []sliceSpan, shape, from []int) ([]sliceSpan, []int) {
	var begin, end, strides kit.Dims
	b := sliceBounds{kit.AppendInts(begin[:0], c.In(1)), kit.AppendInts(end[:0], c.In(2)), kit.AppendInts(strides[:0], c.In(3))}
	if len(b.begin) != len(b.strides) || len(b.end) != len(b.strides) {
		op.Check(errors.New("begin, end and strides differ in length"))
	}
	spans, shape, err := m.resolve(spans, shape, from, b)
	op.Check(err)
	return spans, shape
}

// Overwrite copies input 4 into the slice of dst.
func (m SliceMasks) Overwrite(c *op.Call, dst *tensor.Tensor) {
	var spanRoom sliceSpans
	var dimRoom kit.Dims
	var targetRoom, sourceRoom kit.StridedDims
	spans, shape := m.resolveInputs(c, spanRoom[:0], dimRoom[:0], dst.Shape())
	values := kit.BroadcastTensor(c, c.In(4), shape)
	kit.SameTypes(dst, values)
	walk, to := appendSpanDims(targetRoom[:0], dst.Shape(), spans)
	for i, source := range kit.AppendStridedDims(sourceRoom[:0], appendSpanCounts(dimRoom[:0], spans)) {
		walk[i].From, walk[i].To = source.From, walk[i].From
	}
	kit.CopyStrided(c, dst, to, values, 0, walk)
}

// StridedSlice is numpy's basic indexing. Inputs: x, begin, end, strides.
type StridedSlice struct{ SliceMasks }

func (StridedSlice) Spec() graph.Spec { return graph.Spec{Name: "StridedSlice", Inputs: 4, Outputs: 1} }

func (o StridedSlice) Infer(in []graph.Desc) []graph.Desc {
	x, entries := in[0], max(kit.KnownCount(in[1]), kit.KnownCount(in[2]), kit.KnownCount(in[3]))
	if !x.Ranked || entries < 0 || entries > kit.MostInferredRank {
		return kit.OnlyType(x.DType)
	}
	known := func(d graph.Desc) []int {
		if values, _ := kit.KnownInts(d); len(values) == entries {
			return values
		}
		return nil
	}
	if strides := known(in[3]); strides != nil {
		_, shape, err := o.resolve(nil, nil, x.Shape, sliceBounds{known(in[1]), known(in[2]), strides})
		return kit.DescribeShape(x.DType, shape, err)
	}
	_, shape, err := o.resolve(nil, nil, kit.DescribeRank(x.DType, x.Rank()).Shape, sliceBounds{strides: slices.Repeat([]int{1}, entries)})
	return kit.DescribeShape(x.DType, shape, err)
}

func (o StridedSlice) Run(c *op.Call) error {
	var spanRoom sliceSpans
	var dimRoom kit.Dims
	spans, shape := o.resolveInputs(c, spanRoom[:0], dimRoom[:0], c.In(0).Shape())
	c.Set(0, readSpans(c, c.In(0), spans, shape))
	return nil
}

// StridedSliceUpdate gives x with a strided slice replaced. Inputs: x, begin, end, strides, and values that broadcast to the slice.
type StridedSliceUpdate struct{ SliceMasks }

func (StridedSliceUpdate) Spec() graph.Spec {
	return graph.Spec{Name: "StridedSliceUpdate", Inputs: 5, Outputs: 1}
}

func (StridedSliceUpdate) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].Like()) }

func (o StridedSliceUpdate) Run(c *op.Call) error {
	o.Overwrite(c, kit.OutputFromFirst(c))
	return nil
}

// StridedSliceGrad is StridedSliceUpdate on zeros, whose shape is its first input.
type StridedSliceGrad struct{ SliceMasks }

func (StridedSliceGrad) Spec() graph.Spec {
	return graph.Spec{Name: "StridedSliceGrad", Inputs: 5, Outputs: 1}
}

func (StridedSliceGrad) Infer(in []graph.Desc) []graph.Desc {
	return kit.One(kit.DescribeFromShape(in[4].DType, in[0]))
}

func (o StridedSliceGrad) Run(c *op.Call) error {
	var room kit.Dims
	o.Overwrite(c, kit.ZeroedOutput(c, 0, c.In(4).DType(), kit.AppendInts(room[:0], c.In(0))...))
	return nil
}
