package vision

import (
	"fmt"
	"math"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// RoiPool cuts regions of a channels-last image into Height by Width bins, and takes the largest pixel of each, or zero if it has none.
// Inputs: the images, and the regions as rows of (image, left, top, right, bottom), which Scale turns into pixels.
type RoiPool struct {
	Height, Width int
	Scale         float32
}

func (RoiPool) Spec() graph.Spec {
	return graph.Spec{Name: "RoiPool", Inputs: 2, Outputs: 1, Widen: true}
}

func (o RoiPool) Infer(in []graph.Desc) []graph.Desc {
	return kit.One(graph.Describe(in[0].DType, in[1].Dim(0), o.Height, o.Width, in[0].Dim(3)))
}

func (o RoiPool) Run(c *op.Call) error {
	const regionSize = 5
	shape, regions := c.In(0).Shape(), c.In(1)
	if len(shape) != 4 || regions.Rank() != 2 || regions.Shape()[1] != regionSize {
		return fmt.Errorf("want images of 4 dimensions and rows of %d numbers", regionSize)
	}
	height, width, channels := shape[1], shape[2], shape[3]
	pixels, bins := op.Values[float32](c.In(0)), op.Values[float32](c.Output(0, tensor.Float32, regions.Shape()[0], o.Height, o.Width, channels))
	p := kit.NewPoller(c)
	for region := range slices.Chunk(op.Values[float32](regions), regionSize) {
		if inBatch := region[0] >= 0 && region[0] < float32(shape[0]); !inBatch {
			return fmt.Errorf("there is no image %v", region[0])
		}
		image := pixels[int(region[0])*height*width*channels:]
		for i := 0; i < o.Height*o.Width && len(bins) > 0; i++ {
			top, bottom := o.span(region[2], region[4], i/o.Width, o.Height, height)
			left, right := o.span(region[1], region[3], i%o.Width, o.Width, width)
			clear(bins[:channels])
			p.Spend(kit.FormulaCost + channels)
			for y := top; y < bottom; y++ {
				p.Spend(1 + max(right-left, 0)*channels)
				for x := left; x < right; x++ {
					for channel, v := range image[(y*width+x)*channels:][:channels] {
						if y == top && x == left || v > bins[channel] {
							bins[channel] = v
						}
					}
				}
			}
			bins = bins[channels:]
		}
	}
	return nil
}

// span returns the pixels of one bin along an axis of the given size.
func (o RoiPool) span(from, to float32, bin, bins, size int) (lo, hi int) {
	first, last := math.Round(float64(from*o.Scale)), math.Round(float64(to*o.Scale))
	step := float32(max(last-first+1, 1)) / float32(bins)
	clamped := func(place float64) int {
		if place > 0 {
			return int(min(place, float64(size)))
		}
		return 0 // NaN too
	}
	return clamped(first + math.Floor(float64(float32(bin)*step))), clamped(first + math.Ceil(float64(float32(bin+1)*step)))
}
