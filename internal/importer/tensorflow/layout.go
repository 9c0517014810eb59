package tensorflow

import (
	"slices"
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/linear"
)

// layout goes between a node's data format and channels-last, which is how gerun's ops take images.
type layout struct {
	n             *node
	channelsFirst bool
}

func (n *node) layout() layout {
	return layout{n, strings.HasPrefix(n.Choice("data_format", "NHWC", "NDHWC", "NCHW", "NCDHW"), "NC")}
}

func (l layout) toLast(x graph.Port) graph.Port {
	if l.channelsFirst {
		return l.n.ChannelsLast(x)
	}
	return x
}

func (l layout) toNode(y graph.Port) graph.Port {
	if l.channelsFirst {
		return l.n.ChannelsFirst(y)
	}
	return y
}

// in returns input i, an image, with its channels last.
func (l layout) in(i int) graph.Port { return l.toLast(l.n.In(i)) }

// out makes an image whose channels are last the node's only output.
func (l layout) out(y graph.Port) []graph.Port { return []graph.Port{l.toNode(y)} }

// perAxisInput returns input i, a list with a value for each axis of an image, with that of the channels last.
func (l layout) perAxisInput(i, spatial int) graph.Port {
	if !l.channelsFirst {
		return l.n.In(i)
	}
	order := []int{0}
	for axis := range spatial {
		order = append(order, 2+axis)
	}
	return l.n.Add(indexing.Gather{}, l.n.In(i), l.n.Ints(append(order, 1)...))
}

// spatialPart reads an attribute with some values for each axis, and returns those of the spatial axes.
// The batch's and the channels' must be neutral.
func (l layout) spatialPart(name string, spatial, perAxis, neutral int) []int {
	values := l.n.Integers(name)
	if len(values) == 0 {
		return nil
	}
	if len(values) != (spatial+2)*perAxis {
		l.n.Fail("%s has %d values, want %d", name, len(values), (spatial+2)*perAxis)
		return nil
	}
	first := perAxis
	if l.channelsFirst {
		first = 2 * perAxis
	}
	end := first + spatial*perAxis
	if slices.ContainsFunc(slices.Concat(values[:first], values[end:]), func(v int) bool { return v != neutral }) {
		l.n.Fail("%s %v over the batch or the channels are not supported", name, values)
	}
	return values[first:end]
}

// window reads how a convolution or a pool moves over that many spatial axes.
func (n *node) window(spatial int) (linear.Window, layout) {
	l := n.layout()
	n.Require("strides")
	w := linear.Window{Strides: l.spatialPart("strides", spatial, 1, 1), Dilations: l.spatialPart("dilations", spatial, 1, 1)}
	pairs := l.spatialPart("explicit_paddings", spatial, 2, 0)
	explicit := n.Text("padding", "") == "EXPLICIT"
	if explicit != (pairs != nil) {
		n.Fail("explicit_paddings must be given exactly when padding is EXPLICIT")
	}
	if !explicit {
		w.Padding = n.validOrSame()
	}
	for side := range 2 {
		for i := side; i < len(pairs); i += 2 {
			w.Pads = append(w.Pads, pairs[i])
		}
	}
	return w, l
}

func (n *node) validOrSame() (padding linear.Padding) {
	n.Require("padding")
	if n.Choice("padding", "VALID", "SAME") == "SAME" {
		padding = linear.PadSameUpper
	}
	return padding
}
