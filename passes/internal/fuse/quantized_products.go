package fuse

import (
	"math"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/internal/ops/quant"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/passes/internal/rewrite"
	"github.com/gerun/gerun/tensor"
)

// QuantizeProducts multiplies the bytes themselves where a convolution or a product reads a dequantised input and
// dequantised weights. It must come before constants are folded, which would widen the weights.
func QuantizeProducts(g *graph.Graph, env *rewrite.Env) error {
	if len(graph.NodesOf[quant.Dequantize](g)) == 0 {
		return nil
	}
	return rewrite.Forward(g, env, quantizeProduct)
}

func isBytes(p graph.Port) bool {
	return p.Desc().DType == tensor.Uint8 || p.Desc().DType == tensor.Int8
}

func isSingle(p graph.Port) bool { return p.Desc().Static() && p.Desc().Shape.Len() == 1 }

// quantized is bytes that stand for float32 numbers.
type quantized struct{ bytes, scale, zero graph.Port }

// dequantizedAt recognises a Dequantize of bytes, not by blocks.
func dequantizedAt(r *rewrite.Rewriter, p graph.Port) (quantized, bool) {
	n := p.Node
	if o, ok := n.Op.(quant.Dequantize); !ok || o.Block != 0 || !isBytes(n.In(0)) || !isFloat32(p) {
		return quantized{}, false
	}
	if !given(n, 2) {
		return quantized{n.In(0), n.In(1), zeroOf(r, n.In(0).Desc().DType)}, true
	}
	scale, zero := n.In(1).Desc(), n.In(2).Desc()
	return quantized{n.In(0), n.In(1), n.In(2)},
		zero.DType == n.In(0).Desc().DType && scale.Static() && zero.Static() && scale.Shape.Len() == zero.Shape.Len()
}

func zeroOf(r *rewrite.Rewriter, dtype tensor.DType) graph.Port {
	return r.Constant(op.Must(tensor.New(dtype)))
}

// movedBytesAt recognises a Dequantize under any transposes, and applies those to its bytes. With a scale for each index of an axis,
// it returns where that axis ends up, and otherwise -1.
func movedBytesAt(r *rewrite.Rewriter, p graph.Port) (q quantized, axis int, ok bool) {
	if x, perm, moved := transposeAt(p); moved {
		q, axis, ok = movedBytesAt(r, x)
		if ok {
			q.bytes = transposed(r, q.bytes, perm)
		}
		return q, slices.Index(perm, axis), ok
	}
	q, ok = dequantizedAt(r, p)
	if !ok || isSingle(q.scale) {
		return q, -1, ok
	}
	axis, scale := p.Node.Op.(quant.Dequantize).Axis, q.scale.Desc()
	if axis < 0 {
		axis += p.Desc().Rank()
	}
	return q, axis, axis >= 0 && axis < p.Desc().Rank() && scale.Rank() == 1 && scale.Dim(0) > 0 && scale.Dim(0) == p.Desc().Dim(axis)
}

// isWeights reports whether p is a constant, or soon will be one.
func isWeights(p graph.Port, depth int) bool {
	enter, _ := p.Node.Op.(graph.Enter)
	return rewrite.IsConst(p.Node) || depth > 0 && (rewrite.IsPureOp(p.Node) || enter.Invariant) &&
		!slices.ContainsFunc(p.Node.Inputs(), func(in graph.Port) bool { return !isWeights(in, depth-1) })
}

func quantizeProduct(r *rewrite.Rewriter, n *graph.Node) []graph.Port {
	const longestDerivation = 6
	product, transposeB, ok := productLike(n)
	if !ok || given(n, linear.ResidualInput) || !isWeights(n.In(1), longestDerivation) {
		return nil
	}
	x, xAxis, ok := movedBytesAt(r, n.In(0))
	if !ok || xAxis >= 0 {
		return nil
	}
	w, wAxis, ok := movedBytesAt(r, n.In(1))
	if ok && transposeB {
		w.bytes, wAxis = transposed(r, w.bytes, permutation{1, 0}), slices.Index(permutation{1, 0}, wAxis)
	}
	if !ok || wAxis >= 0 && wAxis != w.bytes.Desc().Rank()-1 || !sumsFit(w.bytes.Desc()) {
		return nil
	}
	y := r.Add(product, x.bytes, w.bytes, x.zero, w.zero, r.Constant(op.Absent), x.scale, w.scale)
	if given(n, linear.BiasInput) {
		return r.Emit(elementwise.Binary{Fn: elementwise.Add}, y, n.In(linear.BiasInput))
	}
	return []graph.Port{y}
}

// productLike returns the Product that multiplies as n does, once its weights are transposed if need be.
func productLike(n *graph.Node) (product quant.Product, transposeB, ok bool) {
	switch o := n.Op.(type) {
	case linear.Conv:
		return quant.Product{Convolve: true, Window: o.Window, Groups: o.Groups}, false, !o.Depthwise && o.Activation.Kind == kernels.ActNone
	case linear.MatMul:
		return product, o.TransposeB, !o.TransposeA && o.Activation.Kind == kernels.ActNone && n.In(1).Desc().Rank() == 2
	}
	return product, false, false
}

// sumsFit reports whether no sum of a product by these weights can overflow 32 bits, as floats would not.
func sumsFit(w graph.Desc) bool {
	return w.Static() && w.Rank() > 0 && w.Shape[:w.Rank()-1].Len() <= math.MaxInt32/(math.MaxUint8*math.MaxUint8)
}
