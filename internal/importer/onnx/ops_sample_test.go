package onnx

import (
	"testing"

	"github.com/gerun/gerun/internal/testing/opstest"
)

func TestMaxRoiPool(t *testing.T) {
	type in = opstest.Tensors
	image, region, pair := shaped(1, 1, 2, 3)(-1, -2, 3, -4, -5, 6), shaped(1, 5), shaped(1, 1, 1, 2)
	halves := attrs{"pooled_shape": []int{1, 2}, "spatial_scale": 0.5}
	runCases(t, []opCase{
		{Name: "bins overlap", Op: "MaxRoiPool", Attrs: halves, In: in{image, region(0, 0, 0, 4, 2)}, Want: in{pair(-1, 6)}},
		{Name: "beyond the edge", Op: "MaxRoiPool", Attrs: halves, In: in{image, region(0, 4, 0, 10, 0)}, Want: in{pair(3, 0)}},
		{Name: "no such image", Op: "MaxRoiPool", Attrs: halves, In: in{image, region(1, 0, 0, 1, 1)}, Err: "no image 1"},
	})
}
