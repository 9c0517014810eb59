package ops_test

import (
	"fmt"
	"testing"

	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/internal/ops/nn"
	"github.com/gerun/gerun/internal/ops/reduce"
	"github.com/gerun/gerun/internal/ops/vision"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/internal/testing/seed"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// networkLayers are the ops between a network's products, on inputs whose outer lengths are divided by shrink.
func networkLayers(shrink int) []Case {
	n := func(length int) int { return max(length/shrink, 3) }
	layer := func(name string, o op.Op, in ...*tensor.Tensor) Case { return Gives(name, o, in) }
	pool := func(kind nn.PoolKind, kernel, stride int) nn.Pool {
		return nn.Pool{Window: linear.Window{Strides: []int{stride, stride}, Padding: linear.PadSameUpper}, Kind: kind, Kernel: []int{kernel, kernel}}
	}
	twice := func(mode vision.Interpolation, axis int, dims ...int) Case {
		o := vision.Resize{Mode: mode, Axes: []int{axis, axis + 1}}
		return layer(fmt.Sprint("Resize ", mode, dims), o, Eighths(dims...), op.Absent, tensor.Vector[float32](2, 2))
	}
	boxes, scores := make([]float32, 4*n(1000)), make([]float32, n(1000))
	r := seed.Rand()
	for i := range scores {
		y, x := 0.9*r.Float32(), 0.9*r.Float32()
		copy(boxes[4*i:], []float32{y, x, y + 0.05, x + 0.05})
		scores[i] = r.Float32()
	}
	return []Case{
		layer("Mean of rows", reduce.Reduce{Kind: reduce.ReduceMean}, Eighths(n(128), 384), Index(1)),
		layer("GlobalPool", reduce.GlobalPool{Kind: reduce.ReduceMean}, Eighths(1, n(56), n(56), 96)),
		layer("ArgReduce", reduce.ArgReduce{}, Eighths(n(128), 1000), Index(1)),
		layer("Softmax of 2", nn.Softmax{Axis: 1}, Eighths(n(20000), 2)),
		layer("Softmax of 7", nn.Softmax{Axis: 1}, Eighths(n(5000), 7)),
		layer("Softmax of 128", nn.Softmax{Axis: 1}, Eighths(n(1536), 128)),
		layer("Softmax of channels", nn.Softmax{}, Eighths(21, n(4096))),
		layer("LayerNorm", nn.LayerNorm{Axis: 1}, Eighths(n(128), 384), Eighths(384), Eighths(384)),
		layer("GroupNorm", nn.GroupNorm{Groups: 8}, Eighths(1, 32, n(4096)), Eighths(32), Eighths(32)),
		layer("MaxPool of 10", pool(nn.PoolMax, 2, 2), Eighths(1, n(150), n(150), 10)),
		layer("MaxPool of 28", pool(nn.PoolMax, 3, 2), Eighths(n(16), 22, n(22), 28)),
		layer("MaxPool of 64", pool(nn.PoolMax, 3, 2), Eighths(1, n(112), n(112), 64)),
		layer("AveragePool", pool(nn.PoolAverage, 3, 1), Eighths(1, n(35), n(35), 192)),
		twice(vision.InterpolateNearest, 1, 1, n(40), n(40), 96), twice(vision.InterpolateNearest, 2, 1, 96, n(40), n(40)),
		twice(vision.InterpolateLinear, 1, 1, n(40), n(40), 96), twice(vision.InterpolateLinear, 2, 1, 96, n(40), n(40)),
		twice(vision.InterpolateLinear, 1, 1, n(150), n(150), 3),
		layer("CropAndResize", vision.CropAndResize{}, Eighths(1, n(512), n(512), 3), F32(Shape{n(100), 4}, boxes[:4*n(100)]...),
			I32(Shape{n(100)}, make([]int32, n(100))...), Int64s(24, 24)),
		layer("GridSample", vision.GridSample{Mode: vision.InterpolateLinear}, Eighths(1, n(40), n(40), 32), Eighths(1, n(300), 4, 2)),
		layer("NonMaxSuppression", vision.NonMaxSuppression{}, F32(Shape{len(scores), 4}, boxes...), tensor.Vector(scores...), Index(1000), Scalar[float32](0.5)),
	}
}

func TestSmallNetworkLayersAllocateNothing(t *testing.T) {
	for _, c := range networkLayers(50) {
		if count := testing.AllocsPerRun(5, Repeatedly(t, c.Op, c.In)); count != 0 {
			t.Errorf("%s allocates %v times", c.Name, count)
		}
	}
}

func BenchmarkNetworkLayers(b *testing.B) {
	for _, c := range networkLayers(1) {
		b.Run(c.Name, func(b *testing.B) {
			run := Repeatedly(b, c.Op, c.In)
			b.SetBytes(int64(len(c.In[0].Bytes())))
			for b.Loop() {
				run()
			}
		})
	}
}
