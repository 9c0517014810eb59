package kernels

// pixelGrid is a square of pixels, each a run of channels.
type pixelGrid struct {
	data                []float32
	rowStep, columnStep int
}

func (g *pixelGrid) pixel(row, column, channels int) []float32 {
	return g.data[row*g.rowStep+column*g.columnStep:][:channels]
}

// check panics unless the grid holds side×side pixels.
func (g *pixelGrid) check(side, channels int) {
	_ = g.data[(side-1)*(g.rowStep+g.columnStep)+channels-1]
}

// transformInput sets dst to Bᵀ src B. The channels fill whole vectors.
func (m *winograd) transformInput(dst, src pixelGrid, channels int) {
	dst.check(m.side(), channels)
	src.check(m.side(), channels)
	if !transformInputVector(m.tile, &dst, &src, channels) {
		transformGo(m.input, &dst, &src, channels, nil)
	}
}

// transformOutput sets dst to Aᵀ src A + bias. The bias fills whole vectors.
func (m *winograd) transformOutput(dst, src pixelGrid, bias []float32) {
	dst.check(m.tile, len(bias))
	src.check(m.side(), len(bias))
	if !transformOutputVector(m.tile, &dst, &src, bias) {
		transformGo(m.output, &dst, &src, len(bias), bias)
	}
}

// transformGo sets dst to t src tᵀ + bias, a few channels at a time.
func transformGo(t [][]float32, dst, src *pixelGrid, channels int, bias []float32) {
	const batch = 32
	for first := 0; first < channels; first += batch {
		n := min(batch, channels-first)
		for i, down := range t {
			var half [6][batch]float32
			for k, factor := range down {
				for j := range down {
					addMultiple(half[j][:n], factor, src.pixel(k, j, channels)[first:])
				}
			}
			for j, across := range t {
				out := dst.pixel(i, j, channels)[first:][:n]
				clear(out)
				if bias != nil {
					copy(out, bias[first:])
				}
				for k, factor := range across {
					addMultiple(out, factor, half[k][:])
				}
			}
		}
	}
}

func addMultiple(sums []float32, factor float32, xs []float32) {
	if factor == 0 {
		return
	}
	for i, x := range xs[:len(sums)] {
		sums[i] += factor * x
	}
}
