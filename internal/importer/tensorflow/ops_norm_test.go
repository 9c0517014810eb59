package tensorflow

import (
	"math"
	"testing"

	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestNetworkLayerMappings(t *testing.T) {
	type in = opstest.Tensors
	floats, ints := tensor.Vector[float32], tensor.Vector[int32]
	shaped := opstest.T[float32]
	row := func(values ...float32) *tensor.Tensor { return shaped([]int{1, 1, len(values), 1}, values...) }
	pixel := func(values ...float32) *tensor.Tensor { return shaped([]int{1, 1, 1, len(values)}, values...) }
	const pairs = "ksize list { i: [1, 1, 2, 1] }\nstrides list { i: [1, 1, 2, 1] }\npadding s: 'SAME'"
	const planarPairs = "ksize list { i: [1, 1, 1, 2] }\nstrides list { i: [1, 1, 1, 2] }\npadding s: 'SAME'\ndata_format s: 'NCHW'"
	x := row(0, 4, 8)
	for _, c := range []struct {
		op, attributes string
		in             in
		want           *tensor.Tensor
	}{
		{"Sum", "", in{floats(1, 2), ints()}, floats(1, 2)},
		{"L2Loss", "", in{floats(3, 4)}, tensor.Scalar[float32](12.5)},
		{"EuclideanNorm", "keep_dims b: true", in{floats(3, 4), ints(0)}, floats(5)},
		{"ArgMin", "output_type type: DT_INT32", in{floats(float32(math.NaN()), 2, 1), ints(0)}, tensor.Scalar[int32](2)},
		{"BiasAddGrad", "data_format s: 'NCHW'", in{shaped([]int{1, 2, 2}, 1, 2, 3, 4)}, floats(3, 7)},
		{"SoftmaxCrossEntropyWithLogits", "", in{shaped([]int{1, 2}, 5, 5), shaped([]int{2, 2}, 1, 0, 1, 1)}, floats(math.Ln2, 2*math.Ln2)},
		{"FusedBatchNormV3", "", in{row(10, 30), floats(2), floats(1), floats(), floats()}, row(-1, 3)},
		{"FusedBatchNorm", "is_training b: false\nepsilon f: 1", in{x, floats(3), floats(1), floats(4), floats(3)}, row(-5, 1, 7)},
		{"FusedBatchNormGrad", "epsilon f: 0", in{row(4, 0, 0, 0), row(2, 2, 6, 6), floats(3), floats(4), floats(4)}, row(3, -3, 0, 0)},
		{
			"BatchNormWithGlobalNormalization", "variance_epsilon f: 1\nscale_after_normalization b: false",
			in{x, floats(4), floats(3), floats(1), floats(99)}, row(-1, 1, 3),
		},
		{"LRNGrad", "bias f: 0", in{pixel(1, 0), pixel(3, 4), pixel(0.6, 0.8)}, pixel(0.128, -0.096)},
		{"AvgPool", pairs, in{x}, row(2, 8)},
		{"MaxPool", planarPairs, in{pixel(0, 4, 8)}, pixel(4, 8)},
		{"MaxPoolV2", "padding s: 'VALID'\ndata_format s: 'NCHW'", in{pixel(0, 4, 8), ints(1, 1, 1, 2), ints(1, 1, 1, 1)}, pixel(4, 8)},
		{"MaxPoolGrad", pairs, in{x, row(4, 8), row(1, 2)}, row(0, 1, 2)},
		{"AvgPoolGrad", planarPairs, in{ints(1, 1, 1, 3), pixel(1, 2)}, pixel(0.5, 0.5, 2)},
		{"ResizeBilinear", "", in{x, ints(1, 2)}, row(0, 6)},
		{"ResizeBilinear", "half_pixel_centers b: true", in{opstest.T[uint8]([]int{1, 1, 3, 1}, 0, 4, 8), ints(1, 2)}, row(1, 7)},
		{"ResizeNearestNeighbor", "align_corners b: true", in{x, ints(1, 5)}, row(0, 4, 4, 8, 8)},
		{"ResizeBilinearGrad", "", in{row(1, 2), x}, row(1, 1, 1)},
		{"ScaleAndTranslate", "kernel_type s: 'box'", in{x, ints(1, 1), floats(1, 1.0/3), floats(0, 0)}, row(4)},
		{"NonMaxSuppression", "", in{shaped([]int{2, 4}, 0, 0, 1, 3, 0, 0, 1, 2), floats(1, 2), tensor.Scalar[int32](5)}, ints(1)},
	} {
		t.Run(c.op, func(t *testing.T) { opstest.Equal(t, evalElementwise(t, c.op, c.attributes, c.in), c.want) })
	}
}
