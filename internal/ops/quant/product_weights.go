package quant

import (
	"fmt"
	"weak"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/kernels/integer"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// weightsOf pairs bytes with their zero points, which may be nil.
func weightsOf(w, zero *tensor.Tensor, columns int) (integer.Weights, error) {
	weights := integer.Weights{Bytes: bytesOf(w)}
	if zero == nil {
		return weights, nil
	}
	if zero.DType() != w.DType() || zero.Len() != 1 && !isPerColumn(zero, columns) {
		return weights, fmt.Errorf("the zero points, %s, do not suit the weights", zero)
	}
	weights.Zeros = op.Values[int32](op.Must(zero.Convert(tensor.Int32)))
	return weights, nil
}

// packedMatrices go by the weights and their zero points.
var packedMatrices kit.Packings[weak.Pointer[tensor.Tensor], integer.Filter]

// Prepare packs constant weights.
func (o Product) Prepare(in []graph.Desc) (op.Kernel, []int) {
	w, zero := in[1].Value, (*tensor.Tensor)(nil)
	if kit.IsGiven(in, WZeroInput) {
		zero = in[WZeroInput].Value
		if zero == nil {
			return nil, nil
		}
	}
	if w == nil || w.Len() == 0 || !isByte(w.DType()) {
		return nil, nil
	}
	s, known := o.filterGeometry(in[0], w.Shape())
	const alwaysAllowed, mostGrowth = 1 << 26, 4 // Prepare knows no limits, so it leaves more to the run
	if !known || integer.PackedSize(&s) > max(alwaysAllowed, mostGrowth*w.Len()) {
		return nil, nil
	}
	weights, err := weightsOf(w, zero, s.Out)
	if err != nil {
		return nil, nil
	}
	pack := func() *integer.Filter { return integer.Pack(weights, &s, true) }
	if o.Convolve {
		return &packedProduct{o, pack()}, []int{1}
	}
	return &packedProduct{o, packedMatrices.Get(w, weak.Make(zero), pack)}, []int{1}
}

func (o *Product) filterGeometry(x graph.Desc, w tensor.Shape) (s kernels.ConvShape, known bool) {
	if o.Convolve {
		s, guessed, err := o.conv().KnownGeometry(x, w)
		return s, !guessed && err == nil
	}
	if len(w) != 1 && len(w) != 2 {
		return s, false
	}
	return integer.ProductShape(1, w[0], w[1:].Len()), true
}

type packedProduct struct {
	Product
	filter *integer.Filter
}

func (k *packedProduct) Run(c *op.Call) error { return k.run(c, k.filter) }
