//go:build !purego

package kernels

// dotArgs is whole groups of a Dots' rows. Distances are in bytes.
type dotArgs struct {
	dst, vectors, matrix *float32
	dstStride, stride    int
	groups, count, steps int
	// Each step fetches a few lines into the cache, from this far into the matrix, and then moves on.
	ahead, aheadStep int
}

// runVector returns how many rows it has done.
func (d *Dots) runVector() int {
	rows := d.Rows &^ (dotLanes - 1)
	if active < avx2 || rows == 0 || d.Count == 0 || d.Depth == 0 || d.Depth%dotLanes != 0 {
		return 0
	}
	_, _, _ = d.Results[d.Count*d.Rows-1], d.Vectors[d.Count*d.Depth-1], d.Matrix[(rows-1)*d.Stride+d.Depth-1]
	steps, groupBytes := d.Depth/dotLanes, 4*dotLanes*d.Stride
	dotsAVX2(&dotArgs{
		dst: &d.Results[0], vectors: &d.Vectors[0], matrix: &d.Matrix[0], dstStride: 4 * d.Rows, stride: 4 * d.Stride,
		groups: rows / dotLanes, count: d.Count, steps: steps, ahead: 2 * groupBytes, aheadStep: ceilDiv(groupBytes, steps*d.Count),
	})
	return rows
}

//go:noescape
func dotsAVX2(args *dotArgs)
