//go:build !purego

package kernels

func (p *panel) dispatch() {
	switch {
	case active == avx512 && (p.columns > 8 || p.paired()): // half a vector is quicker as a whole one of AVX2's
		p.lastMask = 0xffff >> (-p.columns & 15) // a bit for each lane
		p.computeAVX512()
	case active >= avx2 && !p.paired():
		p.lastMask = ^uint64(0) >> (8 * (-p.columns & 7)) // a byte for each lane
		p.computeAVX2()
	default:
		p.computeGo()
	}
}

func (p *panel) computeAVX512() {
	switch {
	case p.paired() && p.columns > 48:
		pairedPanel4AVX512(p)
	case p.paired() && p.columns > 32:
		pairedPanel3AVX512(p)
	case p.paired() && p.columns > 16:
		pairedPanel2AVX512(p)
	case p.paired():
		pairedPanel1AVX512(p)
	case p.depthwise && p.columns > 48:
		depthwisePanel4AVX512(p)
	case p.depthwise && p.columns > 32:
		depthwisePanel3AVX512(p)
	case p.depthwise && p.columns > 16:
		depthwisePanel2AVX512(p)
	case p.depthwise:
		depthwisePanel1AVX512(p)
	case p.columns > 48:
		densePanel4AVX512(p)
	case p.columns > 32:
		densePanel3AVX512(p)
	case p.columns > 16:
		densePanel2AVX512(p)
	default:
		densePanel1AVX512(p)
	}
}

func (p *panel) computeAVX2() {
	switch {
	case p.depthwise && p.columns > 8:
		depthwisePanel2AVX2(p)
	case p.depthwise:
		depthwisePanel1AVX2(p)
	case p.columns > 48:
		rowOfPanels8AVX2(p)
	case p.columns > 32:
		rowOfPanels6AVX2(p)
	case p.columns > 16:
		rowOfPanels4AVX2(p)
	case p.columns > 8:
		densePanel2AVX2(p)
	default:
		densePanel1AVX2(p)
	}
}

//go:noescape
func depthwisePanel4AVX512(p *panel)

//go:noescape
func depthwisePanel3AVX512(p *panel)

//go:noescape
func depthwisePanel2AVX512(p *panel)

//go:noescape
func depthwisePanel1AVX512(p *panel)

//go:noescape
func densePanel4AVX512(p *panel)

//go:noescape
func densePanel3AVX512(p *panel)

//go:noescape
func densePanel2AVX512(p *panel)

//go:noescape
func densePanel1AVX512(p *panel)

//go:noescape
func depthwisePanel2AVX2(p *panel)

//go:noescape
func depthwisePanel1AVX2(p *panel)

//go:noescape
func rowOfPanels8AVX2(p *panel)

//go:noescape
func rowOfPanels6AVX2(p *panel)

//go:noescape
func rowOfPanels4AVX2(p *panel)

//go:noescape
func densePanel2AVX2(p *panel)

//go:noescape
func densePanel1AVX2(p *panel)

//go:noescape
func pairedPanel4AVX512(p *panel)

//go:noescape
func pairedPanel3AVX512(p *panel)

//go:noescape
func pairedPanel2AVX512(p *panel)

//go:noescape
func pairedPanel1AVX512(p *panel)

func (s *rowScaling) dispatch() {
	if active == avx512 {
		scalePairedRowsAVX512(s)
	} else {
		s.runGo()
	}
}

//go:noescape
func scalePairedRowsAVX512(s *rowScaling)
