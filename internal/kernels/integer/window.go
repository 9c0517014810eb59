package integer

import (
	"sync/atomic"

	"github.com/gerun/gerun/internal/kernels"
)

// windowChannels is the number of channels that a window's routines take at a time, and the fewest that they accept.
// The last ones overlap those before them.
const windowChannels = 16

// window asks for a stretch of a depthwise convolution or of a pooling.
type window struct {
	taps                     [][]byte // what each meets at the first pixel; an even number of them
	pixels, stride, channels int
	flip                     int32
	odd                      bool // the last tap only repeats the first

	weights []int16 // for each windowChannels, for each two taps, for each channel, those two
	start   []int32 // for each channel
	sums    []int32
	bytes   []byte

	// The direct routine has these instead of weights, start and sums.
	quads      []byte  // for each band, for each four taps, for each channel, those four
	bandTerms  []int32 // for each band, what its sums start from and then the bits of their scales
	block      *block  // for its rounding
	lineStride int     // in x, from one line of results to the next

	sumBytes int // of one pixel
	channel  int // a routine's own counter, which starts at zero
}

// windowSums is how many sums are made before they are finished.
const windowSums = 4 << 10

// windowChunk returns the number of output pixels in a chunk.
func windowChunk(s *kernels.ConvShape, threads int) int {
	const leastWork, mostWork = 1 << 16, 1 << 22
	work := s.OutputPixels() * s.Out * s.Taps()
	threads = min(max(work/leastWork, 1), threads)
	return ceilDiv(s.OutputPixels(), roundUp(ceilDiv(work, mostWork), threads))
}

// eachWindow readies w.window for each stretch of some output pixels in turn, and calls do with its first pixel.
// A stretch has at most so many results, or else one pixel.
func (w *workspace) eachWindow(s *kernels.ConvShape, x Bytes, pad byte, first, end, most int, do func(pixel int)) {
	across, v := &s.Axes[2], &w.window
	longest := min(max(most/s.In, 1), ceilDiv(across.Input, across.Stride))
	v.stride, v.channels, v.flip, v.odd = across.Stride*s.In, s.In, flip(x.Signed), s.Taps()%2 != 0
	padding := w.padding.sized(max(longest-1, 0)*v.stride + s.In)
	fill(padding, pad)
	for t := range stretches(s, first, end, longest) {
		taps := v.taps[:0]
		for z := range s.Axes[0].Kernel {
			for y := range s.Axes[1].Kernel {
				line := t.line(s, x.Data, z, y)
				for tap := range across.Kernel {
					if at := t.x + tap*across.Dilation; line != nil && at >= 0 && at < across.Input {
						taps = append(taps, line[at*s.In:])
					} else {
						taps = append(taps, padding)
					}
				}
			}
		}
		if v.odd {
			taps = append(taps, taps[0])
		}
		v.taps, v.pixels, v.channel = taps, t.count, 0
		do(t.pixel)
	}
}

func (f *Filter) packDepthwise(w Weights, taps, channels int) {
	weight := func(tap, channel int) int32 {
		if tap >= taps {
			return 0
		}
		return w.at(tap*channels+channel) - broadcast(w.Zeros, channel)
	}
	for first := 0; first < channels; first += windowChannels {
		for tap := 0; tap < taps; tap += 2 {
			for i := range windowChannels {
				channel := min(first, channels-windowChannels) + i
				f.depthwise = append(f.depthwise, int16(weight(tap, channel)), int16(weight(tap+1, channel)))
			}
		}
	}
	if f.isa.direct != nil {
		f.quads = packQuads(weight, taps, channels)
	}
	for i := range taps * channels {
		f.totals[i%channels] += weight(i/channels, i%channels)
	}
}

func (c *Conv) runDepthwise(w *workspace, first, end int) {
	f, b, v := c.Filter, c.begin(w, c.Filter), &w.window
	v.start = c.aim(w, f, c.Zero+flip(c.X.Signed), 0, c.Out)
	if f.quads != nil && c.Bytes != nil {
		v.quads, v.bandTerms, v.block = f.quads, w.arrangeBandTerms(v.start, b.scales), b
		v.lineStride = c.Axes[1].Stride * c.Axes[2].Input * c.In
		w.eachWindow(&c.ConvShape, c.X, byte(c.Zero), first, end, 4*windowSums, func(pixel int) {
			v.bytes = c.Bytes[pixel*c.Out:][:v.pixels*c.Out]
			f.isa.direct.depthwise(v)
		})
		return
	}
	b.sums, b.sumStride = w.sums.sized(max(windowSums, c.Out)), c.Out
	v.weights, v.sums, v.sumBytes = f.depthwise, b.sums, 4*c.Out
	w.eachWindow(&c.ConvShape, c.X, byte(c.Zero), first, end, windowSums, func(pixel int) {
		f.isa.depthwise(v)
		b.rows = v.pixels
		c.finish(f.isa, b, pixel*c.Out)
	})
}

func depthwiseGo(v *window) {
	for pixel := range v.pixels {
		weights := v.weights
		for first := 0; first < v.channels; first += windowChannels {
			channel := min(first, v.channels-windowChannels)
			sums, at := v.sums[pixel*v.channels+channel:][:windowChannels], pixel*v.stride+channel
			copy(sums, v.start[channel:])
			for tap := 0; tap < len(v.taps); tap, weights = tap+2, weights[2*windowChannels:] {
				a, b := v.taps[tap][at:][:windowChannels], v.taps[tap+1][at:][:windowChannels]
				for i := range sums {
					sums[i] += (int32(a[i])^v.flip)*int32(weights[2*i]) + (int32(b[i])^v.flip)*int32(weights[2*i+1])
				}
			}
		}
	}
}

// MaxPool takes the greatest byte in each window. In and Out are the same. Split and Run are as for a Conv.
type MaxPool struct {
	kernels.ConvShape
	X Bytes
	Y []byte

	chunkRows int
}

// StopWhen does nothing, since every chunk is short.
func (p *MaxPool) StopWhen(*atomic.Bool) {}

// Split plans the work for a number of threads, and returns the number of chunks.
func (p *MaxPool) Split(threads int) int {
	p.chunkRows = windowChunk(&p.ConvShape, threads)
	return ceilDiv(p.OutputPixels(), p.chunkRows)
}

// Run computes one chunk.
func (p *MaxPool) Run(chunk int) {
	w := borrowWorkspace()
	defer w.release()
	maximum, least := active.maximum, byte(flip(p.X.Signed))
	if p.In < windowChannels {
		maximum = maximumGo
	}
	w.eachWindow(&p.ConvShape, p.X, least, chunk*p.chunkRows, min((chunk+1)*p.chunkRows, p.OutputPixels()), windowSums, func(pixel int) {
		w.window.bytes = p.Y[pixel*p.In:][:w.window.pixels*p.In]
		maximum(&w.window)
	})
}

func maximumGo(v *window) {
	mask := byte(v.flip)
	for pixel := range v.pixels {
		for channel := range v.channels {
			var most byte
			for _, tap := range v.taps {
				most = max(most, tap[pixel*v.stride+channel]^mask)
			}
			v.bytes[pixel*v.channels+channel] = most ^ mask
		}
	}
}
