package elementwise

import (
	"cmp"
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Select takes a's element where the condition holds, and b's elsewhere. Inputs, which broadcast: condition, a, b.
type Select struct {
	// Leading lines the condition up with the first axes of a, not the last.
	Leading bool
}

func (Select) Spec() graph.Spec { return graph.Spec{Name: "Select", Inputs: 3, Outputs: 1} }

func (o Select) Infer(in []graph.Desc) []graph.Desc {
	dtype := cmp.Or(in[1].DType, in[2].DType)
	if o.Leading {
		return kit.One(in[1].As(dtype))
	}
	return kit.One(kit.InferBroadcast(dtype, in...))
}

func (o Select) Run(c *op.Call) error {
	condition, a, b := c.In(0), c.In(1), c.In(2)
	if condition.DType() != tensor.Bool || a.DType() != b.DType() {
		return fmt.Errorf("want bools and two tensors of one type, got %s, %s and %s", condition, a, b)
	}
	var room kit.Dims
	if o.Leading {
		if !a.Shape().Equal(b.Shape()) || condition.Rank() > a.Rank() || !condition.Shape().Equal(a.Shape()[:condition.Rank()]) {
			return fmt.Errorf("want two tensors of one shape, which starts with the condition's, got %s, %s and %s", condition, a, b)
		}
		shape := append(room[:0], condition.Shape()...)
		for len(shape) < a.Rank() {
			shape = append(shape, 1)
		}
		condition = c.View(condition, 0, shape...)
	}
	result := c.OutputOver(0, a.DType(), kit.AppendBroadcast(room[:0], condition.Shape(), a.Shape(), b.Shape()), 1, 2)
	cost := loopCost
	if a.DType().Size() == 4 {
		cost = vectorCost
	}
	patchJob{kernel: selectPatch, result: result, a: a, b: b, choice: condition}.run(c, cost)
	return nil
}

func selectPatch(j patchJob, p patch) {
	if holds := p.in[2]; j.a.DType().Size() == 4 && holds.step == 1 {
		kernels.Select(kit.Raw[float32](j.result)[p.at:p.end()], p.columns,
			op.Values[bool](j.choice)[holds.at:], holds.rowStep, p.in[0].operand(j.a), p.in[1].operand(j.b))
		return
	}
	selectElementsFor(j.a.DType())(j, p)
}

var selectElementsFor = kit.ByElementSize(
	selectElements[uint8], selectElements[uint16], selectElements[uint32], selectElements[uint64],
	selectElements[complex128], selectElements[string], selectElements[tensor.Object],
)

func selectElements[T tensor.Element](j patchJob, p patch) {
	result, left, right, conditions := kit.Raw[T](j.result), kit.Raw[T](j.a), kit.Raw[T](j.b), op.Values[bool](j.choice)
	aStep, bStep := p.in[0].step, p.in[1].step
	for row := range p.rows {
		dst, holds := patchRow(&p, row, result), sourceRow(p.in[2], row, conditions)
		switch a, b := sourceRow(p.in[0], row, left), sourceRow(p.in[1], row, right); {
		case p.in[2].step == 1:
			kernels.SelectRow(dst, holds, a, b, aStep, bStep)
		case holds[0]:
			stretchRow(dst, a, aStep)
		default:
			stretchRow(dst, b, bStep)
		}
	}
}

func stretchRow[T any](dst, src []T, step int) {
	if step == 1 {
		copy(dst, src)
	} else {
		kit.FillRun(dst, src[0])
	}
}
