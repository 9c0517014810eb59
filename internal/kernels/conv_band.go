package kernels

import "slices"

// paddedInput is a convolution's input as if its padding were there. In it,
// every tap lies at one offset from every output pixel, so the kernels meet no
// edges. Only the band of it that one chunk reads is ever made.
type paddedInput struct {
	x        []float32
	axes     [3]ConvAxis
	channels int    // of x
	repeat   int    // copies of each channel, for a depth multiplier
	extent   [3]int // in pixels
	copied   bool   // otherwise it is x itself

	pixelSize int  // in floats
	only      span // if not empty, the only channels that a band gets
	planeSize int  // unless zero, x has a plane for each channel
}

// newPaddedInput reads x in place if it can. A kernel that reads whole vectors of channels says so.
func newPaddedInput(x []float32, axes [3]ConvAxis, channels, repeat int, readsVectors bool) paddedInput {
	in := paddedInput{x: x, axes: axes, channels: channels, repeat: repeat, pixelSize: channels * repeat}
	in.copied = repeat > 1 || readsVectors && wholeVectors(channels) != channels
	for i := range axes {
		in.copied = in.copied || axes[i].Pad != 0 || axes[i].inputExtent() > axes[i].Input
	}
	for i := range axes {
		in.extent[i] = axes[i].Input
		if in.copied {
			in.extent[i] = axes[i].inputExtent()
		}
	}
	return in
}

// readPlanes says that x is one image whose channels lie so far apart. Each band then makes pixels of them as it pads.
func (in *paddedInput) readPlanes(size int) {
	in.planeSize, in.copied = size, true
	for i := range in.axes {
		in.extent[i] = in.axes[i].inputExtent()
	}
}

// origin returns the padded pixel under an output pixel's first tap.
func (in *paddedInput) origin(pixel int) int {
	d, h, w := &in.axes[0], &in.axes[1], &in.axes[2]
	line, x := pixel/w.Output, pixel%w.Output
	plane, y := line/h.Output, line%h.Output
	image, z := plane/d.Output, plane%d.Output
	return ((image*in.extent[0]+z*d.Stride)*in.extent[1]+y*h.Stride)*in.extent[2] + x*w.Stride
}

// tapPixel returns how many padded pixels a tap lies past the first.
func (in *paddedInput) tapPixel(z, y, x int) int {
	return (z*in.axes[0].Dilation*in.extent[1]+y*in.axes[1].Dilation)*in.extent[2] + x*in.axes[2].Dilation
}

// halo is how many padded pixels the last tap lies past the first.
func (in *paddedInput) halo() int {
	return in.tapPixel(in.axes[0].Kernel-1, in.axes[1].Kernel-1, in.axes[2].Kernel-1)
}

// minChunk is the number of output pixels whose band is mostly their own, not halo.
func (in *paddedInput) minChunk() int {
	if !in.copied {
		return 1
	}
	return 2 * in.halo() / (in.axes[0].Stride * in.axes[1].Stride * in.axes[2].Stride)
}

// tapOffsets appends the offsets of the first few taps of every kernel row.
func (in *paddedInput) tapOffsets(offsets []int, perRow int) []int {
	for z := range in.axes[0].Kernel {
		for y := range in.axes[1].Kernel {
			for x := range perRow {
				offsets = append(offsets, in.tapPixel(z, y, x)*in.pixelSize)
			}
		}
	}
	return offsets
}

// evenlySpaced reports whether the origins of some output pixels, which span that distance, are each a stride
// apart. Those in one line are. Across lines, it is certain only where no step can be shorter than the stride.
func (in *paddedInput) evenlySpaced(pixels span, distance int) bool {
	w := &in.axes[2]
	if w.Stride == 1 {
		return distance == pixels.len()-1
	}
	return pixels.first%w.Output+pixels.len() <= w.Output
}

// rowOffsets appends the offset of each output pixel in a band that starts at padded pixel base.
func (in *paddedInput) rowOffsets(offsets []int, pixels span, base int) []int {
	width, step := in.axes[2].Output, in.axes[2].Stride*in.pixelSize
	for pixel := pixels.first; pixel < pixels.end; {
		offset := (in.origin(pixel) - base) * in.pixelSize
		done, count := len(offsets), min(width-pixel%width, pixels.end-pixel)
		offsets = slices.Grow(offsets, count)[:done+count]
		line := offsets[done:]
		for i := range line {
			line[i] = offset
			offset += step
		}
		pixel += count
	}
	return offsets
}

// oneBand returns the first of some output pixels: those of as many images as one band should hold.
// A few outputs of each image may lie in a great deal of padding.
func (in *paddedInput) oneBand(pixels span) span {
	const mostFloats = 1 << 22
	imageSize := in.extent[0] * in.extent[1] * in.extent[2] * in.pixelSize
	if in.copied && pixels.len()*imageSize > mostFloats {
		outputs := in.axes[0].Output * in.axes[1].Output * in.axes[2].Output
		pixels.end = min(pixels.end, (pixels.first/outputs+max(mostFloats/imageSize, 1))*outputs)
	}
	return pixels
}

// band returns the padded pixels that some output pixels read, and the index of the first.
func (in *paddedInput) band(pixels span, buffer *floatBuffer) (band []float32, base int) {
	if !in.copied {
		return in.x, 0
	}
	d, h, w := &in.axes[0], &in.axes[1], &in.axes[2]
	base, end := in.origin(pixels.first), in.origin(pixels.end-1)+in.halo()+1
	if inside := in.unpadded(base, end); inside != nil {
		return inside, base
	}
	size := in.pixelSize
	band = buffer.sized((end-base)*size + cacheLine) // room for the last vector
	line := base / in.extent[2]
	image, z, y := line/in.extent[1]/in.extent[0], line/in.extent[1]%in.extent[0], line%in.extent[1]
	zeros := 0 // where the padding not yet written starts
	for start := line * in.extent[2]; start < end; start += in.extent[2] {
		inZ, inY := z-d.Pad, y-h.Pad
		first, last := max(start+max(w.Pad, 0), base), min(start+min(w.Pad+w.Input, in.extent[2]), end)
		if inZ >= 0 && inZ < d.Input && inY >= 0 && inY < h.Input && first < last {
			source := ((image*d.Input+inZ)*h.Input+inY)*w.Input + first - start - w.Pad
			clear(band[zeros : (first-base)*size])
			zeros = (last - base) * size
			in.copyPixels(band[(first-base)*size:zeros], source)
		}
		y++
		if y == in.extent[1] {
			y, z = 0, z+1
			if z == in.extent[0] {
				z, image = 0, image+1
			}
		}
	}
	clear(band[zeros:])
	return band, base
}

// unpadded returns some padded pixels where they lie in x, if they are part of one line of a sequence. Otherwise it returns nil.
func (in *paddedInput) unpadded(base, end int) []float32 {
	if in.axes[0] != UnitAxis || in.axes[1] != UnitAxis || in.pixelSize != in.channels || in.planeSize > 0 || in.only.len() > 0 {
		return nil
	}
	w := &in.axes[2]
	image, first := base/in.extent[2], base%in.extent[2]-w.Pad
	if last := first + end - base; first < 0 || (w.Input-last)*in.channels < cacheLine || last+w.Pad > in.extent[2] { // with room for the last vector
		return nil
	}
	return in.x[(image*w.Input+first)*in.channels:]
}

// copyPixels fills dst with the pixels of x from the given one on.
func (in *paddedInput) copyPixels(dst []float32, first int) {
	if in.planeSize > 0 {
		Transpose(dst, in.channels, in.x[first:], in.planeSize, in.channels, len(dst)/in.channels)
		return
	}
	src := in.x[first*in.channels:]
	if in.only.len() > 0 {
		CopyRows(dst, in.pixelSize, src[in.only.first:], in.channels, len(dst)/in.pixelSize, in.only.len())
		return
	}
	if in.repeat == 1 {
		copy(dst, src[:len(dst)])
		return
	}
	for i, x := range src[:len(dst)/in.repeat] {
		for j := range in.repeat {
			dst[i*in.repeat+j] = x
		}
	}
}
