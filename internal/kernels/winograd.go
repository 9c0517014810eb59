package kernels

// winograd is one of Winograd's methods for 3×3 kernels. It computes a tile of
// m×m outputs as Aᵀ[(G w Gᵀ) ⊙ (Bᵀ x B)]A from the (m+2)² inputs x under it. Over
// all channels that is (m+2)² matrix products, where the direct way takes 9m².
type winograd struct {
	tile   int         // m
	input  [][]float32 // Bᵀ
	filter [][]float64 // G
	output [][]float32 // Aᵀ
}

var winograd2 = winograd{
	tile:   2,
	input:  [][]float32{{1, 0, -1, 0}, {0, 1, 1, 0}, {0, -1, 1, 0}, {0, -1, 0, 1}},
	filter: [][]float64{{1, 0, 0}, {.5, .5, .5}, {.5, -.5, .5}, {0, 0, 1}},
	output: [][]float32{{1, 1, 1, 0}, {0, 1, -1, 1}},
}

// winograd4 interpolates at 0, ±a, ±b and infinity. These points lose less to
// rounding than the textbook's ±1 and ±2. The assembly has them too.
var winograd4 = func() winograd {
	const (
		a, b   = 0.625, 1.5
		aa, bb = a * a, b * b
		ga, gb = 1 / (2 * aa * (aa - bb)), 1 / (2 * bb * (bb - aa))
	)
	return winograd{
		tile: 4,
		input: [][]float32{
			{aa * bb, 0, -aa - bb, 0, 1, 0},
			{0, -a * bb, -bb, a, 1, 0},
			{0, a * bb, -bb, -a, 1, 0},
			{0, -b * aa, -aa, b, 1, 0},
			{0, b * aa, -aa, -b, 1, 0},
			{0, aa * bb, 0, -aa - bb, 0, 1},
		},
		filter: [][]float64{
			{1 / (aa * bb), 0, 0},
			{ga, ga * a, ga * aa},
			{ga, -ga * a, ga * aa},
			{gb, gb * b, gb * bb},
			{gb, -gb * b, gb * bb},
			{0, 0, 1},
		},
		output: [][]float32{
			{1, 1, 1, 1, 1, 0},
			{0, a, -a, b, -b, 0},
			{0, aa, aa, bb, bb, 0},
			{0, aa * a, -aa * a, bb * b, -bb * b, 1},
		},
	}
}()

// chooseWinograd returns the method that is fastest for s, or nil for the direct
// one. Larger tiles save more products but have larger filters, and wide layers,
// whose images are small, are bound by reading those.
func chooseWinograd(s *ConvShape) *winograd {
	for _, axis := range s.Axes[1:] {
		if axis.Kernel != 3 || axis.Stride != 1 || axis.Dilation != 1 || axis.Output > 0 && axis.Output < 6 {
			return nil
		}
	}
	pixels, weights := s.Axes[1].Output*s.Axes[2].Output, s.In*s.Out
	switch {
	case s.Axes[0] != UnitAxis || s.Groups > 1 || s.In < 16 || s.Out < 16 || active == neon:
		return nil
	case pixels > 0 && pixels*weights < 1<<17:
		return nil
	case pixels >= 24*24 && weights <= 512*512, weights <= 192*192 && (pixels == 0 || pixels >= 12*12):
		return &winograd4
	case pixels >= 12*12 && weights <= 512*512, weights <= 384*256:
		return &winograd2
	default:
		return nil
	}
}

// MayUseWinograd reports whether a filter for s would be packed for Winograd's method on a large enough image.
func MayUseWinograd(s ConvShape) bool {
	line := chooseLineWinograd(&s)
	s.Axes[1].Output, s.Axes[2].Output = 0, 0
	return line != nil || chooseWinograd(&s) != nil
}

// side is the length of a tile's input.
func (m *winograd) side() int { return m.tile + 2 }

// packFilter returns the [in, out] matrix for each element of G w Gᵀ, each below the last.
func (m *winograd) packFilter(w []float32, in, out int) *Packed {
	points := m.side() * m.side()
	mix := make([]float32, 0, points*9)
	for _, down := range m.filter {
		for _, across := range m.filter {
			for tap := range 9 {
				mix = append(mix, float32(down[tap/3]*across[tap%3]))
			}
		}
	}
	return packMixedTaps(w, mix, 9, in, out)
}

// packMixedTaps packs an [in, out] matrix for each row of mix, which weighs the taps of w.
func packMixedTaps(w, mix []float32, taps, in, out int) *Packed {
	points := len(mix) / taps
	packed := newPacked(points*in, out)
	for column := 0; column < out; column += packed.width {
		data, columns, stride := packed.panelAt(column)
		for channel := range in {
			product := Product{
				Rows: points, Depth: taps, Columns: columns,
				A: Matrix{Data: mix, Stride: taps}, B: Matrix{Data: w[channel*out+column:], Stride: in * out},
				C: data[channel*stride:], CStride: in * stride,
			}
			product.RunAll()
		}
	}
	return packed
}
