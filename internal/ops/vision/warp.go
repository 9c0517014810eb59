package vision

import (
	"errors"
	"math"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// WarpEdge says what Warp finds beyond an image's edge.
type WarpEdge uint8

// The kinds of edge.
const (
	WarpConstant WarpEdge = iota
	WarpReflect
	WarpWrap
	WarpNearest
)

// Warp resamples images through projective transforms, each the first eight entries of the matrix that takes an output's
// (x, y, 1) to the input's. Inputs: the images, one transform for all or for each, the output's height and width, the constant.
type Warp struct {
	Bilinear bool
	Edge     WarpEdge
}

func (Warp) Spec() graph.Spec { return graph.Spec{Name: "Warp", Inputs: 4, Outputs: 1} }

func (Warp) Infer(in []graph.Desc) []graph.Desc {
	size := kit.DescribeFromShape(in[0].DType, in[2])
	return kit.One(graph.Describe(in[0].DType, in[0].Dim(0), size.Dim(0), size.Dim(1), in[0].Dim(3)))
}

func (o Warp) Run(c *op.Call) error {
	const entries = 8
	x, transforms, size := c.In(0), op.Values[float32](c.In(1)), kit.AppendInts(nil, c.In(2))
	if x.Rank() != 4 || len(size) != 2 || len(transforms) != entries && len(transforms) != entries*x.Shape()[0] {
		return errors.New("want images [n, height, width, channels], transforms [1 or n, 8], and a size of two numbers")
	}
	height, width, channels := x.Shape()[1], x.Shape()[2], x.Shape()[3]
	y := c.Alloc(tensor.Float64, x.Shape()[0], size[0], size[1], channels)
	src, dst := kit.AsFloat64(c, x), op.Values[float64](y)
	constant := float64(op.Value[float32](c.In(3)))
	c.Parallel(len(dst)/max(channels, 1), 20+4*channels, func(lo, hi int) {
		for pixel := lo; pixel < hi; pixel++ {
			image, out := pixel/(size[0]*size[1]), dst[pixel*channels:][:channels]
			add := func(row, column, weight float64) {
				inside := row >= 0 && row < float64(height) && column >= 0 && column < float64(width)
				for k := range out {
					if inside {
						out[k] += weight * src[((image*height+int(row))*width+int(column))*channels+k]
					} else {
						out[k] += weight * constant
					}
				}
			}
			clear(out)
			row, column := project(transforms[image*entries%len(transforms):], pixel/size[1]%size[0], pixel%size[1])
			o.sample(o.Edge.mapCoordinate(row, height), o.Edge.mapCoordinate(column, width), add)
		}
	})
	c.Set(0, kit.AsType(c, y, x.DType()))
	return nil
}

// project works in float32, as TensorFlow does, so that both round to the same pixel. A point at infinity is NaN.
func project(t []float32, row, column int) (float64, float64) {
	x, y := float32(column), float32(row)
	line := func(a, b, c float32) float32 { return float32(a*x) + float32(b*y) + c }
	scale := line(t[6], t[7], 1)
	if scale == 0 {
		return math.NaN(), math.NaN()
	}
	return float64(line(t[3], t[4], t[5]) / scale), float64(line(t[0], t[1], t[2]) / scale)
}

func (o Warp) sample(row, column float64, add func(row, column, weight float64)) {
	if !o.Bilinear || math.IsNaN(row) {
		add(math.Round(row), math.Round(column), 1)
		return
	}
	top, left := math.Floor(row), math.Floor(column)
	down, right := row-top, column-left
	add(top, left, (1-down)*(1-right))
	add(top, left+1, (1-down)*right)
	add(top+1, left, down*(1-right))
	add(top+1, left+1, down*right)
}

// mapCoordinate moves a coordinate into an axis of n pixels.
func (e WarpEdge) mapCoordinate(at float64, n int) float64 {
	length := float64(n)
	switch {
	case e == WarpConstant || at >= 0 && at <= length-1:
		return at
	case n <= 1:
		return 0
	case e == WarpReflect:
		at = math.Mod(at, 2*length)
		if at < -length {
			at += 2 * length
		} else if at < 0 {
			at = -at - 1
		} else if at >= length {
			at = 2*length - at - 1
		}
	case e == WarpWrap && at < 0:
		at += length * (math.Trunc(-at/(length-1)) + 1)
	case e == WarpWrap:
		at -= length * math.Trunc(at/(length-1))
	}
	return min(max(at, 0), length-1)
}
