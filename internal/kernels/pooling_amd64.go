//go:build !purego

package kernels

var laneMasks = [32]int32{-1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1}

// firstLanes tells a narrow routine how many lanes to use.
func firstLanes(count int) *int32 { return &laneMasks[len(laneMasks)/2-count] }

// channelsPerRegister is 0 without vector instructions.
func channelsPerRegister() int { return [...]int{avx2: 8, avx512: 16}[active] }

// wholeRegisters shifts, since a division costs as much as a short row's work.
func wholeRegisters(values int) int { return values >> [...]uint{avx2: 3, avx512: 4}[active] }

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

func (a *poolingArgs) runNarrow(kind poolingKind, channels int) {
	a.lanes = firstLanes(channels)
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
