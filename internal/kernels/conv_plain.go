package kernels

// The convolutions in this file are plain loops for any type of number. Each
// adds to its first argument, and reports its multiplications to progress as it goes.

// eachFilterRow calls visit for every row of a group's filter at every pixel it
// meets, with the offsets of its input element, first weight and first output.
func (s *ConvShape) eachFilterRow(progress func(work int), visit func(x, w, y int)) {
	in, out := s.In/s.Groups, s.Out/s.Groups
	for m := range s.tapRows() {
		for i := range m.count {
			progress(s.In * out)
			x, y := (m.input+i*s.Axes[2].Stride)*s.In, (m.output+i)*s.Out
			for group := range s.Groups {
				for c := range in {
					visit(x+group*in+c, (m.tap*in+c)*s.Out+group*out, y+group*out)
				}
			}
		}
	}
}

// PlainConv adds the convolution of x by w to y.
func PlainConv[T number](y, x, w []T, s *ConvShape, progress func(work int)) {
	out := s.Out / s.Groups
	s.eachFilterRow(progress, func(xAt, wAt, yAt int) {
		for j, weight := range w[wAt:][:out] {
			y[yAt+j] += x[xAt] * weight
		}
	})
}

// PlainConvTranspose adds to x the gradient of the convolution's input, where y
// is that of its output.
func PlainConvTranspose[T number](x, y, w []T, s *ConvShape, progress func(work int)) {
	out := s.Out / s.Groups
	s.eachFilterRow(progress, func(xAt, wAt, yAt int) {
		for j, weight := range w[wAt:][:out] {
			x[xAt] += y[yAt+j] * weight
		}
	})
}

// PlainConvFilterGradient adds to w the gradient of the filter, where y is that
// of the output.
func PlainConvFilterGradient[T number](w, x, y []T, s *ConvShape, progress func(work int)) {
	out := s.Out / s.Groups
	s.eachFilterRow(progress, func(xAt, wAt, yAt int) {
		for j, gradient := range y[yAt:][:out] {
			w[wAt+j] += x[xAt] * gradient
		}
	})
}
