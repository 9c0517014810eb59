package tensorflow

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/tensor"
)

// Keras writes these ops of XLA's even where a model is not compiled by it.
func init() {
	register(table{
		"XlaDynamicSlice": func(n *node) []graph.Port {
			start, end := n.boxWithin(n.In(0), n.In(1), n.In(2))
			return n.Emit(array.Slice{}, n.In(0), start, end)
		},
		"XlaDynamicUpdateSlice": func(n *node) []graph.Port {
			start, end := n.boxWithin(n.In(0), n.In(2), n.Add(array.Shape{}, n.In(1)))
			return n.Emit(array.StridedSliceUpdate{}, n.In(0), start, end, n.Add(array.FillLike{Ones: true}, start), n.In(1))
		},
	})
}

// boxWithin moves a box of that size as little as it takes to lie within x.
func (n *node) boxWithin(x, wanted, size graph.Port) (start, end graph.Port) {
	wide := elementwise.Cast{To: tensor.Int64}
	size = n.Add(wide, size)
	last := n.Binary(elementwise.Sub, n.Add(array.Shape{}, x), size)
	start = n.Binary(elementwise.Maximum, n.Binary(elementwise.Minimum, n.Add(wide, wanted), last), n.Int(0))
	return start, n.Binary(elementwise.Add, start, size)
}
