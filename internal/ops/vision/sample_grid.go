package vision

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// GridSample reads x, [batch, spatial..., channels], at the points of a grid, [batch, any spatial..., coordinates].
// Coordinates run from -1 to 1, and the innermost axis's comes first. It computes in float32.
type GridSample struct {
	Mode         Interpolation // not InterpolateArea
	Padding      SamplePadding
	AlignCorners bool // -1 and 1 are the middle of the outermost pixels, not their edge
}

func (GridSample) Spec() graph.Spec { return graph.Spec{Name: "GridSample", Inputs: 2, Outputs: 1} }

func (GridSample) Infer(in []graph.Desc) []graph.Desc {
	x, grid := in[0], in[1]
	if grid.Rank() < 1 {
		return kit.One(kit.DescribeRank(x.DType, x.Rank()))
	}
	out := graph.Describe(x.DType, grid.Shape...)
	out.Shape[grid.Rank()-1] = x.Dim(-1)
	return kit.One(out)
}

func (GridSample) Cost(_, out []graph.Desc) float64 { return 16 * op.Elements(out[0]) }

func (o GridSample) Run(c *op.Call) error {
	x, grid, last := c.In(0), c.In(1), c.In(0).Rank()-1
	if last < 2 || grid.Rank() != x.Rank() || grid.Shape()[0] != x.Shape()[0] || grid.Shape()[last] != last-1 {
		return errors.New("want a grid with the input's rank and batch, and a coordinate for each spatial axis")
	}
	var room kit.Dims
	channels := x.Shape()[last]
	y := c.Alloc(tensor.Float32, append(append(room[:0], grid.Shape()[:last]...), channels)...)
	if y.Len() > 0 {
		job := gridJob{
			sampler: newSampler(o.Mode, x.Shape()[1:last], 1), dst: kit.Raw[float32](y), src: kit.AsFloat32(c, x), grid: kit.AsFloat32(c, grid),
			channels: channels, points: grid.Shape()[1:last].Len(),
		}
		job.padding, job.alignCorners = o.Padding, o.AlignCorners
		kit.RunJob(c, y.Len()/channels, job.taps()*(10+channels/8), job)
	}
	c.Set(0, kit.AsType(c, y, x.DType()))
	return nil
}

// gridJob's items are points.
type gridJob struct {
	sampler
	dst, src, grid   []float32
	channels, points int // of one image
}

func (j gridJob) Run(lo, hi int) {
	size := tensor.Shape(j.lengths[:j.spatial]).Len() * j.channels
	eachImage(lo, hi, j.points, func(image, lo, hi int) {
		j.sample(j.dst[lo*j.channels:hi*j.channels], j.src[image*size:], j.channels, func(i int) samplePoint {
			p := samplePoint{weight: 1}
			for axis, length := range j.lengths[:j.spatial] {
				if v := j.grid[(lo+i+1)*j.spatial-1-axis] + 1; j.alignCorners {
					p.at[axis] = v / 2 * float32(length-1)
				} else {
					p.at[axis] = (float32(v*float32(length)) - 1) / 2
				}
			}
			return p
		})
	})
}

// AffineGrid gives the grid with which GridSample applies affine maps. Inputs: the maps, [batch, n, n+1], and
// the size of the result as (batch, channels, n spatial lengths).
type AffineGrid struct{ AlignCorners bool }

func (AffineGrid) Spec() graph.Spec { return graph.Spec{Name: "AffineGrid", Inputs: 2, Outputs: 1} }

func (AffineGrid) Infer(in []graph.Desc) []graph.Desc {
	size := kit.DescribeFromShape(in[0].DType, in[1])
	if size.Rank() < 3 {
		return kit.OnlyType(in[0].DType)
	}
	return kit.One(graph.Describe(size.DType, slices.Concat(size.Shape[:1], size.Shape[2:], []int{size.Rank() - 2})...))
}

func (o AffineGrid) Run(c *op.Call) error {
	size := kit.AppendInts(nil, c.In(1))
	n := len(size) - 2
	if n < 1 || !c.In(0).Shape().Equal(tensor.Shape{size[0], n, n + 1}) {
		return fmt.Errorf("the maps do not suit the size %v", size)
	}
	grid := c.Alloc(tensor.Float64, slices.Concat(size[:1], size[2:], []int{n})...)
	dst, maps := kit.Raw[float64](grid), kit.AsFloat64(c, c.In(0))
	c.Parallel(len(dst)/n, 20*n, func(lo, hi int) {
		point := make([]float64, n)
		for i := lo; i < hi; i++ {
			image := i
			for axis := range point {
				length := size[len(size)-1-axis]
				point[axis], image = o.coordinate(image%length, length), image/length
			}
			for axis := range point {
				row := maps[(image*n+axis)*(n+1):]
				dst[i*n+axis] = row[n]
				for k, v := range point {
					dst[i*n+axis] += row[k] * v
				}
			}
		}
	})
	c.Set(0, kit.AsType(c, grid, c.In(0).DType()))
	return nil
}

func (o AffineGrid) coordinate(index, length int) float64 {
	if o.AlignCorners && length > 1 {
		return 2*float64(index)/float64(length-1) - 1
	}
	return float64(2*index+1)/float64(length) - 1
}
