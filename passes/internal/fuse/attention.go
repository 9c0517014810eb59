package fuse

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/internal/ops/nn"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/passes/internal/rewrite"
)

// Attention makes one op of softmax(q k scale + mask) v and the transposes around it. The scores then
// never leave the cache, and each head is read and written where it lies.
func Attention(g *graph.Graph, env *rewrite.Env) error {
	return rewrite.Forward(g, env, fuseAttentionCore, absorbRepeats, measureRepeats, fuseAttentionResult)
}

func fuseAttentionCore(r *rewrite.Rewriter, n *graph.Node) []graph.Port {
	if !isPlainProduct(n) || n.Op.(linear.MatMul).TransposeA {
		return nil
	}
	rank, weights := n.Out(0).Desc().Rank(), n.In(0)
	softmax, ok := weights.Node.Op.(nn.Softmax)
	if !ok || softmax.Log || rank < 3 || softmax.Axis != -1 && softmax.Axis != rank-1 || !usedOnce(weights) {
		return nil
	}
	scores := weights.Node.In(0)
	choices := append(bothWays(scores.Node, elementwise.Add), [2]graph.Port{scores, r.Constant(op.Absent)})
	for _, choice := range choices {
		product, scale := unscaled(choice[0])
		if !isPlainProduct(product.Node) || !usedOnce(product) || !usedOnce(scores) {
			continue
		}
		first := product.Node.Op.(linear.MatMul)
		q, k := operandAt(product.Node.In(0), first.TransposeA), operandAt(product.Node.In(1), first.TransposeB)
		v := operandAt(n.In(1), n.Op.(linear.MatMul).TransposeB)
		if len(q.order) != rank || len(k.order) != rank || len(v.order) != rank {
			continue
		}
		if v.scale != 1 {
			v = operand{n.In(1), swapped(allAxes(rank), n.Op.(linear.MatMul).TransposeB), 1}
		}
		r.Principal = product.Node
		attention := nn.Attention{Scale: scale * q.scale * k.scale, Orders: [3][]int{q.order, k.order, v.order}, Result: allAxes(rank)}
		return r.Emit(attention, q.x, k.x, v.x, choice[1])
	}
	return nil
}

func fuseAttentionResult(r *rewrite.Rewriter, n *graph.Node) []graph.Port {
	x, perm, ok := transposeAt(n.Out(0))
	attention, attends := x.Node.Op.(nn.Attention)
	if !ok || !attends || !usedOnce(x) || perm[len(perm)-1] != len(perm)-1 {
		return nil
	}
	attention.Result, r.Principal = permutation(attention.Result).of(perm), x.Node
	return r.Emit(attention, x.Node.Inputs()...)
}

func isPlainProduct(n *graph.Node) bool {
	product, ok := n.Op.(linear.MatMul)
	return ok && product.Activation.Kind == kernels.ActNone && len(n.Inputs()) == 2 && isFloat32(n.Out(0))
}

// unscaled looks through products with a single constant, and returns what they come to.
func unscaled(p graph.Port) (x graph.Port, scale float32) {
	for scale = 1; ; {
		a, ok := affineAt(p.Node)
		if !ok || len(a.scale) != 1 || !usedOnce(p) {
			return p, scale
		}
		p, scale = a.x, scale*a.scale[0]
	}
}

// operand is x, transposed by order and scaled.
type operand struct {
	x     graph.Port
	order permutation
	scale float32
}

func operandAt(p graph.Port, swap bool) operand {
	o := operand{order: allAxes(max(p.Desc().Rank(), 0))}
	o.x, o.scale = unscaled(p)
	if x, perm, ok := transposeAt(o.x); ok {
		inner, scale := unscaled(x)
		o = operand{inner, perm, o.scale * scale}
	}
	o.order = swapped(o.order, swap)
	return o
}

// swapped exchanges the last two axes, in place, if asked to.
func swapped(order permutation, swap bool) permutation {
	if last := len(order) - 1; swap && last > 0 {
		order[last-1], order[last] = order[last], order[last-1]
	}
	return order
}
