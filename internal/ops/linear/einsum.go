package linear

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/ops/reduce"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Einsum sums products of its inputs as numpy's einsum does, by one MatMul for each input after the first.
type Einsum struct{ Equation string }

func (Einsum) Spec() graph.Spec {
	return graph.Spec{Name: "Einsum", Inputs: 1, Optional: graph.Many, Outputs: 1, Widen: true}
}

// parseKnown returns nil unless every rank is known and suits the equation.
func (o Einsum) parseKnown(in []graph.Desc) *einsum {
	shapes := make([]tensor.Shape, len(in))
	for i, d := range in {
		shapes[i] = d.Shape
		if !d.Ranked {
			return nil
		}
	}
	e, _ := parseEinsum(o.Equation, shapes)
	return e
}

func (o Einsum) Infer(in []graph.Desc) []graph.Desc {
	if e := o.parseKnown(in); e != nil {
		return kit.One(graph.Describe(in[0].DType, e.shape(e.result)...))
	}
	return kit.OnlyType(in[0].DType)
}

func (o Einsum) Cost(in, _ []graph.Desc) float64 {
	cost := 2.0
	if e := o.parseKnown(in); e != nil {
		for _, size := range e.sizes {
			cost *= float64(max(size, 1))
		}
	}
	return cost
}

// einsumTerm is a tensor with a name for each axis.
type einsumTerm struct {
	value *tensor.Tensor
	axes  einsumAxes
}

func (o Einsum) Run(c *op.Call) error {
	shapes := make([]tensor.Shape, len(c.Inputs()))
	for i, x := range c.Inputs() {
		shapes[i] = x.Shape()
	}
	e, err := parseEinsum(o.Equation, shapes)
	if err != nil {
		return err
	}
	total := e.simplify(c, c.In(0), e.operands[0])
	for i := 1; i < len(shapes); i++ {
		needed := slices.Concat(e.result, slices.Concat(e.operands[i+1:]...))
		total = e.contract(c, total, e.simplify(c, c.In(i), e.operands[i]), needed)
	}
	c.Set(0, c.View(total.sumAllBut(c, e.result).arrange(c, e.result), 0, e.shape(e.result)...))
	return nil
}

// simplify drops the axes that only broadcast, and takes the diagonal of those that repeat.
func (e *einsum) simplify(c *op.Call, x *tensor.Tensor, axes einsumAxes) einsumTerm {
	var kept einsumAxes
	var walk []kit.StridedDim
	for i, axis := range axes {
		stride := x.Shape()[i+1:].Len()
		if at := slices.Index(kept, axis); at >= 0 {
			walk[at].From += stride
		} else if x.Shape()[i] == e.sizes[axis] {
			kept, walk = append(kept, axis), append(walk, kit.StridedDim{Count: e.sizes[axis], From: stride})
		}
	}
	return einsumTerm{kit.ReadStrided(c, x, 0, walk, e.shape(kept)), kept}
}

// contract multiplies two terms, and sums over the axes that are not needed later.
func (e *einsum) contract(c *op.Call, a, b einsumTerm, needed einsumAxes) einsumTerm {
	a = a.sumAllBut(c, slices.Concat(needed, b.axes))
	b = b.sumAllBut(c, slices.Concat(needed, a.axes))
	shared := a.axes.in(b.axes)
	batch, inner := shared.in(needed), shared.notIn(needed)
	rows, columns := a.axes.notIn(shared), b.axes.notIn(shared)
	asMatrices := func(t einsumTerm, down, across einsumAxes) (matrices *tensor.Tensor, transposed bool) {
		transposed = len(down) > 0 && len(across) > 0 && slices.Contains(down, t.axes[len(t.axes)-1])
		if transposed {
			down, across = across, down
		}
		arranged := t.arrange(c, slices.Concat(batch, down, across))
		return c.View(arranged, 0, e.shape(batch).Len(), e.shape(down).Len(), e.shape(across).Len()), transposed
	}
	left, transposeA := asMatrices(a, rows, inner)
	right, transposeB := asMatrices(b, inner, columns)
	product := c.Apply(MatMul{TransposeA: transposeA, TransposeB: transposeB}, left, right)
	axes := slices.Concat(batch, rows, columns)
	return einsumTerm{c.View(product, 0, e.shape(axes)...), axes}
}

func (t einsumTerm) positions(axes einsumAxes) *tensor.Tensor {
	positions := make([]int64, len(axes))
	for i, axis := range axes {
		positions[i] = int64(slices.Index(t.axes, axis))
	}
	return tensor.Vector(positions...)
}

func (t einsumTerm) sumAllBut(c *op.Call, kept einsumAxes) einsumTerm {
	summed := t.axes.notIn(kept)
	if len(summed) == 0 {
		return t
	}
	return einsumTerm{c.Apply(reduce.Reduce{Kind: reduce.ReduceSum}, t.value, t.positions(summed)), t.axes.in(kept)}
}

func (t einsumTerm) arrange(c *op.Call, order einsumAxes) *tensor.Tensor {
	if slices.Equal(t.axes, order) {
		return t.value
	}
	return c.Apply(array.Transpose{}, t.value, t.positions(order))
}
