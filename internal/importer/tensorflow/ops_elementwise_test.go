package tensorflow

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/tensorflow/tfpb"
	"github.com/gerun/gerun/internal/interp"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

// evalElementwise runs a graph of one op, whose attributes are lines such as "alpha f: 0.5".
func evalElementwise(t *testing.T, name, attributes string, inputs opstest.Tensors) *tensor.Tensor {
	t.Helper()
	text, node, feeds := "", fmt.Sprintf("name: 'y' op: %q", name), interp.Feeds{}
	for i, input := range inputs {
		for code := range tfpb.DataType_DT_UINT64 + 1 {
			dtype, _ := code.DType()
			if dtype == input.DType() {
				text += fmt.Sprintf("node { name: 'x%d' op: 'Placeholder' attr { key: 'dtype' value { type: %s } } }\n", i, code)
				break
			}
		}
		node += fmt.Sprintf(" input: 'x%d'", i)
		feeds[fmt.Sprint("x", i)] = input
	}
	for line := range strings.Lines(attributes) {
		key, value, _ := strings.Cut(line, " ")
		node += fmt.Sprintf(" attr { key: %q value { %s } }", key, value)
	}
	model, err := ReadText(importer.FromBytes([]byte(text+"node { "+node+" }")), limit.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	outputs, err := interp.Run(t.Context(), model.Graph, feeds, "y")
	if err != nil {
		t.Fatal(err)
	}
	return outputs[0]
}

func TestElementwiseMappings(t *testing.T) {
	type in = opstest.Tensors
	floats, ints := tensor.Vector[float32], tensor.Vector[int32]
	x, twos, nan := floats(-1, 0, 1, 6), floats(2, 2, 2, 2), float32(math.NaN())
	for _, c := range []struct {
		op, attributes string
		in             in
		want           *tensor.Tensor
	}{
		{"BiasAdd", "data_format s: 'NCHW'", in{opstest.T[int32]([]int{1, 2, 2}, 1, 2, 3, 4), ints(10, 20)}, opstest.T[int32]([]int{1, 2, 2}, 11, 12, 23, 24)},
		{"BiasAdd", "data_format s: 'NCHW'", in{opstest.T[int32]([]int{1, 2}, 1, 2), ints(10, 20)}, opstest.T[int32]([]int{1, 2}, 11, 22)},
		{"LeftShift", "T type: DT_INT32", in{ints(9, 9), ints(40, -1)}, ints(math.MinInt32, 9)},
		{"ClipByValue", "", in{floats(0, nan), floats(3), floats(1)}, floats(3, nan)},
		{"Equal", "incompatible_shape_error b: false", in{ints(1, 2), ints(1, 2, 3)}, tensor.Scalar(false)},
		{"ApproximateEqual", "tolerance f: 0.5", in{floats(1, 1), floats(1.25, 2)}, tensor.Vector(true, false)},
		{"Cast", "DstT type: DT_BFLOAT16\nTruncate b: true", in{floats(1.007)}, tensor.Vector(tensor.ToBrain(1))},
		{"FakeQuantWithMinMaxArgs", "num_bits i: 2\nmin f: 0", in{floats(-1, 2.9, 7)}, floats(0, 2, 6)},
		{"ReluGrad", "", in{twos, x}, floats(0, 0, 2, 2)},
		{"Relu6Grad", "", in{twos, x}, floats(0, 0, 2, 0)},
		{"LeakyReluGrad", "", in{twos, x}, floats(0.4, 0.4, 2, 2)},
		{"EluGrad", "", in{twos, x}, floats(0, 2, 2, 2)},
		{"SeluGrad", "", in{twos, x}, floats(1.516199, 2.101402, 2.101402, 2.101402)},
		{"SoftplusGrad", "", in{twos, x}, floats(0.537883, 1, 1.462117, 1.995055)},
		{"SoftsignGrad", "", in{twos, x}, floats(0.5, 2, 0.5, 0.040816)},
		{"TanhGrad", "", in{x, twos}, floats(0, 2, 0, -70)},
		{"SigmoidGrad", "", in{x, twos}, floats(-4, 0, 0, -60)},
		{"SqrtGrad", "", in{x, floats(2, 0, 2, 3)}, floats(-1, 0, 1, 0.25)},
		{"RsqrtGrad", "", in{x, twos}, floats(1, 0, -1, -216)},
		{"ReciprocalGrad", "", in{x, twos}, floats(-2, 0, -2, -72)},
	} {
		t.Run(c.op, func(t *testing.T) { opstest.Equal(t, evalElementwise(t, c.op, c.attributes, c.in), c.want) })
	}
}
