package indexing

import (
	"errors"
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// GatherND takes the slices of x that the rows of indices address, each along as many axes as it is long. Inputs: x, indices.
type GatherND struct {
	BatchDims  int  // leading dimensions that are common to x and indices
	NoNegative bool // refuse negative indices, which otherwise count from the end
}

func (GatherND) Spec() graph.Spec { return graph.Spec{Name: "GatherND", Inputs: 2, Outputs: 1} }

func (o GatherND) Infer(in []graph.Desc) []graph.Desc {
	if !in[0].Ranked || in[1].Dim(-1) < 0 {
		return kit.OnlyType(in[0].DType)
	}
	shape, err := addressedShape(nil, in[0].Shape, in[1].Shape, o.BatchDims)
	return kit.DescribeShape(in[0].DType, shape, err)
}

// addressedShape appends the shape of the slices of x that indices address.
func addressedShape(to, x, indices []int, batch int) ([]int, error) {
	last := len(indices) - 1
	if batch < 0 || batch > last || indices[last] > len(x)-batch {
		return nil, fmt.Errorf("indices of shape %s cannot address a tensor of rank %d", kit.FormatInts(indices), len(x))
	}
	return append(append(to, indices[:last]...), x[batch+indices[last]:]...), nil
}

func (o GatherND) Run(c *op.Call) error {
	var room kit.Dims
	x, indices := c.In(0), c.In(1)
	shape := op.Must(addressedShape(room[:0], x.Shape(), indices.Shape(), o.BatchDims))
	if !x.Shape()[:o.BatchDims].Equal(indices.Shape()[:o.BatchDims]) {
		return errors.New("the batch dimensions differ")
	}
	rows, inner := addressedRows(c, x.Shape(), indices, o.BatchDims, !o.NoNegative)
	GatherRows(c, c.Output(0, x.DType(), shape...), x, rows, inner)
	return nil
}

// addressedRows turns indices that addressedShape accepts into numbers of rows, which have inner elements each.
func addressedRows(c *op.Call, x tensor.Shape, t *tensor.Tensor, batch int, fromEnd bool) (rows []int64, inner int) {
	last := t.Rank() - 1
	indices, addressed := kit.WideIndices(c, t), x[batch:][:t.Shape()[last]]
	rows, each := kit.IndexScratch(c, t.Shape()[:last].Len()), t.Shape()[batch:last].Len()
	p := kit.NewPoller(c)
	for i := range rows {
		p.Spend(2 + 2*len(addressed))
		var row int64
		if batch > 0 {
			row = int64(i / each)
		}
		for axis, length := range addressed {
			row = row*int64(length) + kit.CheckedIndex(indices[i*len(addressed)+axis], length, fromEnd)
		}
		rows[i] = row
	}
	return rows, x[batch+len(addressed):].Len()
}

// GatherElements takes, for each index, the element of x at the same place but with that index along Axis. Inputs: x, indices.
type GatherElements struct{ Axis int }

func (GatherElements) Spec() graph.Spec {
	return graph.Spec{Name: "GatherElements", Inputs: 2, Outputs: 1}
}

func (GatherElements) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[1].As(in[0].DType)) }

func (o GatherElements) Run(c *op.Call) error {
	x, indices := c.In(0), c.In(1)
	offsets := elementOffsets(c, x.Shape(), indices, o.Axis)
	GatherRows(c, c.Output(0, x.DType(), indices.Shape()...), x, offsets, 1)
	return nil
}

// elementOffsets finds the elements of x that GatherElements takes.
func elementOffsets(c *op.Call, x tensor.Shape, t *tensor.Tensor, axis int) []int64 {
	axis = kit.AxisOf(axis, len(x))
	if t.Rank() != len(x) {
		op.Check(errors.New("the indices differ in rank from the data"))
	}
	var room kit.StridedDims
	walk := kit.AppendStridedDims(room[:0], x)
	for i, count := range t.Shape() {
		walk[i].Count = count
		if i != axis && count > x[i] {
			op.Check(kit.Misfit("the indices are longer than the data along axis %d", i))
		}
	}
	step, offsets := walk[axis].From, kit.IndexScratch(c, t.Len())
	walk[axis].From = 0
	if len(offsets) > 0 {
		locateElements(offsets, kit.CheckedIndices(c, t, x[axis], true), step, 0, walk)
	}
	return offsets
}

func locateElements(offsets, indices []int64, step, at int, walk []kit.StridedDim) {
	if len(walk) == 1 {
		for i, index := range indices {
			offsets[i] = int64(at+i*walk[0].From) + index*int64(step)
		}
		return
	}
	each := len(indices) / walk[0].Count
	for i := range walk[0].Count {
		locateElements(offsets[i*each:], indices[i*each:][:each], step, at+i*walk[0].From, walk[1:])
	}
}
