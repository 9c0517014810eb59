package ops_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// networkLayers are the ops between a network's products, on inputs whose outer lengths are divided by shrink.
func networkLayers(shrink int) []opstest.Case {
	n := func(length int) int { return max(length/shrink, 3) }
	layer := func(name string, o op.Op, in ...*tensor.Tensor) opstest.Case { return gives(name, o, in) }
	pool := func(kind ops.PoolKind, kernel, stride int) ops.Pool {
		return ops.Pool{Window: ops.Window{Strides: []int{stride, stride}, Padding: ops.PadSameUpper}, Kind: kind, Kernel: []int{kernel, kernel}}
	}
	twice := func(mode ops.Interpolation, axis int, dims ...int) opstest.Case {
		o := ops.Resize{Mode: mode, Axes: []int{axis, axis + 1}}
		return layer(fmt.Sprint("Resize ", mode, dims), o, eighths(dims...), op.Absent, tensor.Vector[float32](2, 2))
	}
	boxes, scores := make([]float32, 4*n(1000)), make([]float32, n(1000))
	r := rand.New(rand.NewPCG(1, 2))
	for i := range scores {
		y, x := 0.9*r.Float32(), 0.9*r.Float32()
		copy(boxes[4*i:], []float32{y, x, y + 0.05, x + 0.05})
		scores[i] = r.Float32()
	}
	return []opstest.Case{
		layer("Mean of rows", ops.Reduce{Kind: ops.ReduceMean}, eighths(n(128), 384), indexOf(1)),
		layer("GlobalPool", ops.GlobalPool{Kind: ops.ReduceMean}, eighths(1, n(56), n(56), 96)),
		layer("ArgReduce", ops.ArgReduce{}, eighths(n(128), 1000), indexOf(1)),
		layer("Softmax of 2", ops.Softmax{Axis: 1}, eighths(n(20000), 2)),
		layer("Softmax of 7", ops.Softmax{Axis: 1}, eighths(n(5000), 7)),
		layer("Softmax of 128", ops.Softmax{Axis: 1}, eighths(n(1536), 128)),
		layer("Softmax of channels", ops.Softmax{}, eighths(21, n(4096))),
		layer("LayerNorm", ops.LayerNorm{Axis: 1}, eighths(n(128), 384), eighths(384), eighths(384)),
		layer("GroupNorm", ops.GroupNorm{Groups: 8}, eighths(1, 32, n(4096)), eighths(32), eighths(32)),
		layer("MaxPool of 10", pool(ops.PoolMax, 2, 2), eighths(1, n(150), n(150), 10)),
		layer("MaxPool of 28", pool(ops.PoolMax, 3, 2), eighths(n(16), 22, n(22), 28)),
		layer("MaxPool of 64", pool(ops.PoolMax, 3, 2), eighths(1, n(112), n(112), 64)),
		layer("AveragePool", pool(ops.PoolAverage, 3, 1), eighths(1, n(35), n(35), 192)),
		twice(ops.InterpolateNearest, 1, 1, n(40), n(40), 96), twice(ops.InterpolateNearest, 2, 1, 96, n(40), n(40)),
		twice(ops.InterpolateLinear, 1, 1, n(40), n(40), 96), twice(ops.InterpolateLinear, 2, 1, 96, n(40), n(40)),
		twice(ops.InterpolateLinear, 1, 1, n(150), n(150), 3),
		layer("CropAndResize", ops.CropAndResize{}, eighths(1, n(512), n(512), 3), f32(shape{n(100), 4}, boxes[:4*n(100)]...),
			i32(shape{n(100)}, make([]int32, n(100))...), indexList(24, 24)),
		layer("GridSample", ops.GridSample{Mode: ops.InterpolateLinear}, eighths(1, n(40), n(40), 32), eighths(1, n(300), 4, 2)),
		layer("NonMaxSuppression", ops.NonMaxSuppression{}, f32(shape{len(scores), 4}, boxes...), tensor.Vector(scores...), indexOf(1000), scalar[float32](0.5)),
	}
}

func TestSmallNetworkLayersAllocateNothing(t *testing.T) {
	for _, c := range networkLayers(50) {
		if count := testing.AllocsPerRun(5, repeatedly(t, c.Op, c.In)); count != 0 {
			t.Errorf("%s allocates %v times", c.Name, count)
		}
	}
}

func BenchmarkNetworkLayers(b *testing.B) {
	for _, c := range networkLayers(1) {
		b.Run(c.Name, func(b *testing.B) {
			run := repeatedly(b, c.Op, c.In)
			b.SetBytes(int64(len(c.In[0].Bytes())))
			for b.Loop() {
				run()
			}
		})
	}
}
