package ops

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// ResizeGradient gives the gradient of a Resize's input. Inputs: the gradient of its output, and the input's sizes.
type ResizeGradient struct{ Resize Resize }

func (ResizeGradient) Spec() graph.Spec {
	return graph.Spec{Name: "ResizeGradient", Inputs: 2, Outputs: 1}
}

func (o ResizeGradient) Infer(in []graph.Desc) []graph.Desc { return o.Resize.Infer(in) }

func (ResizeGradient) Cost(in, _ []graph.Desc) float64 { return 8 * op.Elements(in[0]) }

func (o ResizeGradient) Run(c *op.Call) error {
	dy := inType(c, c.In(0), tensor.Float32)
	for _, back := range op.Must(o.Resize.plan(nil, dy.Shape(), c.In(1), nil)) {
		shape := slices.Clone(dy.Shape())
		shape[back.axis] = back.output
		dx, l := zeroedTensor(c, tensor.Float32, shape...), linesAlong(dy.Shape(), back.axis)
		dst, src := raw[float32](dx), raw[float32](dy)
		if len(dst) > 0 && len(src) > 0 {
			blend := o.Resize.blend(c, resizedAxis{input: back.output, output: back.input, scale: 1 / back.scale, end: 1})
			run := paceOf(c)
			c.Parallel(l.outer, blendCost(l.length*blend.Taps(), l.inner), func(lo, hi int) {
				p := run
				for pixel := lo * l.length; pixel < hi*l.length; pixel++ {
					p.spend(blend.Taps() * (scatteredCost + l.inner))
					for tap := range blend.Taps() {
						input, weight := blend.At(pixel%l.length, tap)
						kernels.Axpy(dst[(pixel/l.length*back.output+input)*l.inner:], weight, src[pixel*l.inner:][:l.inner])
					}
				}
			})
		}
		dy = dx
	}
	c.Set(0, inType(c, dy, c.In(0).DType()))
	return nil
}
