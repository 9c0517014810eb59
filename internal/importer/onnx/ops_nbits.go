package onnx

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/internal/ops/quant"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func init() {
	registerIn(domainMicrosoft, table{"MatMulNBits": matMulNBits, "GatherBlockQuantized": gatherBlockQuantized})
}

func (n *node) blocking(blockSize int) linear.Blocking {
	blocking := linear.Blocking{Bits: n.Integer("bits", 4), BlockSize: blockSize}
	n.Check(blocking.Check())
	return blocking
}

func matMulNBits(n *node) []graph.Port {
	const scales, zeros, groups, bias, int8Level = 2, 3, 4, 5, 4
	product := linear.BlockMatMul{Blocking: n.blocking(n.positive("block_size")), Depth: n.positive("K"), Columns: n.positive("N")}
	// The level is the least accuracy that will do. ONNX Runtime rounds only where the groups are blocks and the zeros are levels.
	floatZeros := n.Has(zeros) && n.known(n.In(zeros)).DType != tensor.Uint8
	product.Rounded = n.Integer("accuracy_level", 0) == int8Level && !n.Has(groups) && !floatZeros
	addend, zeroPoints := n.Const(op.Absent), n.Optional(zeros)
	if n.Has(bias) {
		addend = n.asFloat32(n.In(bias))
	}
	if n.Has(groups) && !floatZeros { // ONNX Runtime's CPU kernel then takes each zero to be the middle level
		zeroPoints = n.Const(op.Absent)
	}
	return []graph.Port{n.narrowed(n.Add(product, n.asFloat32(n.In(0)), n.In(1), addend, n.Const(op.Absent), n.In(scales), zeroPoints, n.Optional(groups)))}
}

func gatherBlockQuantized(n *node) []graph.Port {
	const indices, scales, zeros = 1, 2, 3
	table, axis, blockAxis, blockSize := n.known(n.In(0)), n.Integer("gather_axis", 0), n.Integer("quantize_axis", 1), n.Integer("block_size", 128)
	if n.scope.isWidened(n.In(0)) {
		n.Ignore("bits")
		if blockSize <= 0 {
			return n.Fail("block_size must be positive")
		}
		// A pass gathers first, and packs the table again.
		whole := n.Add(quant.Dequantize{Granularity: quant.Granularity{Axis: blockAxis, Block: blockSize}}, n.In(0), n.In(scales), n.Optional(zeros))
		return []graph.Port{n.Add(indexing.Gather{}, whole, n.In(indices), n.Int(axis))}
	}
	if rank := table.Rank(); axis != 0 && axis != -rank || blockAxis != -1 && blockAxis != rank-1 {
		return n.Fail("a table of bytes must be gathered along its first axis, and quantised along its last")
	}
	rows := n.Add(linear.BlockGather{Blocking: n.blocking(blockSize)}, n.In(indices), n.In(0), n.In(scales), n.Optional(zeros))
	return []graph.Port{n.Add(elementwise.CastLike{}, rows, n.In(scales))}
}
