package nn_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/gerun/gerun/internal/ops/nn"
	. "github.com/gerun/gerun/internal/testing/opstest"
)

func TestSoftmax(t *testing.T) {
	const ln3 = 1.0986123
	x, inf := F32(Shape{2, 2}, 0, ln3, 0, ln3), float32(math.Inf(1))
	RunAndSpoil(t,
		Gives("rows", nn.Softmax{Axis: -1}, Tensors{x}, F32(Shape{2, 2}, 0.25, 0.75, 0.25, 0.75)),
		Gives("columns", nn.Softmax{}, Tensors{x}, F32(Shape{2, 2}, 0.5, 0.5, 0.5, 0.5)),
		Gives("trailing", nn.Softmax{Trailing: true}, Tensors{x}, F32(Shape{2, 2}, 0.125, 0.375, 0.125, 0.375)),
		Gives("masked", nn.Softmax{}, Tensors{F32(Shape{3}, 1000, -inf, 1000)}, F32(Shape{3}, 0.5, 0, 0.5)),
		Gives("masked pair", nn.Softmax{}, Tensors{F32(Shape{2}, -inf, 3)}, F32(Shape{2}, 0, 1)),
		Gives("log", nn.Softmax{Log: true}, Tensors{F32(Shape{2}, 1000, 0)}, F32(Shape{2}, 0, -1000)),
	)
}

func TestSoftmaxOnVectorKernels(t *testing.T) {
	var cases []Case
	for _, dims := range []Shape{{300, 2, 1}, {300, 7, 1}, {9, 1, 1}, {3, 600, 1}, {2, 5, 300}, {2, 20, 5}} {
		for _, log := range []bool{false, true} {
			cases = append(cases, AgainstFloat64(t, fmt.Sprint(dims, log), nn.Softmax{Axis: 1, Log: log}, Eighths(dims...)))
		}
	}
	Run(t, cases)
}
