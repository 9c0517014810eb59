package vision

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/kit"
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
	dy := kit.AsType(c, c.In(0), tensor.Float32)
	for _, back := range op.Must(o.Resize.plan(nil, dy.Shape(), c.In(1), nil)) {
		shape := slices.Clone(dy.Shape())
		shape[back.axis] = back.output
		dx, l := kit.ZeroedTensor(c, tensor.Float32, shape...), kit.LinesAlong(dy.Shape(), back.axis)
		dst, src := kit.Raw[float32](dx), kit.Raw[float32](dy)
		if len(dst) > 0 && len(src) > 0 {
			blend := o.Resize.blend(c, resizedAxis{input: back.output, output: back.input, scale: 1 / back.scale, end: 1})
			run := kit.NewPoller(c)
			c.Parallel(l.Outer, blendCost(l.Length*blend.Taps(), l.Inner), func(lo, hi int) {
				p := run
				for pixel := lo * l.Length; pixel < hi*l.Length; pixel++ {
					p.Spend(blend.Taps() * (kit.ScatteredCost + l.Inner))
					for tap := range blend.Taps() {
						input, weight := blend.At(pixel%l.Length, tap)
						kernels.Axpy(dst[(pixel/l.Length*back.output+input)*l.Inner:], weight, src[pixel*l.Inner:][:l.Inner])
					}
				}
			})
		}
		dy = dx
	}
	c.Set(0, kit.AsType(c, dy, c.In(0).DType()))
	return nil
}
