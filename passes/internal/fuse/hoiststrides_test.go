package fuse_test

import (
	"testing"

	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/internal/ops/reduce"
)

func TestStridesClimbToThePixelsThatAreRead(t *testing.T) {
	strided := func(strides ...int) linear.Conv { return linear.Conv{Window: linear.Window{Strides: strides}} }
	// A block that ends in a residual sum shows, by the Slice of its residual, whether a stride has reached it.
	block := func(side int, window linear.Window, kernel int, readers func(s *sketch, y port) port) func(*sketch) port {
		return func(s *sketch) port {
			x := s.input(2, side, side+1, 4)
			y := s.of(elementwise.Relu, s.do(linear.Conv{Window: window}, x, s.weights(kernel, kernel, 4, 3)))
			return readers(s, s.of(elementwise.Relu, s.add(s.do(linear.Conv{}, y, s.weights(1, 1, 3, 4), s.weights(4)), x)))
		}
	}
	both := func(a, b linear.Conv, kernel int) func(*sketch, port) port {
		return func(s *sketch, y port) port {
			return s.mul(s.do(a, y, s.weights(1, 1, 4, 2)), s.do(b, y, s.weights(kernel, kernel, 4, 2)))
		}
	}
	halved, same := both(strided(2, 2), strided(2, 2), 1), linear.Window{Padding: linear.PadSameUpper}
	const hoisted, left = "Conv Slice Conv Conv Conv Mul", "Conv Conv Conv Conv Mul"
	expectRewrites(t, rewriteCases{
		"an even side":   {hoisted, block(6, same, 3, halved)},
		"an odd side":    {hoisted, block(7, same, 3, halved)},
		"an even kernel": {hoisted, block(6, linear.Window{Padding: linear.PadSameLower}, 2, halved)},
		"dilated":        {hoisted, block(7, linear.Window{Dilations: []int{2, 1}, Pads: []int{3, 0, 1, 2}}, 3, halved)},
		"unequal axes":   {hoisted, block(7, same, 3, both(strided(1, 3), strided(1, 3), 1))},
		"other strides":  {left, block(4, same, 3, both(strided(2, 3), strided(3, 3), 1))},
		"a wider reader": {left, block(6, same, 3, both(strided(2, 2), linear.Conv{Window: linear.Window{Strides: []int{2, 2}, Padding: linear.PadSameUpper}}, 3))},
		"a padded reader": {
			left, block(6, same, 3, both(strided(3, 3), linear.Conv{Window: linear.Window{Strides: []int{3, 3}, Pads: []int{0, 1, 0, 0}}}, 1)),
		},
		"another kind of reader": {"Conv Conv Conv Reduce Mul", block(6, same, 3, func(s *sketch, y port) port {
			return s.mul(s.do(strided(2, 2), y, s.weights(1, 1, 4, 2)), s.do(reduce.Reduce{Kind: reduce.ReduceMean}, y, s.ints(0, 1, 2, 3)))
		})},
	})
}
