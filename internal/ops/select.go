package ops

import (
	"cmp"
	"fmt"

	"github.com/gerun/gerun/graph"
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
		return one(in[1].As(dtype))
	}
	return one(inferBroadcast(dtype, in...))
}

func (o Select) Run(c *op.Call) error {
	condition, a, b := c.In(0), c.In(1), c.In(2)
	if condition.DType() != tensor.Bool || a.DType() != b.DType() {
		return fmt.Errorf("want bools and two tensors of one type, got %s, %s and %s", condition, a, b)
	}
	var room dims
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
	result := c.OutputOver(0, a.DType(), appendBroadcast(room[:0], condition.Shape(), a.Shape(), b.Shape()), 1, 2)
	patchJob{kernel: selectPatch, result: result, a: a, b: b, choice: condition}.run(c, loopCost)
	return nil
}

func selectPatch(j patchJob, p patch) { forElements[patchSelector](j.a.DType()).selectPatch(j, p) }

type patchSelector interface{ selectPatch(patchJob, patch) }

func (elements[T]) selectPatch(j patchJob, p patch) {
	result, left, right, conditions := raw[T](j.result), raw[T](j.a), raw[T](j.b), op.Values[bool](j.choice)
	aStep, bStep, step := p.in[0].step, p.in[1].step, p.in[2].step
	for row := range p.rows {
		dst, holds := patchRow(&p, row, result), sourceRow(p.in[2], row, conditions)
		a, b := sourceRow(p.in[0], row, left), sourceRow(p.in[1], row, right)
		switch {
		case step == 0 && holds[0]:
			stretchRow(dst, a, aStep)
		case step == 0:
			stretchRow(dst, b, bStep)
		default:
			selectRow(dst, holds, a, b, aStep, bStep)
		}
	}
}

func stretchRow[T any](dst, src []T, step int) {
	if step == 1 {
		copy(dst, src)
		return
	}
	for i := range dst {
		dst[i] = src[0]
	}
}

// selectRow loads both candidates, which lets the compiler choose without a branch.
func selectRow[T any](dst []T, holds []bool, a, b []T, aStep, bStep int) {
	holds = holds[:len(dst)]
	if aStep == bStep {
		for i, j := 0, 0; i < len(dst); i, j = i+1, j+aStep {
			dst[i] = either(holds[i], a[j], b[j])
		}
		return
	}
	if aStep == 0 {
		a, b = b, a
	}
	fixed, takesRow := b[0], aStep == 1
	for i, v := range a[:len(dst)] {
		dst[i] = either(holds[i] == takesRow, v, fixed)
	}
}

func either[T any](first bool, a, b T) T {
	if first {
		b = a
	}
	return b
}
