//go:build !purego && (amd64 || arm64)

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
		a.runNarrow(kind, p.Channels)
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
