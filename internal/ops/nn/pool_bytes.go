package nn

import (
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/kernels/integer"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

var maxPoolLauncher kit.Launcher[integer.MaxPool, *integer.MaxPool]

// suitsBytes reports whether maxPoolBytes serves. It visits the padding too, so a vast window is left to the others.
func (o *Pool) suitsBytes(dtype tensor.DType) bool {
	const mostTaps = 1 << 10
	taps := 1.0
	for _, length := range o.Kernel {
		taps *= float64(length)
	}
	return o.Kind == PoolMax && (dtype == tensor.Uint8 || dtype == tensor.Int8) && taps <= mostTaps
}

func maxPoolBytes(c *op.Call, g poolGeometry) {
	var room kit.Dims
	x, y := c.In(0), c.Output(0, c.In(0).DType(), g.appendOutputShape(room[:0])...)
	if y.Len() == 0 {
		return
	}
	s := kernels.ConvShape{Batch: g.batch, In: g.channels, Out: g.channels}
	for i, axis := range g.axes {
		s.Axes[i] = axis.ConvAxis
	}
	maxPoolLauncher.Run(c, &integer.MaxPool{ConvShape: s, X: integer.Bytes{Data: x.Bytes(), Signed: x.DType() == tensor.Int8}, Y: y.Bytes()})
}
