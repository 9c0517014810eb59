package fuse

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/internal/ops/quant"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/passes/internal/rewrite"
	"github.com/gerun/gerun/tensor"
)

// NarrowWeights has a Gather or a product read weights of fewer than 32 bits as they are, where a model widens them first.
// It must come before constants are folded, which would keep them wide.
func NarrowWeights(g *graph.Graph, env *rewrite.Env) error {
	widens := func(n *graph.Node) bool { return halvesAt(n) || isQuantizedMatrix(n) }
	if !slices.ContainsFunc(g.Nodes(), widens) {
		return nil
	}
	return rewrite.Forward(g, env, gatherNarrow, multiplyNarrow)
}

// halvesAt recognises a large constant matrix of 16-bit floats that is cast to float32.
func halvesAt(n *graph.Node) bool {
	if n.Op != graph.Op(elementwise.Cast{To: tensor.Float32}) || len(n.Inputs()) != 1 || !rewrite.IsPlainConst(n.In(0).Node) {
		return false
	}
	d := n.In(0).Desc()
	return kit.IsHalfWidth(d.DType) && d.Rank() == 2 && d.Shape.Len() >= linear.LeastKeptHalves
}

// isQuantizedMatrix recognises a Dequantize of a constant matrix of bytes.
func isQuantizedMatrix(n *graph.Node) bool {
	varies := func(p graph.Port) bool { return !rewrite.IsPlainConst(p.Node) }
	return graph.Is[quant.Dequantize](n) && len(n.Inputs()) >= 2 && !slices.ContainsFunc(n.Inputs(), varies) &&
		isBytes(n.In(0)) && n.In(0).Desc().Rank() == 2 && n.In(0).Desc().Shape.Len() > 0 &&
		(!given(n, 2) || n.In(2).Desc().DType == n.In(0).Desc().DType && n.In(2).Desc().Shape.Len() == n.In(1).Desc().Shape.Len())
}

// gatherNarrow picks rows of a table first, and widens only those.
func gatherNarrow(r *rewrite.Rewriter, n *graph.Node) []graph.Port {
	gather, ok := n.Op.(indexing.Gather)
	if !ok || gather.BatchDims != 0 {
		return nil
	}
	if given(n, 2) {
		if axes, ok := axesAt(n.In(2), 2); !ok || !slices.Equal(axes, []int{0}) {
			return nil
		}
	}
	table, indices := n.In(0).Node, n.In(1)
	if halvesAt(table) {
		return r.Emit(table.Op, r.Add(gather, table.In(0), indices))
	}
	if !isQuantizedMatrix(table) {
		return nil
	}
	if blocks, ok := blocksOf(table, 1); ok && blocks.length%blocks.BlockSize == 0 && !gather.NoNegative {
		rows := r.Add(linear.BlockGather{Blocking: blocks.Blocking}, append([]graph.Port{indices}, blocks.constants(r)...)...)
		return r.Emit(elementwise.Cast{To: table.In(1).Desc().DType}, rows)
	}
	o, shape, scales := table.Op.(quant.Dequantize), table.In(0).Desc().Shape, table.In(1).Desc().Shape
	axis, known := kit.KnownAxis(o.Axis, 2)
	inputs, byRow := slices.Clone(table.Inputs()), false
	switch {
	case scales.Len() == 1:
	case known && axis == 1:
		byRow = o.Block > 0
	case known && o.Block == 0 && scales.Equal(shape[:1]):
		byRow, o.Block = true, shape[1]
	default:
		return nil
	}
	for i, p := range inputs {
		if i == 0 || byRow && given(table, i) {
			inputs[i] = r.Add(gather, r.Add(array.Reshape{}, p, r.Ints(shape[0], -1)), indices)
		}
	}
	o.Axis = -1
	return r.Emit(o, inputs...)
}

func multiplyNarrow(r *rewrite.Rewriter, n *graph.Node) []graph.Port {
	product, ok := n.Op.(linear.MatMul)
	if !ok || product.TransposeA || len(n.Inputs()) != 2 {
		return nil
	}
	weights, depthAxis := n.In(1).Node, 0
	if halvesAt(weights) {
		product.HalfB = true
		return r.Emit(product, n.In(0), weights.In(0))
	}
	if product.TransposeB {
		depthAxis = 1
	}
	if !isQuantizedMatrix(weights) || n.In(0).Desc().DType != n.In(1).Desc().DType {
		return nil
	}
	blocks, ok := blocksOf(weights, depthAxis)
	if !ok {
		return nil
	}
	o := linear.BlockMatMul{Blocking: blocks.Blocking, Depth: blocks.length, Columns: blocks.rows, Activation: product.Activation}
	constants, absent := blocks.constants(r), r.Constant(op.Absent)
	y := r.Add(o, r.Add(elementwise.Cast{To: tensor.Float32}, n.In(0)), constants[0], absent, absent, constants[1], constants[2])
	return r.Emit(elementwise.Cast{To: n.In(0).Desc().DType}, y)
}
