//go:build !purego

package kernels

// blendArgs is a run of a Blend's outputs, each of some registers' channels. Steps count bytes.
type blendArgs struct {
	dst, src, weights *float32
	indices, lanes    *int32
	outputs, vectors  int
	taps, tapStep     int
	pixelStep         int
	lastWindow        int // the last element from which a whole register can be read
	below             int // from the upper row to the lower
	down              float32
}

func (b *Blend) args(dst, src []float32, channels, first, outputs int) blendArgs {
	return blendArgs{
		dst: &dst[0], src: &src[0], weights: &b.weights[first], indices: &b.indices[first],
		outputs: outputs, taps: b.taps, tapStep: 4 * b.outputs, pixelStep: 4 * channels,
	}
}

func (b *Blend) applyVector(dst, src []float32, channels, lo, hi int) bool {
	lanes := channelsPerRegister()
	switch {
	case lanes == 0:
		return false
	case channels == 1 && hi-lo >= lanes:
		a := b.args(dst, src, 1, lo, wholeRegisters(hi-lo))
		a.lastWindow = b.inputs - lanes
		a.elements()
		if (hi-lo)&(lanes-1) != 0 { // the last register overlaps the one before
			a.dst, a.weights, a.indices, a.outputs = &dst[len(dst)-lanes], &b.weights[hi-lanes], &b.indices[hi-lanes], 1
			a.elements()
		}
	default:
		a := b.args(dst, src, channels, lo, hi-lo)
		a.coverChannels(dst, src, channels, false)
	}
	return true
}

func (b *Blend) bilinearVector(dst, src []float32, channels, below int, down float32) bool {
	if channelsPerRegister() == 0 {
		return false
	}
	a := b.args(dst, src, channels, 0, b.outputs)
	a.below, a.down = 4*below, down
	a.coverChannels(dst, src, channels, true)
	return true
}

func (a *blendArgs) coverChannels(dst, src []float32, channels int, bilinear bool) {
	lanes := channelsPerRegister()
	if channels < lanes {
		a.lanes = firstLanes(channels)
		a.runNarrow(bilinear, bilinear && channels <= 4)
		return
	}
	a.vectors = wholeRegisters(channels)
	a.run(bilinear)
	if channels&(lanes-1) != 0 { // the last register overlaps the one before
		a.dst, a.src, a.vectors = &dst[channels-lanes], &src[channels-lanes], 1
		a.run(bilinear)
	}
}

func (a *blendArgs) elements() {
	if active == avx512 {
		blendElementsAVX512(a)
	} else {
		blendElementsAVX2(a)
	}
}

func (a *blendArgs) run(bilinear bool) {
	switch wide := active == avx512; {
	case bilinear && wide:
		bilinearAVX512(a)
	case bilinear:
		bilinearAVX2(a)
	case wide:
		blendPixelsAVX512(a)
	default:
		blendPixelsAVX2(a)
	}
}

func (a *blendArgs) runNarrow(bilinear, colour bool) {
	switch wide := active == avx512; {
	case colour && wide:
		bilinearColourAVX512(a)
	case colour:
		bilinearColourAVX2(a)
	case bilinear && wide:
		bilinearNarrowAVX512(a)
	case bilinear:
		bilinearNarrowAVX2(a)
	case wide:
		blendPixelsNarrowAVX512(a)
	default:
		blendPixelsNarrowAVX2(a)
	}
}

//go:noescape
func blendElementsAVX2(args *blendArgs)

//go:noescape
func blendElementsAVX512(args *blendArgs)

//go:noescape
func blendPixelsAVX2(args *blendArgs)

//go:noescape
func blendPixelsAVX512(args *blendArgs)

//go:noescape
func blendPixelsNarrowAVX2(args *blendArgs)

//go:noescape
func blendPixelsNarrowAVX512(args *blendArgs)

//go:noescape
func bilinearAVX2(args *blendArgs)

//go:noescape
func bilinearAVX512(args *blendArgs)

//go:noescape
func bilinearNarrowAVX2(args *blendArgs)

//go:noescape
func bilinearNarrowAVX512(args *blendArgs)

//go:noescape
func bilinearColourAVX2(args *blendArgs)

//go:noescape
func bilinearColourAVX512(args *blendArgs)
