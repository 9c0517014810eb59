package tensorflow

import (
	"fmt"
	"testing"

	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/interp"
	"github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestLinearOps(t *testing.T) {
	floats, ints := opstest.T[float32], tensor.Vector[int32]
	text := func(key, value string) string { return fmt.Sprintf(`attr { key: %q value { s: %q } }`, key, value) }
	list := func(key, values string) string {
		return fmt.Sprintf(`attr { key: %q value { list { i: [%s] } } }`, key, values)
	}
	unit, valid, first := list("strides", "1,1,1,1"), text("padding", "VALID"), text("data_format", "NCHW")
	row, taps := floats([]int{1, 1, 1, 3}, 1, 2, 3), floats([]int{1, 2, 1, 1}, 10, 1)
	square := floats([]int{2, 2}, 1, 2, 3, 4)
	for name, c := range map[string]struct {
		node string
		in   opstest.Tensors
		want *tensor.Tensor
		err  string
	}{
		"transposed product": {
			node: `op: "MatMul" attr { key: "transpose_a" value { b: true } }`,
			in:   opstest.Tensors{square, square}, want: floats([]int{2, 2}, 10, 14, 14, 20),
		},
		"mixed types": {
			node: `op: "BatchMatMulV3" attr { key: "Tout" value { type: DT_INT32 } }`,
			in:   opstest.Tensors{opstest.T[int8]([]int{1, 1}, -100), opstest.T[uint8]([]int{1, 1}, 200)}, want: opstest.T[int32]([]int{1, 1}, -20000),
		},
		"einsum": {node: `op: "Einsum"` + text("equation", "ii->i"), in: opstest.Tensors{square}, want: tensor.Vector[float32](1, 4)},
		"channels first, with explicit pads": {
			node: `op: "Conv2D"` + first + list("strides", "1,1,1,2") + text("padding", "EXPLICIT") + list("explicit_paddings", "0,0,0,0,0,0,1,0"),
			in:   opstest.Tensors{row, taps}, want: floats([]int{1, 1, 1, 2}, 1, 23),
		},
		"input gradient, channels first": {
			node: `op: "Conv2DBackpropInput"` + first + unit + valid,
			in:   opstest.Tensors{ints(1, 1, 1, 4), taps, row}, want: floats([]int{1, 1, 1, 4}, 10, 21, 32, 3),
		},
		"filter gradient": {
			node: `op: "DepthwiseConv2dNativeBackpropFilter"` + unit + valid,
			in:   opstest.Tensors{row, ints(1, 1, 3, 1), row}, want: floats([]int{1, 1, 3, 1}, 1, 4, 9),
		},
		"stride over the batch": {node: `op: "Conv2D"` + valid + list("strides", "2,1,1,1"), in: opstest.Tensors{row, taps}, err: "over the batch"},
		"too few strides":       {node: `op: "Conv3D"` + valid + unit, in: opstest.Tensors{row, taps}, err: "has 4 values, want 5"},
		"no explicit pads":      {node: `op: "Conv2D"` + unit + text("padding", "EXPLICIT"), in: opstest.Tensors{row, taps}, err: "explicit_paddings"},
	} {
		t.Run(name, func(t *testing.T) {
			var placeholders, edges string
			feeds := interp.Feeds{}
			for i, x := range c.in {
				placeholders += fmt.Sprintf(`node { name: "x%d" op: "Placeholder" attr { key: "dtype" value { type: %s } } }`, i,
					map[tensor.DType]string{tensor.Float32: "DT_FLOAT", tensor.Int32: "DT_INT32", tensor.Int8: "DT_INT8", tensor.Uint8: "DT_UINT8"}[x.DType()])
				edges += fmt.Sprintf(`input: "x%d" `, i)
				feeds[fmt.Sprint("x", i)] = x
			}
			model, err := ReadText(importer.FromBytes([]byte(placeholders+`node { name: "y" `+edges+c.node+`}`)), limit.Default)
			if err != nil {
				t.Fatal(err)
			}
			got, err := interp.Run(t.Context(), model.Graph, feeds, "y")
			switch {
			case c.err != "":
				graphtest.ExpectError(t, err, c.err)
			case err != nil:
				t.Fatal(err)
			default:
				opstest.Equal(t, got[0], c.want)
			}
		})
	}
}
