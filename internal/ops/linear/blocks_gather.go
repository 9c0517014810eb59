package linear

import (
	"errors"
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/kernels/lowbit"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// BlockGather picks from the first axis of a table that is quantised in blocks along its last, and gives float32.
// Inputs: the indices, which may count from the end, the levels in the table's shape, the scales, and optionally the zeros.
type BlockGather struct{ Blocking }

func (BlockGather) Spec() graph.Spec {
	return graph.Spec{Name: "BlockGather", Inputs: 3, Optional: 1, Outputs: 1}
}

func (o BlockGather) Infer(in []graph.Desc) []graph.Desc {
	if !in[0].Ranked || in[1].Rank() < 2 || o.Check() != nil {
		return kit.OnlyType(tensor.Float32)
	}
	return kit.One(graph.Describe(tensor.Float32, o.resultShape(nil, in[0].Shape, in[1].Shape)...))
}

func (o BlockGather) resultShape(to []int, indices, levels tensor.Shape) []int {
	last := len(levels) - 1
	return append(append(append(to, indices...), levels[1:last]...), kit.DimProduct(levels[last], 8/o.Bits))
}

func (o BlockGather) table(levels, scales, zeros *tensor.Tensor) (*lowbit.Blocks, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	if levels.Rank() < 2 {
		return nil, errors.New("the table must have at least 2 dimensions")
	}
	last := levels.Rank() - 1
	return o.blocks(levels.Shape()[:last].Len(), levels.Shape()[last]*8/o.Bits, levels, scales, zeros)
}

// Prepare packs the table as a product would, so that the two share it where a model ties its embeddings.
func (o BlockGather) Prepare(in []graph.Desc) (op.Kernel, []int) {
	weights, given, constant := constantsAt(in, 1, 2, 3)
	if !constant {
		return nil, nil
	}
	b, err := o.table(weights[0], weights[1], weights[2])
	if err != nil || b.Depth%b.BlockSize != 0 || !WorthKeepingPacked(b.Depth*b.Columns, b.Columns) {
		return nil, nil
	}
	return &packedGather{o, sharedBlocks(b)}, given
}

type packedGather struct {
	BlockGather
	table *lowbit.Weights
}

func (k *packedGather) Run(c *op.Call) error {
	k.gather(c, k.table.Column)
	return nil
}

func (o BlockGather) Run(c *op.Call) error {
	b, err := o.table(c.In(1), c.In(2), c.In(3))
	if err != nil {
		return fmt.Errorf("the table: %w", err)
	}
	o.gather(c, func(dst []float32, row int) {
		for i := range dst {
			block, zero := i/b.BlockSize, float32(int(1)<<(o.Bits-1))
			if b.Zeros.Data != nil {
				zero = b.Zeros.At(row*b.ZerosPerColumn() + block)
			}
			dst[i] = (b.Levels.At(row*b.Depth+i) - zero) * b.Scales.At(row*b.PerColumn()+block)
		}
	})
	return nil
}

func (o BlockGather) gather(c *op.Call, readRow func(dst []float32, row int)) {
	const weightCost = 10
	var room kit.Dims
	table := c.In(1).Shape()
	indices, shape := kit.CheckedIndices(c, c.In(0), table[0], true), o.resultShape(room[:0], c.In(0).Shape(), table)
	y, rows, length := op.Values[float32](c.Output(0, tensor.Float32, shape...)), table[1:len(table)-1].Len(), shape[len(shape)-1]
	c.Parallel(len(indices)*rows, weightCost*length, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			readRow(y[i*length:][:length], int(indices[i/rows])*rows+i%rows)
		}
	})
}
