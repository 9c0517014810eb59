package vision

import (
	"errors"
	"fmt"
	"math"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// RoiAlign pools boxes of channels-last images to one size, from bilinear samples, in float32.
// Inputs: the images, boxes as (left, top, right, bottom), and the image of each box.
type RoiAlign struct {
	Height, Width int
	Scale         float32 // from the boxes' units to pixels
	Samples       int     // along each side of a bin, or zero for about one to a pixel
	Max           bool    // take the greatest weighted pixel of any sample, not the samples' mean
	HalfPixel     bool    // pixels lie at halves; otherwise at whole numbers, and a box is at least one pixel large
}

// mostRoiSamples bounds the work that one box's coordinates can ask for.
const mostRoiSamples = 1 << 22

func (RoiAlign) Spec() graph.Spec { return graph.Spec{Name: "RoiAlign", Inputs: 3, Outputs: 1} }

func (o RoiAlign) Infer(in []graph.Desc) []graph.Desc {
	return kit.One(graph.Describe(in[0].DType, in[1].Dim(0), max(o.Height, -1), max(o.Width, -1), in[0].Dim(3)))
}

func (RoiAlign) Cost(_, out []graph.Desc) float64 { return 32 * op.Elements(out[0]) }

func (o RoiAlign) Run(c *op.Call) error {
	if min(o.Height, o.Width) < 1 || o.Samples < 0 {
		return errors.New("the output's size must be positive, and the number of samples not negative")
	}
	job := roiJob{boxedImages: boxedImagesOf(c), op: o, poller: kit.NewPoller(c)}
	for box := range job.owners {
		down, across := job.sides(box)
		if !(max(down.samples, 1)*max(across.samples, 1)*float32(o.Height)*float32(o.Width) <= mostRoiSamples) {
			return fmt.Errorf("box %d needs more than %d samples", box, mostRoiSamples)
		}
	}
	y := c.Alloc(tensor.Float32, len(job.owners), o.Height, o.Width, job.channels)
	job.dst = kit.Raw[float32](y)
	if y.Len() > 0 {
		kit.RunJob(c, y.Len()/job.channels, 300+2*job.channels, job)
	}
	c.Set(0, kit.AsType(c, y, c.In(0).DType()))
	return nil
}

// roiSide is one axis of a box.
type roiSide struct {
	start, bin, samples float32
	length              int // of the image
}

// taps returns the two pixels of a bin's sample, with no weight if it lies outside.
func (s roiSide) taps(bin, sample int) [2]sampleTap {
	position := s.start + float32(bin)*s.bin + (float32(sample)+0.5)*s.bin/s.samples
	if !(position >= -1 && position <= float32(s.length)) {
		return [2]sampleTap{}
	}
	position = min(max(position, 0), float32(s.length-1))
	low := min(int(position), s.length-1)
	return [2]sampleTap{{low, 1 - (position - float32(low))}, {min(low+1, s.length-1), position - float32(low)}}
}

// roiJob's items are bins.
type roiJob struct {
	boxedImages
	op     RoiAlign
	dst    []float32
	poller kit.Poller
}

func (j *roiJob) sides(box int) (down, across roiSide) {
	side := func(start, end float32, bins, length int) roiSide {
		start, end = start*j.op.Scale, end*j.op.Scale
		size := max(end-start, 1)
		if j.op.HalfPixel {
			start, size = start-0.5, (end-0.5)-(start-0.5)
		}
		s := roiSide{start, size / float32(bins), float32(j.op.Samples), length}
		if j.op.Samples == 0 {
			s.samples = float32(math.Ceil(float64(max(s.bin, 0))))
		}
		return s
	}
	corners := j.boxes[4*box:]
	return side(corners[1], corners[3], j.op.Height, j.height), side(corners[0], corners[2], j.op.Width, j.width)
}

func (j roiJob) Run(lo, hi int) {
	for bin := lo; bin < hi; bin++ {
		box, dst := bin/j.op.Width/j.op.Height, j.dst[bin*j.channels:][:j.channels]
		down, across := j.sides(box)
		image, first := j.imageOf(box), true
		clear(dst)
		for sample := range int(down.samples) * int(across.samples) {
			j.poller.Spend(kit.FormulaCost + j.channels)
			for _, y := range down.taps(bin/j.op.Width%j.op.Height, sample/int(across.samples)) {
				for _, x := range across.taps(bin%j.op.Width, sample%int(across.samples)) {
					pixel, weight := image[(y.index*j.width+x.index)*j.channels:][:j.channels], y.weight*x.weight
					if j.op.Max {
						keepGreater(dst, pixel, weight, first)
					} else if weight != 0 {
						kernels.Axpy(dst, weight/(down.samples*across.samples), pixel)
					}
					first = false
				}
			}
		}
	}
}

func keepGreater(dst, pixel []float32, weight float32, first bool) {
	for i, v := range pixel {
		if first || weight*v > dst[i] {
			dst[i] = weight * v
		}
	}
}
