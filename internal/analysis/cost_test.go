package analysis_test

import (
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/internal/ops/recurrent"
	"github.com/gerun/gerun/tensor"
)

func TestWorkAndTraffic(t *testing.T) {
	floats := func(shape ...int) graph.Desc { return graph.Describe(tensor.Float32, shape...) }
	indexes := graph.Describe(tensor.Int64, 2)
	for _, c := range []struct {
		op           graph.Op
		in           []graph.Desc
		out          graph.Desc
		flops, bytes float64
	}{
		{linear.MatMul{}, []graph.Desc{floats(2, 3), floats(3, 5)}, floats(2, 5), 2 * 2 * 3 * 5, 4 * (6 + 15 + 10)},
		{array.Reshape{}, []graph.Desc{floats(1000), indexes}, floats(10, 100), 0, 0},
		{array.Shape{}, []graph.Desc{floats(10, 100)}, indexes, 2, 16},
		{indexing.Gather{}, []graph.Desc{floats(1000, 8), indexes}, floats(2, 8), 16, 2*64 + 16},
		// Ten steps each read the recurrent weights.
		{recurrent.RNN{}, []graph.Desc{floats(10, 1, 2), floats(1, 4, 2), floats(1, 4, 4)}, floats(10, 1, 1, 4), 2 * 10 * 24, 4 * (20 + 8 + 10*16 + 40)},
		{graph.Identity{}, []graph.Desc{floats(1000)}, floats(1000), 0, 0},
	} {
		out := []graph.Desc{c.out}
		if flops, bytes := analysis.Cost(c.op, c.in, out), analysis.Traffic(c.op, c.in, out); flops != c.flops || bytes != c.bytes {
			t.Errorf("%s: got %g FLOPs and %g bytes, want %g and %g", c.op.Spec().Name, flops, bytes, c.flops, c.bytes)
		}
	}
}
