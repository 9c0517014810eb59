package linear

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
)

// Subsamples returns the strides of a Conv that reads single pixels and skips those between them, or else nil.
func (o Conv) Subsamples(in []graph.Desc) []int {
	filter := in[1]
	if !filter.Ranked || checkConvRanks(&o.Window, in[0].Shape, filter.Shape) != nil || !allAre(1, filter.Shape[:filter.Rank()-2]) ||
		o.HasPads() || allAre(1, o.Strides) {
		return nil
	}
	return o.Strides
}

// Subsampled returns the Conv that gives only every so many pixels of an unstrided one's result, before any residual is added.
// The image's size must be known, and the result not be broadcast.
func (o Conv) Subsampled(in []graph.Desc, strides []int) (Conv, bool) {
	image, filter := in[0].Shape, in[1].Shape
	if !in[0].Ranked || !in[1].Ranked || checkConvRanks(&o.Window, image, filter) != nil || len(strides) != len(image)-2 || !allAre(1, o.Strides) ||
		kit.IsGiven(in, BiasInput) && (!in[BiasInput].Ranked || in[BiasInput].Rank() > 1) {
		return o, false
	}
	pads := make([]int, 2*len(strides))
	for i := range strides {
		axis := o.Slide(i, image[1+i], filter[i])
		if axis.Input <= 0 || axis.Kernel <= 0 || axis.Output <= 0 ||
			kit.IsGiven(in, ResidualInput) && (in[ResidualInput].Rank() != len(image) || in[ResidualInput].Dim(1+i) != axis.Output) {
			return o, false
		}
		// Automatic padding depends on the stride, so it is spelled out.
		pads[i], pads[len(strides)+i] = axis.Pad, axis.Output+(axis.Kernel-1)*axis.Dilation-axis.Input-axis.Pad
	}
	o.Strides, o.Padding, o.Pads = strides, PadExplicit, pads
	return o, true
}
