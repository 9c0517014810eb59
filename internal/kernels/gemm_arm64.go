//go:build !purego

package kernels

func (p *panel) dispatch() {
	switch {
	case active != neon || p.paired():
		p.computeGo()
	case p.depthwise && p.columns > 12:
		depthwisePanel4NEON(p)
	case p.depthwise && p.columns > 8:
		depthwisePanel3NEON(p)
	case p.depthwise && p.columns > 4:
		depthwisePanel2NEON(p)
	case p.depthwise:
		depthwisePanel1NEON(p)
	case p.columns > 12:
		densePanel4NEON(p)
	case p.columns > 8:
		densePanel3NEON(p)
	case p.columns > 4:
		densePanel2NEON(p)
	default:
		densePanel1NEON(p)
	}
}

func (s *rowScaling) dispatch() { s.runGo() }

//go:noescape
func depthwisePanel4NEON(p *panel)

//go:noescape
func depthwisePanel3NEON(p *panel)

//go:noescape
func depthwisePanel2NEON(p *panel)

//go:noescape
func depthwisePanel1NEON(p *panel)

//go:noescape
func densePanel4NEON(p *panel)

//go:noescape
func densePanel3NEON(p *panel)

//go:noescape
func densePanel2NEON(p *panel)

//go:noescape
func densePanel1NEON(p *panel)
