//go:build !purego

package kernels

// poolingArgs is outer × inner windows, each of one register's channels. Steps count bytes.
type poolingArgs struct {
	dst, src                  *float32
	lanes                     *int32
	outer, srcOuter, dstOuter int
	inner, srcInner, dstInner int
	rows, rowStep             int
	columns, columnStep       int
	start, scale              float32
}

var laneMasks = [32]int32{-1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1}

// firstLanes tells a narrow routine how many lanes to use.
func firstLanes(count int) *int32 { return &laneMasks[len(laneMasks)/2-count] }

// channelsPerRegister is 0 without vector instructions.
func channelsPerRegister() int { return [...]int{avx2: 8, avx512: 16}[active] }

// wholeRegisters shifts, since a division costs as much as a short row's work.
func wholeRegisters(values int) int { return values >> [...]uint{avx2: 3, avx512: 4}[active] }

func (p *Pooling) runVector(kind poolingKind, dst, src []float32, start, scale float32) bool {
	lanes := channelsPerRegister()
	if lanes == 0 {
		return false
	}
	a := poolingArgs{
		dst: &dst[0], src: &src[0], start: start, scale: scale,
		outer: 1, srcOuter: 4 * lanes, dstOuter: 4 * lanes,
		inner: p.Pixels, srcInner: 4 * p.PixelStep, dstInner: 4 * p.Channels,
		rows: p.Rows, rowStep: 4 * p.RowStep, columns: p.Columns, columnStep: 4 * p.ColumnStep,
	}
	if p.Channels < lanes {
		a.lanes = firstLanes(p.Channels)
		a.runNarrow(kind)
		return true
	}
	if last := p.Channels - lanes; p.Channels&(lanes-1) != 0 { // the last register overlaps the one before
		a.dst, a.src = &dst[last], &src[last]
		a.run(kind)
		a.dst, a.src = &dst[0], &src[0]
	}
	a.outer = wholeRegisters(p.Channels)
	if a.outer >= min(4, p.Pixels) {
		a.outer, a.inner = a.inner, a.outer
		a.srcOuter, a.srcInner = a.srcInner, a.srcOuter
		a.dstOuter, a.dstInner = a.dstInner, a.dstOuter
	}
	a.run(kind)
	return true
}

func (a *poolingArgs) run(kind poolingKind) {
	switch wide := active == avx512; {
	case kind == poolingSum && wide:
		poolingSumAVX512(a)
	case kind == poolingSum:
		poolingSumAVX2(a)
	case kind == poolingMax && wide:
		poolingMaxAVX512(a)
	case kind == poolingMax:
		poolingMaxAVX2(a)
	case wide:
		poolingMinAVX512(a)
	default:
		poolingMinAVX2(a)
	}
}

func (a *poolingArgs) runNarrow(kind poolingKind) {
	switch wide := active == avx512; {
	case kind == poolingSum && wide:
		poolingSumNarrowAVX512(a)
	case kind == poolingSum:
		poolingSumNarrowAVX2(a)
	case kind == poolingMax && wide:
		poolingMaxNarrowAVX512(a)
	case kind == poolingMax:
		poolingMaxNarrowAVX2(a)
	case wide:
		poolingMinNarrowAVX512(a)
	default:
		poolingMinNarrowAVX2(a)
	}
}

//go:noescape
func poolingSumAVX2(args *poolingArgs)

//go:noescape
func poolingSumAVX512(args *poolingArgs)

//go:noescape
func poolingSumNarrowAVX2(args *poolingArgs)

//go:noescape
func poolingSumNarrowAVX512(args *poolingArgs)

//go:noescape
func poolingMaxAVX2(args *poolingArgs)

//go:noescape
func poolingMaxAVX512(args *poolingArgs)

//go:noescape
func poolingMaxNarrowAVX2(args *poolingArgs)

//go:noescape
func poolingMaxNarrowAVX512(args *poolingArgs)

//go:noescape
func poolingMinAVX2(args *poolingArgs)

//go:noescape
func poolingMinAVX512(args *poolingArgs)

//go:noescape
func poolingMinNarrowAVX2(args *poolingArgs)

//go:noescape
func poolingMinNarrowAVX512(args *poolingArgs)
