package indexing

import (
	"errors"
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Gather takes slices of x along an axis. Inputs: x, indices, and optionally axis (else the first after the batch).
type Gather struct {
	// BatchDims leading dimensions are common to x and indices. If negative, it counts from the end of indices.
	BatchDims int
	// NoNegative refuses negative indices, which otherwise count from the end.
	NoNegative bool
}

func (Gather) Spec() graph.Spec {
	return graph.Spec{Name: "Gather", Inputs: 2, Optional: 1, Outputs: 1}
}

func (o Gather) Infer(in []graph.Desc) []graph.Desc {
	x, indices := in[0], in[1]
	if !x.Ranked || !indices.Ranked {
		return kit.OnlyType(x.DType)
	}
	batch := o.batch(indices.Rank())
	axis, ok := batch, true
	if kit.IsGiven(in, 2) {
		axis, ok = kit.ConstantAxis(in[2], x.Rank())
	}
	if !ok {
		return kit.One(kit.DescribeRank(x.DType, x.Rank()-1+indices.Rank()-batch))
	}
	shape, err := gatheredShape(nil, x.Shape, indices.Shape, batch, axis)
	return kit.DescribeShape(x.DType, shape, err)
}

func (o Gather) batch(indicesRank int) int {
	if o.BatchDims < 0 {
		return o.BatchDims + indicesRank
	}
	return o.BatchDims
}

func gatheredShape(to, x, indices []int, batch, axis int) ([]int, error) {
	if batch < 0 || batch > len(indices) || batch > axis || axis >= len(x) {
		return nil, fmt.Errorf("cannot gather along axis %d with %d batch dimensions", axis, batch)
	}
	return append(append(append(to, x[:axis]...), indices[batch:]...), x[axis+1:]...), nil
}

func (o Gather) Run(c *op.Call) error {
	x, indices := c.In(0), c.In(1)
	batch := o.batch(indices.Rank())
	axis := batch
	if c.In(2) != nil {
		axis = kit.AxisOf(kit.IntOf(c.In(2)), x.Rank())
	}
	var room kit.Dims
	shape := op.Must(gatheredShape(room[:0], x.Shape(), indices.Shape(), batch, axis))
	if !x.Shape()[:batch].Equal(indices.Shape()[:batch]) {
		return errors.New("the batch dimensions differ")
	}
	outer, length, inner := kit.SplitAtAxis(x.Shape(), axis)
	rows := kit.CheckedIndices(c, indices, length, !o.NoNegative)
	if len(rows) == 1 {
		c.Set(0, array.PartAlong(c, x, axis, int(rows[0]), 1, shape))
		return nil
	}
	if result := c.Output(0, x.DType(), shape...); result.Len() > 0 {
		batches := x.Shape()[:batch].Len()
		rowGather{rows: rows, each: len(rows) / batches, sharing: outer / batches, length: length, inner: inner}.run(c, result, x)
	}
	return nil
}

// rowGather sees its source as blocks of length rows, of inner elements each. From every block it takes each rows:
// the first sharing blocks use the first each indices, and so on.
type rowGather struct {
	rows                         []int64
	each, sharing, length, inner int
}

// GatherRows fills dst with the given rows of src, which have inner elements each.
func GatherRows(c *op.Call, dst, src *tensor.Tensor, rows []int64, inner int) {
	if dst.Len() > 0 {
		rowGather{rows: rows, each: len(rows), sharing: 1, inner: inner}.run(c, dst, src)
	}
}

func (g rowGather) run(c *op.Call, dst, src *tensor.Tensor) {
	kernel, n, cost := gatherRangeFor(dst.DType()), dst.Len()/g.inner, 1+kit.MovingCost(g.inner, dst.DType())
	if src.Len() > kit.MostUnpolled {
		cost += kit.ScatteredCost
	}
	if c.Small(n * cost) {
		kernel(dst, src, g, 0, n)
		return
	}
	c.Parallel(n, cost, func(lo, hi int) { kernel(dst, src, g, lo, hi) })
}

var gatherRangeFor = kit.ByElementSize(
	gatherRange[uint8], gatherRange[uint16], gatherRange[uint32], gatherRange[uint64],
	gatherRange[complex128], gatherRange[string], gatherRange[tensor.Object],
)

func gatherRange[T tensor.Element](result, source *tensor.Tensor, g rowGather, lo, hi int) {
	dst, src, inner := kit.Raw[T](result)[lo*g.inner:hi*g.inner], kit.Raw[T](source), g.inner
	for block, first := lo/g.each, lo%g.each; len(dst) > 0; block, first = block+1, 0 {
		rows, from := g.rows[first:g.each], src[block*g.length*inner:]
		if g.each < len(g.rows) {
			rows = g.rows[block/g.sharing*g.each:][first:g.each]
		}
		if len(rows)*inner > len(dst) {
			rows = rows[:len(dst)/inner]
		}
		if inner == 1 {
			for i, row := range rows {
				dst[i] = from[row]
			}
		} else {
			for i, row := range rows {
				copy(dst[i*inner:][:inner], from[int(row)*inner:])
			}
		}
		dst = dst[len(rows)*inner:]
	}
}
