package integer

import (
	"iter"

	"github.com/gerun/gerun/internal/kernels"
)

// stretch is output pixels that lie in one line, and whose windows meet the padding in the same way.
type stretch struct {
	pixel, count int
	image        int
	z, y, x      int // where the first window starts in the input
}

// stretches divides a range of output pixels into stretches of at most longest.
func stretches(s *kernels.ConvShape, first, end, longest int) iter.Seq[stretch] {
	return func(yield func(stretch) bool) {
		d, h, w := &s.Axes[0], &s.Axes[1], &s.Axes[2]
		lastInside := w.Input - 1 - (w.Kernel-1)*w.Dilation
		for pixel := first; pixel < end; {
			line, column := pixel/w.Output, pixel%w.Output
			next := stretch{image: line / h.Output / d.Output, z: line/h.Output%d.Output*d.Stride - d.Pad, y: line%h.Output*h.Stride - h.Pad}
			for ; column < w.Output && pixel < end; column, pixel = column+next.count, pixel+next.count {
				next.pixel, next.count, next.x = pixel, 1, column*w.Stride-w.Pad
				if next.x >= 0 && next.x <= lastInside {
					next.count = min((lastInside-next.x)/w.Stride+1, w.Output-column, end-pixel, longest)
				}
				if !yield(next) {
					return
				}
			}
		}
	}
}

// line returns the input line that a row of the kernel meets, or nil if that is padding.
func (t *stretch) line(s *kernels.ConvShape, x []byte, kernelZ, kernelY int) []byte {
	d, h, size := &s.Axes[0], &s.Axes[1], s.Axes[2].Input*s.In
	z, y := t.z+kernelZ*d.Dilation, t.y+kernelY*h.Dilation
	if z < 0 || z >= d.Input || y < 0 || y >= h.Input {
		return nil
	}
	return x[((t.image*d.Input+z)*h.Input+y)*size:][:size]
}

func isPointwise(s *kernels.ConvShape) bool {
	for _, a := range s.Axes {
		if a.Kernel != 1 || a.Pad != 0 || a.Output != a.Input || a.Stride != 1 && a.Output > 1 {
			return false
		}
	}
	return true
}

// patches returns what one group's filter meets at some output pixels: a row for each, of whole steps and of the
// signedness that the routines want. That is x itself if it can be.
func (c *Conv) patches(w *workspace, first, rows, group int) (x []byte, stride int) {
	depth, channels := c.depth(), c.In/len(c.Filter.groups)
	pointwise, flips := isPointwise(&c.ConvShape), c.X.Signed != c.Filter.isa.signed
	if pointwise && !flips && depth%stepDepth == 0 {
		return c.X.Data[first*c.In+group*channels:][:(rows-1)*c.In+depth], c.In
	}
	stride = roundUp(depth, stepDepth)
	x = w.patches.sized(rows * stride)
	copied := x
	switch {
	case pointwise && stride == c.In && channels == c.In:
		copied = c.X.Data[first*c.In:][:len(x)] // which only needs flipping
	case pointwise:
		w.copyRuns(c.Filter.isa, x, stride, c.X.Data[first*c.In+group*channels:], c.In, channels, rows)
	default:
		padding := w.padding.sized(c.Axes[2].Kernel * channels)
		fill(padding, byte(c.Zero))
		for t := range stretches(&c.ConvShape, first, first+rows, rows) {
			c.gather(w, x[(t.pixel-first)*stride:], stride, &t, group*channels, channels, padding)
		}
	}
	if flips {
		flipSigns(x, copied)
	}
	return x, stride
}

// gather copies some channels of a stretch's windows.
func (c *Conv) gather(w *workspace, dst []byte, stride int, t *stretch, channel, channels int, padding []byte) {
	across := &c.Axes[2]
	for z := range c.Axes[0].Kernel {
		for y := range c.Axes[1].Kernel {
			line := t.line(&c.ConvShape, c.X.Data, z, y)
			for tap := 0; tap < across.Kernel; {
				x, taps, src, srcStride := t.x+tap*across.Dilation, 1, padding, 0
				switch {
				case line == nil:
					taps = across.Kernel
				case x >= 0 && x < across.Input:
					src, srcStride = line[x*c.In+channel:], across.Stride*c.In
					if across.Dilation == 1 && channels == c.In {
						taps = min(across.Kernel-tap, across.Input-x)
					}
				}
				w.copyRuns(c.Filter.isa, dst, stride, src, srcStride, taps*channels, t.count)
				dst, tap = dst[taps*channels:], tap+taps
			}
		}
	}
}

// runCopy asks for count runs of bytes to be copied, at least one.
type runCopy struct {
	dst, src                            []byte
	dstStride, srcStride, length, count int
}

func (w *workspace) copyRuns(set *isa, dst []byte, dstStride int, src []byte, srcStride, length, count int) {
	r := &w.runCopy
	r.dst, r.src = dst[:(count-1)*dstStride+length], src[:(count-1)*srcStride+length]
	r.dstStride, r.srcStride, r.length, r.count = dstStride, srcStride, length, count
	set.copyRuns(r)
}

// copyRunsGo moves a short run as two pieces that overlap, which saves a call.
func copyRunsGo(r *runCopy) {
	dst, src, dstStride, srcStride, length, count := r.dst, r.src, r.dstStride, r.srcStride, r.length, r.count
	switch {
	case length > 32 || length < 4:
		for i := range count {
			copy(dst[i*dstStride:][:length], src[i*srcStride:])
		}
	case length > 16:
		for i := range count {
			to, from := dst[i*dstStride:][:length], src[i*srcStride:][:length]
			head, tail := [16]byte(from), [16]byte(from[length-16:])
			*(*[16]byte)(to), *(*[16]byte)(to[length-16:]) = head, tail
		}
	case length < 8:
		for i := range count {
			to, from := dst[i*dstStride:][:length], src[i*srcStride:][:length]
			*(*[4]byte)(to), *(*[4]byte)(to[length-4:]) = [4]byte(from), [4]byte(from[length-4:])
		}
	default:
		for i := range count {
			to, from := dst[i*dstStride:][:length], src[i*srcStride:][:length]
			head, tail := [8]byte(from), [8]byte(from[length-8:])
			*(*[8]byte)(to), *(*[8]byte)(to[length-8:]) = head, tail
		}
	}
}
