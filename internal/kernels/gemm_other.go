//go:build purego || !(amd64 || arm64)

package kernels

func (p *panel) dispatch() { p.computeGo() }

func (s *rowScaling) dispatch() { s.runGo() }
