package kernels

// A convolution with few output channels would leave much of each vector empty. It computes some neighbouring
// pixels abreast instead, as the channels of one pixel of a convolution with a longer kernel and stride.
const abreastColumns = 16

// pixelsAbreast returns how many pixels to compute abreast, which is one if that would not pay.
func pixelsAbreast(s *ConvShape) int {
	const most, leastWidth = 8, 32
	w, pixels := &s.Axes[2], 1
	if s.Groups > 1 || w.Kernel < 3 || w.Stride > 1 || w.Dilation > 1 || 0 < w.Output && w.Output < leastWidth {
		return 1
	}
	for 2*pixels*s.Out <= abreastColumns && pixels < most && w.Output%(2*pixels) == 0 {
		pixels *= 2
	}
	return pixels
}

// abreast returns the convolution that gives so many pixels of s as one.
func (s ConvShape) abreast(pixels int) ConvShape {
	w := &s.Axes[2]
	s.Out, w.Output, w.Kernel, w.Stride = s.Out*pixels, w.Output/pixels, w.Kernel+pixels-1, pixels
	return s
}

// packAbreast packs a copy of w for each pixel, shifted along the kernel's rows.
func packAbreast(w []float32, s *ConvShape, pixels int) *ConvFilter {
	wide := s.abreast(pixels)
	shifted := make([]float32, wide.Taps()*s.In*wide.Out)
	run, wideRun := s.Axes[2].Kernel*s.In, wide.Axes[2].Kernel*s.In
	for row := range s.Taps() / s.Axes[2].Kernel {
		for pixel := range pixels {
			CopyRows(shifted[(row*wideRun+pixel*s.In)*wide.Out+pixel*s.Out:], wide.Out, w[row*run*s.Out:], s.Out, run, s.Out)
		}
	}
	filter := packDirectFilter(shifted, &wide)
	filter.pixels = pixels
	return filter
}

// goAbreast turns c into the convolution of pixels abreast, if it has a filter for that and its lines divide.
func (c *Conv) goAbreast() {
	if f := c.Filter.abreast; f != nil && c.Axes[2].Output%f.pixels == 0 {
		c.ConvShape, c.Filter = c.abreast(f.pixels), f
	}
}

// repeatedEpilogue returns c's epilogue with its channels' values once for each pixel abreast.
func (c *Conv) repeatedEpilogue(w *workspace) Epilogue {
	e := c.Epilogue
	if c.Filter.pixels <= 1 {
		return e
	}
	room := w.strip.sized(2 * abreastColumns)
	for i, values := range [...]*[]float32{&e.Bias, &e.Activation.Slopes} {
		if channels := c.Out / c.Filter.pixels; len(*values) >= channels {
			repeated := room[i*abreastColumns:][:c.Out]
			CopyRows(repeated, channels, *values, 0, c.Filter.pixels, channels)
			*values = repeated
		}
	}
	return e
}
