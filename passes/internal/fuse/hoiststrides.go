package fuse

import (
	"math"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/passes/internal/rewrite"
	"github.com/gerun/gerun/tensor"
)

// HoistStrides keeps a convolution from computing pixels that all its readers skip, as they do where a ResNet halves its image.
// It goes from the sink up, so that a stride climbs as far as it can.
func HoistStrides(g *graph.Graph, _ *rewrite.Env) error {
	nodes, err := g.Sorted()
	if err != nil {
		return err
	}
	for _, n := range slices.Backward(nodes) {
		conv, ok := n.Op.(linear.Conv)
		if !ok {
			continue
		}
		if strides := stridesOfAllReaders(n); strides != nil {
			conv, ok = conv.Subsampled(n.InputDescs(), strides)
			if ok {
				takeOverStrides(g, n, conv)
			}
		}
	}
	return nil
}

// stridesOfAllReaders returns nil unless n is only the image of convolutions that pick the same pixels from it.
func stridesOfAllReaders(n *graph.Node) (strides []int) {
	for _, user := range n.Users() {
		conv, ok := user.Op.(linear.Conv)
		if !ok || user.In(0) != n.Out(0) || slices.Contains(user.Inputs()[1:], n.Out(0)) {
			return nil
		}
		own := conv.Subsamples(user.InputDescs())
		if own == nil || strides != nil && !slices.Equal(own, strides) {
			return nil
		}
		strides = own
	}
	return strides
}

func takeOverStrides(g *graph.Graph, n *graph.Node, strided linear.Conv) {
	if given(n, linear.ResidualInput) {
		n.SetInput(linear.ResidualInput, subsample(g, n, n.In(linear.ResidualInput), strided.Strides))
	}
	n.Op = strided
	n.SetDescs(strided.Infer(n.InputDescs())...)
	for _, user := range n.Users() {
		conv, _ := user.Op.(linear.Conv)
		conv.Strides = nil
		user.Op = conv
	}
}

// subsample slices every so many pixels out of one of n's inputs.
func subsample(g *graph.Graph, n *graph.Node, image graph.Port, strides []int) graph.Port {
	var starts, ends, axes, steps []int64
	for i, stride := range strides {
		starts, ends = append(starts, 0), append(ends, math.MaxInt64)
		axes, steps = append(axes, int64(1+i)), append(steps, int64(stride))
	}
	inputs := []graph.Port{image}
	for _, values := range [][]int64{starts, ends, axes, steps} {
		inputs = append(inputs, rewrite.Derive(g, n, "bounds", graph.Const{Value: tensor.Vector(values...)}).Out(0))
	}
	slice := rewrite.Derive(g, n, "subsample", array.Slice{}, inputs...).AddControl(n.Controls()...)
	slice.Stream = n.Stream
	rewrite.Infer(slice)
	return slice.Out(0)
}
