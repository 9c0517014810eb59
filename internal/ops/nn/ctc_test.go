package nn_test

import (
	"testing"

	"github.com/gerun/gerun/internal/ops/nn"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestCTCGreedyDecode(t *testing.T) {
	in := Tensors{F32(Shape{4, 1, 2}, 1, 0, 2, 0, 0, 3, 4, 0), tensor.Vector[int32](4)}
	RunAndSpoil(t,
		Gives("merged", nn.CTCGreedyDecode{MergeRepeated: true, Blank: -1}, in,
			T[int64](Shape{2, 2}, 0, 0, 0, 1), tensor.Vector[int64](0, 0), tensor.Vector[int64](1, 2), F32(Shape{1, 1}, -10)),
		Gives("blank first", nn.CTCGreedyDecode{}, in,
			T[int64](Shape{1, 2}, 0, 0), tensor.Vector[int64](1), tensor.Vector[int64](1, 1), F32(Shape{1, 1}, -10)),
		Refuses("negative length", nn.CTCGreedyDecode{}, Tensors{in[0], tensor.Vector[int32](-1)}, "length -1"),
		Refuses("too long", nn.CTCGreedyDecode{}, Tensors{in[0], tensor.Vector[int32](5)}, "length 5"))
}
