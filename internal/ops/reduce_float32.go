package ops

import (
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// reduceFloat32 takes sums and extremes of lines that are not empty.
func reduceFloat32(c *op.Call, kind ReduceKind, dst, src []float32, l axisLines) {
	// Reducing in blocks bounds the rounding error, keeps few rows in flight, and gives the cores pieces to share.
	const rowBlock, columnBlock, stripWidth = 1 << 15, 32, 8192
	job := reduceJob{kind: kind, dst: dst, src: src, axisLines: l, block: l.length, strip: min(l.inner, stripWidth)}
	if l.inner == 1 {
		job.block = min(l.length, rowBlock)
	} else if l.length > 2*columnBlock {
		job.block = columnBlock
	}
	if job.blocks = (l.length + job.block - 1) / job.block; job.blocks > 1 {
		job.dst = op.Values[float32](c.Alloc(tensor.Float32, l.outer, job.blocks, l.inner))
	}
	runJob(c, (l.inner+job.strip-1)/job.strip*l.outer*job.blocks, 4+job.block*(job.strip+3)/8, job)
	if job.blocks > 1 {
		reduceFloat32(c, kind, dst, job.dst, axisLines{l.outer, job.blocks, l.inner})
	}
}

// reduceJob's items are [strips of the inner axis, outer, blocks of the reduced axis].
type reduceJob struct {
	axisLines
	kind                 ReduceKind
	dst, src             []float32
	block, blocks, strip int
}

func (j reduceJob) run(lo, hi int) {
	rows := j.outer * j.blocks
	for lo < hi {
		column, row := lo/rows*j.strip, lo%rows
		first := row % j.blocks * j.block
		p := kernels.Pooling{
			Pixels: 1, PixelStep: j.block * j.inner, Channels: min(j.strip, j.inner-column),
			Rows: 1, Columns: min(j.block, j.length-first), ColumnStep: j.inner,
		}
		if j.strip == j.inner && j.blocks == 1 {
			p.Pixels = hi - lo
		} else if j.strip == j.inner {
			p.Pixels = min(hi-lo, max((j.length-first)/j.block, 1))
		}
		dst, src := j.dst[row*j.inner+column:], j.src[(row/j.blocks*j.length+first)*j.inner+column:]
		switch {
		case j.inner == 1:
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
