package tensorflow

import (
	"fmt"
	"testing"

	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/interp"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestArrayMappings(t *testing.T) {
	type in = opstest.Tensors
	floats, ints, index := opstest.T[float32], tensor.Vector[int32], tensor.Scalar[int32]
	pair, square := floats([]int{2}, 4, 6), floats([]int{2, 2}, 1, 2, 3, 4)
	for _, c := range []struct {
		op, attributes string
		in             in
		want           *tensor.Tensor
	}{
		{"Concat", "", in{index(0), pair, pair}, floats([]int{4}, 4, 6, 4, 6)},
		{"SplitV", `attr { key: "num_split" value { i: 2 } }`, in{pair, ints(1, -1), index(0)}, floats([]int{1}, 4)},
		{"Empty", `attr { key: "dtype" value { type: DT_INT32 } }`, in{ints(2)}, ints(0, 0)},
		{"DepthToSpace", `attr { key: "block_size" value { i: 2 } } attr { key: "data_format" value { s: "NCHW" } }`,
			in{floats([]int{1, 4, 1, 1}, 1, 2, 3, 4)}, floats([]int{1, 1, 2, 2}, 1, 2, 3, 4)},
		{"ScatterNd", "", in{ints(2, 2), pair, ints(3)}, floats([]int{3}, 0, 0, 10)},
		{"NthElement", `attr { key: "reverse" value { b: true } }`, in{square, index(1)}, floats([]int{2}, 1, 3)},
		{"SparseSegmentMean", "", in{square, ints(1, 0), ints(0, 0)}, floats([]int{1, 2}, 2, 3)},
		{"SparseSegmentMeanGrad", "", in{pair, ints(0, 1, 1), ints(0, 0, 1), index(3)}, floats([]int{3}, 2, 8, 0)},
		{"Diag", "", in{pair}, floats([]int{2, 2}, 4, 0, 0, 6)},
		{"DiagPart", "", in{square}, floats([]int{2}, 1, 4)},
		{"MatrixDiagPartV3", "", in{square, ints(0, 1), tensor.Scalar[float32](9)}, floats([]int{2, 2}, 9, 2, 1, 4)},
		{"MatrixInverse", `attr { key: "adjoint" value { b: true } }`, in{square}, floats([]int{2, 2}, -2, 1.5, 1, -0.5)},
	} {
		t.Run(c.op, func(t *testing.T) {
			text, feeds := fmt.Sprintf(`node { name: "y" op: %q %s`, c.op, c.attributes), interp.Feeds{}
			for i, input := range c.in {
				name := fmt.Sprint("x", i)
				text, feeds[name] = fmt.Sprintf(`node { name: %q op: "Placeholder" } %s input: %[1]q`, name, text), input
			}
			model, err := ReadText(importer.FromBytes([]byte(text+" }")), limit.Default)
			if err != nil {
				t.Fatal(err)
			}
			got, err := interp.Run(t.Context(), model.Graph, feeds, "y")
			if err != nil {
				t.Fatal(err)
			}
			opstest.Equal(t, got[0], c.want)
		})
	}
}
