//go:build !purego

package kernels

// channelsPerRegister is 0 without vector instructions.
func channelsPerRegister() int { return [...]int{neon: 4}[active] }

func wholeRegisters(values int) int { return values >> 2 }

func (a *poolingArgs) run(kind poolingKind) {
	switch kind {
	case poolingSum:
		poolingSumNEON(a)
	case poolingMax:
		poolingMaxNEON(a)
	default:
		poolingMinNEON(a)
	}
}

func (a *poolingArgs) runNarrow(kind poolingKind, channels int) {
	a.outer, a.srcOuter, a.dstOuter = channels, 4, 4
	switch kind {
	case poolingSum:
		poolingSumNarrowNEON(a)
	case poolingMax:
		poolingMaxNarrowNEON(a)
	default:
		poolingMinNarrowNEON(a)
	}
}

//go:noescape
func poolingSumNEON(args *poolingArgs)

//go:noescape
func poolingSumNarrowNEON(args *poolingArgs)

//go:noescape
func poolingMaxNEON(args *poolingArgs)

//go:noescape
func poolingMaxNarrowNEON(args *poolingArgs)

//go:noescape
func poolingMinNEON(args *poolingArgs)

//go:noescape
func poolingMinNarrowNEON(args *poolingArgs)
