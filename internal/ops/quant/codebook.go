package quant

import (
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// UnpackCodes gives the float32 matrix that 4-bit codes stand for, in the formats of bitsandbytes.
// Inputs: the codes, two to a byte with the first on top, and a scale for each block of them.
type UnpackCodes struct {
	Rows, Columns, Block int
	Normal               bool // the codes are NF4, not FP4
}

var (
	floatCodes = [16]float32{0, 1. / 192, 2. / 3, 1, 1. / 3, 1. / 2, 1. / 6, 1. / 4, 0, -1. / 192, -2. / 3, -1, -1. / 3, -1. / 2, -1. / 6, -1. / 4}
	// normalCodes are quantiles of the normal distribution, from Dettmers and others, "QLoRA" (2023).
	normalCodes = [16]float32{
		-1, -0.6961928, -0.52507305, -0.39491749, -0.28444138, -0.18477343, -0.091050036, 0,
		0.0795803, 0.1609302, 0.2461123, 0.33791524, 0.44070983, 0.562617, 0.72295684, 1,
	}
)

func (UnpackCodes) Spec() graph.Spec { return graph.Spec{Name: "UnpackCodes", Inputs: 2, Outputs: 1} }

func (o UnpackCodes) Infer([]graph.Desc) []graph.Desc {
	return kit.One(graph.Describe(tensor.Float32, o.Rows, o.Columns))
}

func (o UnpackCodes) Run(c *op.Call) error {
	codes, scales, count := op.Values[uint8](c.In(0)), kit.AsFloat32(c, c.In(1)), op.Must(tensor.Shape{o.Rows, o.Columns}.Count())
	if o.Block < 1 || len(codes) != (count+1)/2 || len(scales) != (count+o.Block-1)/o.Block {
		return fmt.Errorf("want %d codes, and a scale for each %d of them", count, o.Block)
	}
	dst, values := op.Values[float32](c.Output(0, tensor.Float32, o.Rows, o.Columns)), &floatCodes
	if o.Normal {
		values = &normalCodes
	}
	c.Parallel(count, 4, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			dst[i] = values[codes[i/2]>>(4-i%2*4)&15] * scales[i/o.Block]
		}
	})
	return nil
}
