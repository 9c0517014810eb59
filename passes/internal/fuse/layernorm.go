package fuse

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/nn"
	"github.com/gerun/gerun/internal/ops/reduce"
	"github.com/gerun/gerun/passes/internal/rewrite"
	"github.com/gerun/gerun/tensor"
)

// LayerNorms finds layer and RMS normalisation over the last axis where a model spells them out, with their scale and bias.
func LayerNorms(g *graph.Graph, env *rewrite.Env) error {
	return rewrite.Forward(g, env, fuseDividedNorm, fuseDistributedNorm, fuseNormAffine)
}

// fuseDividedNorm recognises d / sqrt(mean(d²) + epsilon), where d is x - mean(x), or for RMS any tensor.
func fuseDividedNorm(r *rewrite.Rewriter, n *graph.Node) []graph.Port {
	var d, root graph.Port
	if isBinary(n, elementwise.Div) && isUnary(n.In(1).Node, elementwise.Sqrt) {
		d, root = n.In(0), n.In(1).Node.In(0)
	}
	for _, operands := range bothWays(n, elementwise.Mul) {
		if inner, ok := inverseRootAt(operands[1]); ok {
			d, root = operands[0], inner
		}
	}
	if d.Node == nil {
		return nil
	}
	x, centred := centredAt(d)
	if norm, of, ok := varianceAt(root); ok && of == x && centred == !norm.RMS {
		return r.Emit(norm, x)
	}
	return nil
}

// fuseDistributedNorm recognises TensorFlow's x*s + (bias - mean(x)*s), where s is scale / sqrt(variance + epsilon).
func fuseDistributedNorm(r *rewrite.Rewriter, n *graph.Node) []graph.Port {
	for _, terms := range bothWays(n, elementwise.Add) {
		offset := terms[1].Node
		for _, factors := range bothWays(terms[0].Node, elementwise.Mul) {
			x, s := factors[0], factors[1]
			inverse, scaled := channelScaleAt(s, x)
			if !scaled || !isBinary(offset, elementwise.Sub) || !isMeanTimes(offset.In(1), x, s) {
				continue
			}
			root, isRoot := inverseRootAt(inverse.x)
			bias, biased := channelsAt(offset.In(0), x.Desc())
			if norm, of, ok := varianceAt(root); isRoot && biased && ok && of == x && !norm.RMS {
				return r.Emit(norm, x, r.Constant(tensor.Vector(inverse.scale...)), r.Constant(tensor.Vector(bias...)))
			}
		}
	}
	return nil
}

// channelScaleAt recognises a product with a constant that has a value for each of x's channels.
func channelScaleAt(p, x graph.Port) (affine, bool) {
	for _, factors := range bothWays(p.Node, elementwise.Mul) {
		if scale, ok := channelsAt(factors[1], x.Desc()); ok {
			return affine{x: factors[0], scale: scale}, true
		}
	}
	return affine{}, false
}

func isMeanTimes(p, x, factor graph.Port) bool {
	return slices.ContainsFunc(bothWays(p.Node, elementwise.Mul), func(operands [2]graph.Port) bool {
		of, ok := meanAt(operands[0])
		return ok && of == x && operands[1] == factor
	})
}

// fuseNormAffine gives a LayerNorm the scale and the bias that follow it.
func fuseNormAffine(r *rewrite.Rewriter, n *graph.Node) []graph.Port {
	a, ok := affineAt(n)
	if !ok {
		return nil
	}
	source := a.x.Node
	norm, ok := source.Op.(nn.LayerNorm)
	if !ok || norm.Statistics || !usedOnce(a.x) || given(source, 2) || a.scale != nil && given(source, 1) {
		return nil
	}
	inputs := r.Padded(source, 3)
	if a.scale != nil {
		inputs[1] = r.Constant(tensor.Vector(a.scale...))
	} else {
		inputs[2] = r.Constant(tensor.Vector(a.shift...))
	}
	r.Principal = source
	return r.Emit(norm, inputs...)
}

// inverseRootAt recognises 1/sqrt(x).
func inverseRootAt(p graph.Port) (x graph.Port, ok bool) {
	n := p.Node
	switch {
	case isUnary(n, elementwise.Rsqrt):
		return n.In(0), true
	case isUnary(n, elementwise.Reciprocal) && isUnary(n.In(0).Node, elementwise.Sqrt):
		return n.In(0).Node.In(0), true
	case isBinary(n, elementwise.Div) && isUnary(n.In(1).Node, elementwise.Sqrt):
		numerator, ok := scalarAt(n.In(0), n.In(1).Desc())
		return n.In(1).Node.In(0), ok && numerator == 1
	default:
		return p, false
	}
}

// varianceAt recognises the mean square of x, or of x less its mean, plus epsilon.
func varianceAt(p graph.Port) (norm nn.LayerNorm, x graph.Port, ok bool) {
	sum, ok := affineAt(p.Node)
	if !ok || len(sum.shift) != 1 {
		return norm, p, false
	}
	norm = nn.LayerNorm{Axis: -1, Epsilon: sum.shift[0]}
	squares, ok := meanAt(sum.x)
	switch n := squares.Node; {
	case !ok:
	case isUnary(n, elementwise.Square) || isBinary(n, elementwise.Mul) && n.In(0) == n.In(1):
		x, centred := centredAt(n.In(0))
		norm.RMS = !centred
		return norm, x, true
	case isBinary(n, elementwise.SquaredDifference):
		of, ok := meanAt(n.In(1))
		return norm, of, ok && of == n.In(0)
	}
	return norm, p, false
}

// centredAt recognises x - mean(x). Otherwise it returns p itself.
func centredAt(p graph.Port) (x graph.Port, ok bool) {
	if isBinary(p.Node, elementwise.Sub) {
		if of, ok := meanAt(p.Node.In(1)); ok && of == p.Node.In(0) {
			return of, true
		}
	}
	return p, false
}

// meanAt recognises the mean of x over its last axis, which it keeps.
func meanAt(p graph.Port) (x graph.Port, ok bool) {
	mean, ok := p.Node.Op.(reduce.Reduce)
	if !ok || mean.Kind != reduce.ReduceMean || !mean.KeepDims || !given(p.Node, 1) {
		return p, false
	}
	x = p.Node.In(0)
	axes, ok := intsAt(p.Node.In(1))
	return x, ok && len(axes) == 1 && (axes[0] == -1 || x.Desc().Ranked && axes[0] == x.Desc().Rank()-1)
}
