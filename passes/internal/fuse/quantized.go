package fuse

import (
	"math"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/quant"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/passes/internal/rewrite"
	"github.com/gerun/gerun/tensor"
)

// Quantized folds what follows a product of bytes into it: scales, a bias, a clip and a Quantize. Where other ops lie between a
// Dequantize and a Quantize, it has them work on the bytes.
func Quantized(g *graph.Graph, env *rewrite.Env) error {
	if len(graph.NodesOf[quant.Dequantize](g))+len(graph.NodesOf[quant.Product](g)) == 0 {
		return nil
	}
	return rewrite.Forward(g, env, absorbScales, absorbShift, absorbQuantize, keepBytes, addBytes)
}

// productAt returns the Product that makes p, of that type, for one user, if its result has a known number of columns.
func productAt(p graph.Port, dtype tensor.DType) (n *graph.Node, columns int) {
	if !graph.Is[quant.Product](p.Node) || p.Desc().DType != dtype || !usedOnce(p) || p.Node.In(1).Desc().Rank() < 2 {
		return nil, 0
	}
	columns = p.Desc().Dim(-1)
	if columns <= 0 || columns > 1<<24 {
		return nil, 0
	}
	return p.Node, columns
}

// absorbScales takes in what dynamic quantisation does to the sums: a cast, and the product of two scales.
func absorbScales(r *rewrite.Rewriter, n *graph.Node) []graph.Port {
	for _, operands := range bothWays(n, elementwise.Mul) {
		cast, scales := operands[0], operands[1]
		if !graph.Is[elementwise.Cast](cast.Node) || !isFloat32(cast) || !usedOnce(cast) {
			continue
		}
		source, columns := productAt(cast.Node.In(0), tensor.Int32)
		if source == nil {
			continue
		}
		suits := func(scale graph.Port, length int) bool {
			d := scale.Desc()
			return isFloat32(scale) && d.Static() && d.Rank() <= max(cast.Desc().Rank(), 1) &&
				(d.Shape.Len() == 1 || d.Shape.Len() == length && d.Dim(-1) == length)
		}
		for _, factors := range append(bothWays(scales.Node, elementwise.Mul), [2]graph.Port{r.Scalar(1), scales}) {
			if suits(factors[0], 1) && suits(factors[1], columns) {
				inputs := r.Padded(source, quant.WScaleInput+1)
				inputs[quant.XScaleInput], inputs[quant.WScaleInput], r.Principal = factors[0], factors[1], source
				return r.Emit(source.Op, inputs...)
			}
		}
	}
	return nil
}

func absorbShift(r *rewrite.Rewriter, n *graph.Node) []graph.Port {
	a, ok := affineAt(n)
	if !ok || a.shift == nil {
		return nil
	}
	source, columns := productAt(a.x, tensor.Float32)
	if source == nil || given(source, quant.ShiftInput) {
		return nil
	}
	inputs := r.Padded(source, quant.ShiftInput+1)
	inputs[quant.ShiftInput], r.Principal = r.Constant(tensor.Vector(spread(a.shift, columns)...)), source
	return r.Emit(source.Op, inputs...)
}

// levels are the one scale and the zero point of a Quantize to bytes.
type levels struct{ scale, zero graph.Port }

// quantizeAt recognises a Quantize of float32 to bytes, by one positive constant.
func quantizeAt(r *rewrite.Rewriter, n *graph.Node) (levels, bool) {
	if o, ok := n.Op.(quant.Quantize); !ok || o.Block != 0 || !isBytes(n.Out(0)) || !isFloat32(n.In(0)) || !isPositive(n.In(1)) {
		return levels{}, false
	}
	if !given(n, 2) {
		return levels{n.In(1), zeroOf(r, n.Out(0).Desc().DType)}, true
	}
	return levels{n.In(1), n.In(2)}, isSingle(n.In(2)) && rewrite.IsPlainConst(n.In(2).Node)
}

// floatsAt returns the elements of a float32 constant.
func floatsAt(p graph.Port) []float32 {
	if !rewrite.IsPlainConst(p.Node) || !isFloat32(p) {
		return nil
	}
	return op.Values[float32](p.Desc().Value)
}

// isPositive reports whether p is one constant, and so moderate that a quotient of two such is finite.
func isPositive(p graph.Port) bool {
	values := floatsAt(p)
	return len(values) == 1 && values[0] > 1e-15 && values[0] < 1e15
}

// clipAt looks through a Relu or a Clip that has one user.
func clipAt(p graph.Port) (graph.Port, quant.Clip) {
	switch activation, ok := activationOf(p.Node); {
	case !ok || !usedOnce(p):
	case activation.Kind == kernels.ActRelu:
		return p.Node.In(0), quant.Clip{Set: true, High: math.MaxFloat32}
	case activation.Kind == kernels.ActClip && activation.Alpha <= activation.Beta:
		return p.Node.In(0), quant.Clip{Set: true, Low: activation.Alpha, High: activation.Beta}
	}
	return p, quant.Clip{}
}

func absorbQuantize(r *rewrite.Rewriter, n *graph.Node) []graph.Port {
	to, ok := quantizeAt(r, n)
	if !ok {
		return nil
	}
	x, clip := clipAt(n.In(0))
	source, _ := productAt(x, tensor.Float32)
	if source == nil {
		return nil
	}
	product, inputs := source.Op.(quant.Product), r.Padded(source, quant.YZeroInput+1)[:quant.YZeroInput+1]
	if given(source, quant.ShiftInput) {
		bias, ok := shiftAsBias(source, floatsAt(to.scale)[0])
		if !ok {
			return nil
		}
		inputs[quant.BiasInput] = r.Constant(tensor.Vector(bias...))
	}
	product.Clip, inputs[quant.YScaleInput], inputs[quant.YZeroInput], r.Principal = clip, to.scale, to.zero, source
	return r.Emit(product, inputs...)
}

// shiftAsBias returns a Product's shift in the units of its sums. It fails if that would move the result by more than
// a small part of a step, or might overflow.
func shiftAsBias(n *graph.Node, step float32) ([]int32, bool) {
	const mostError = 1.0 / 64
	shifts, xScale, wScales := floatsAt(n.In(quant.ShiftInput)), floatsAt(n.In(quant.XScaleInput)), floatsAt(n.In(quant.WScaleInput))
	if given(n, quant.BiasInput) || len(xScale) != 1 || len(wScales) != 1 && len(wScales) != len(shifts) || !n.In(1).Desc().Static() {
		return nil, false
	}
	room := math.MaxInt32 - math.MaxUint8*math.MaxUint8*op.Elements(n.In(1).Desc())/float64(len(shifts))
	bias := make([]int32, len(shifts))
	for i, shift := range shifts {
		unit := float64(xScale[0] * wScales[i%len(wScales)])
		units := math.Round(float64(shift) / unit)
		if !(math.Abs(units) <= room && math.Abs(units*unit-float64(shift)) <= mostError*float64(step)) {
			return nil, false
		}
		bias[i] = int32(units)
	}
	return bias, true
}

func addBytes(r *rewrite.Rewriter, n *graph.Node) []graph.Port {
	to, ok := quantizeAt(r, n)
	if !ok {
		return nil
	}
	sum, clip := clipAt(n.In(0))
	if !isBinary(sum.Node, elementwise.Add) || !usedOnce(sum) {
		return nil
	}
	var inputs []graph.Port
	for _, p := range sum.Node.Inputs() {
		q, ok := dequantizedAt(r, p)
		if !ok || !isPositive(q.scale) {
			return nil
		}
		inputs = append(inputs, q.bytes, q.scale, q.zero)
	}
	r.Principal = sum.Node
	return r.Emit(quant.Add{Clip: clip}, append(inputs, to.scale, to.zero)...)
}
