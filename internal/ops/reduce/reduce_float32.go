package reduce

import (
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// reduceFloat32 takes sums and extremes of lines that are not empty.
func reduceFloat32(c *op.Call, kind ReduceKind, dst, src []float32, l kit.AxisLines) {
	// Reducing in blocks bounds the rounding error, keeps few rows in flight, and gives the cores pieces to share.
	const rowBlock, columnBlock, stripWidth = 1 << 15, 32, 8192
	job := reduceJob{kind: kind, dst: dst, src: src, AxisLines: l, block: l.Length, strip: min(l.Inner, stripWidth)}
	if l.Inner == 1 {
		job.block = min(l.Length, rowBlock)
	} else if l.Length > 2*columnBlock {
		job.block = columnBlock
	}
	job.blocks = (l.Length + job.block - 1) / job.block
	if job.blocks > 1 {
		job.dst = op.Values[float32](c.Alloc(tensor.Float32, l.Outer, job.blocks, l.Inner))
	}
	kit.RunJob(c, (l.Inner+job.strip-1)/job.strip*l.Outer*job.blocks, 4+job.block*(job.strip+3)/8, job)
	if job.blocks > 1 {
		reduceFloat32(c, kind, dst, job.dst, kit.AxisLines{Outer: l.Outer, Length: job.blocks, Inner: l.Inner})
	}
}

// reduceJob's items are [strips of the inner axis, outer, blocks of the reduced axis].
type reduceJob struct {
	kit.AxisLines
	kind                 ReduceKind
	dst, src             []float32
	block, blocks, strip int
}

func (j reduceJob) Run(lo, hi int) {
	rows := j.Outer * j.blocks
	for lo < hi {
		column, row := lo/rows*j.strip, lo%rows
		first := row % j.blocks * j.block
		p := kernels.Pooling{
			Pixels: 1, PixelStep: j.block * j.Inner, Channels: min(j.strip, j.Inner-column),
			Rows: 1, Columns: min(j.block, j.Length-first), ColumnStep: j.Inner,
		}
		if j.strip == j.Inner && j.blocks == 1 {
			p.Pixels = hi - lo
		} else if j.strip == j.Inner {
			p.Pixels = min(hi-lo, max((j.Length-first)/j.block, 1))
		}
		dst, src := j.dst[row*j.Inner+column:], j.src[(row/j.blocks*j.Length+first)*j.Inner+column:]
		switch {
		case j.Inner == 1:
			reduceRows(j.kind, dst[:p.Pixels], src, p.Columns)
		case j.kind == ReduceMax:
			p.Max(dst, src)
		case j.kind == ReduceMin:
			p.Min(dst, src)
		default:
			p.Sum(dst, src, 1)
		}
		lo += p.Pixels
	}
}

// shortestForVectors is the length of row from which a vector kernel pays for its call.
const shortestForVectors = 8

func reduceRows(kind ReduceKind, dst, src []float32, length int) {
	for i := range dst {
		switch row := src[i*length:][:length]; {
		case length < shortestForVectors:
			dst[i] = reduceLine(kind, row, length, 1)
		case kind == ReduceMax:
			dst[i] = kernels.Max(row)
		case kind == ReduceMin:
			dst[i] = kernels.Min(row)
		default:
			dst[i] = kernels.Sum(row)
		}
	}
}
