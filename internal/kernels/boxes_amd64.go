//go:build !purego

package kernels

func (l *Boxes) anyOverlapsVector(b *Box, threshold float32) (found, ok bool) {
	switch groups := len(l.values) / boxGroupSize; {
	case groups > 0 && active == avx512:
		return anyOverlapsAVX512(&l.values[0], groups, &b[0], threshold), true
	case groups > 0 && active == avx2:
		return anyOverlapsAVX2(&l.values[0], groups, &b[0], threshold), true
	default:
		return false, false
	}
}

//go:noescape
func anyOverlapsAVX512(list *float32, groups int, box *float32, threshold float32) bool

//go:noescape
func anyOverlapsAVX2(list *float32, groups int, box *float32, threshold float32) bool
