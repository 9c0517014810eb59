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

// CropAndResize cuts boxes out of images and brings them to one size, as float32. Inputs: the images,
// boxes as (top, left, bottom, right) in fractions of an image, the image of each box, and (height, width).
type CropAndResize struct {
	Nearest       bool
	Extrapolation float32 // the value outside the image
}

func (CropAndResize) Spec() graph.Spec {
	return graph.Spec{Name: "CropAndResize", Inputs: 4, Outputs: 1}
}

func (CropAndResize) Infer(in []graph.Desc) []graph.Desc {
	size, ok := kit.KnownInts(in[3])
	if !ok || len(size) != 2 || min(size[0], size[1]) < 1 {
		size = []int{-1, -1}
	}
	return kit.One(graph.Describe(tensor.Float32, in[1].Dim(0), size[0], size[1], in[0].Dim(3)))
}

func (CropAndResize) Cost(_, out []graph.Desc) float64 { return 8 * op.Elements(out[0]) }

func (o CropAndResize) Run(c *op.Call) error {
	var room kit.Dims
	size, job := kit.AppendInts(room[:0], c.In(3)), cropJob{op: o, poller: kit.NewPoller(c), boxedImages: boxedImagesOf(c)}
	if len(size) != 2 || min(size[0], size[1]) < 1 {
		return fmt.Errorf("want a positive height and width, got %s", c.In(3).Sample(4))
	}
	count := len(job.owners)
	job.outHeight, job.outWidth = size[0], size[1]
	job.dst = op.Values[float32](c.Output(0, tensor.Float32, count, size[0], size[1], job.channels))
	if len(job.dst) > 0 {
		job.indices = op.Values[int32](c.Alloc(tensor.Int32, count, 2, size[1]))
		job.weights = op.Values[float32](c.Alloc(tensor.Float32, count, 2, size[1]))
		kit.RunJob(c, count, 2*blendCost(size[0]*size[1], job.channels), job)
	}
	return nil
}

// boxedImages is a batch of channels-last images, with boxes that each belong to one of them.
type boxedImages struct {
	pixels, boxes           []float32
	owners                  []int64
	height, width, channels int
}

// boxedImagesOf checks a kernel's first three inputs.
func boxedImagesOf(c *op.Call) boxedImages {
	x, boxes, owners := c.In(0), c.In(1), c.In(2)
	if x.Rank() != 4 || min(x.Shape()[1], x.Shape()[2]) < 1 || x.Shape()[2] > longestResizedAxis {
		op.Check(errors.New("want images of rank 4 that have pixels"))
	}
	if boxes.Rank() != 2 || boxes.Shape()[1] != 4 || owners.Len() != boxes.Shape()[0] {
		op.Check(errors.New("want boxes of shape [n,4] and an image index for each"))
	}
	b := boxedImages{
		pixels: kit.AsFloat32(c, x), boxes: kit.AsFloat32(c, boxes), owners: kit.WideIndices(c, owners),
		height: x.Shape()[1], width: x.Shape()[2], channels: x.Shape()[3],
	}
	for _, owner := range b.owners {
		if owner < 0 || owner >= int64(x.Shape()[0]) {
			op.Check(kit.Misfit("image index %d is out of range for %d images", owner, x.Shape()[0]))
		}
	}
	for i, v := range b.boxes {
		if !(math.Abs(float64(v)) <= math.MaxFloat32) {
			op.Check(fmt.Errorf("box %d is not finite", i/4))
		}
	}
	return b
}

func (b *boxedImages) imageOf(box int) []float32 {
	return b.pixels[int(b.owners[box])*b.height*b.width*b.channels:]
}

// cropJob's items are boxes.
type cropJob struct {
	boxedImages
	op                  CropAndResize
	outHeight, outWidth int
	dst, weights        []float32
	indices             []int32
	poller              kit.Poller
}

func (j cropJob) Run(lo, hi int) {
	resize := Resize{Mode: InterpolateLinear, Coordinates: WithinRegion, Nearest: NearestHalfUp, ByStep: true}
	if j.op.Nearest {
		resize.Mode = InterpolateNearest
	}
	inRow, outRow := j.width*j.channels, j.outWidth*j.channels
	for i := lo; i < hi; i++ {
		box, image := j.boxes[4*i:], j.imageOf(i)
		height := resizedAxis{input: j.height, output: j.outHeight, start: box[0], end: box[2]}
		width := resizedAxis{input: j.width, output: j.outWidth, start: box[1], end: box[3]}
		across := kernels.NewBlend(j.outWidth, 2, j.indices[2*i*j.outWidth:], j.weights[2*i*j.outWidth:])
		resize.setTaps(&j.poller, &across, width)
		first, end := 0, j.outWidth // the columns that lie inside
		for first < end && resize.outside(width, resize.position(width, first)) {
			first++
		}
		for first < end && resize.outside(width, resize.position(width, end-1)) {
			end--
		}
		for row := range j.outHeight {
			j.poller.Spend(outRow)
			dst := j.dst[(i*j.outHeight+row)*outRow:][:outRow]
			switch y := resize.position(height, row); {
			case resize.outside(height, y):
				kit.FillRun(dst, j.op.Extrapolation)
			case j.op.Nearest:
				across.Apply(dst, image[min(int(float64(y)+0.5), j.height-1)*inRow:], j.channels, 0, j.outWidth)
			default:
				top := min(int(y), j.height-1)
				across.Bilinear(dst, image, j.channels, top*inRow, min(top+1, j.height-1)*inRow, y-float32(top))
			}
			kit.FillRun(dst[:first*j.channels], j.op.Extrapolation)
			kit.FillRun(dst[end*j.channels:], j.op.Extrapolation)
		}
	}
}
