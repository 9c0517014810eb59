package kernels

import "sync"

// ConvFilter is a convolution's weights, packed for the method that suits them.
type ConvFilter struct {
	groups   []Packed // a depthwise filter has one, with a column for each channel
	winograd *winograd
	line     *lineWinograd
	memory   floatBuffer

	abreast *ConvFilter // used instead, when the output's width allows
	pixels  int         // of that one
}

// PackConvFilter packs w for any convolution with the channels, groups, kernel,
// strides and dilations of s. The output's size, unless that is zero, helps to
// choose the method.
func PackConvFilter(w []float32, s *ConvShape) *ConvFilter {
	if method := chooseWinograd(s); method != nil {
		return &ConvFilter{groups: []Packed{*method.packFilter(w, s.In, s.Out)}, winograd: method}
	}
	if method := chooseLineWinograd(s); method != nil {
		return &ConvFilter{groups: []Packed{*packMixedTaps(w, method.filter, s.Taps(), s.In, s.Out)}, line: method}
	}
	if worthPairing(s) {
		filter := &ConvFilter{groups: make([]Packed, 1)}
		filter.groups[0].RepackForPairs(Matrix{Data: w, Stride: s.Out}, s.Taps()*s.In, s.Out)
		return filter
	}
	filter := packDirectFilter(w, s)
	if pixels := pixelsAbreast(s); pixels > 1 {
		filter.abreast = packAbreast(w, s, pixels)
	}
	return filter
}

// worthPairing asks more of a convolution than of a product: its rows may have to be gathered, and a small one gains nothing on a busy core.
func worthPairing(s *ConvShape) bool {
	pixels := s.Axes[0].Output * s.Axes[1].Output * s.Axes[2].Output
	return s.Groups == 1 && (pixels == 0 || pixels >= leastPairedRows) && min(s.Taps()*s.In, s.Out) >= 5*leastPairedSide
}

func packDirectFilter(w []float32, s *ConvShape) *ConvFilter {
	filter := new(ConvFilter)
	filter.packDirect(w, s)
	return filter
}

var spareFilters = sync.Pool{New: func() any { return new(ConvFilter) }}

// BorrowConvFilter quickly packs a filter that will be used once, and then released.
func BorrowConvFilter(w []float32, s *ConvShape) *ConvFilter {
	filter, _ := spareFilters.Get().(*ConvFilter)
	filter.packDirect(w, s)
	return filter
}

// Release gives back a borrowed filter.
func (f *ConvFilter) Release() { spareFilters.Put(f) }

func (f *ConvFilter) packDirect(w []float32, s *ConvShape) {
	groups, depth := s.Groups, s.Taps()*s.In/s.Groups
	if s.depthwise() {
		groups = 1
	}
	out := s.Out / groups
	size := depth * wholeVectors(out)
	memory := f.memory.sized(groups * size)
	f.groups = f.groups[:0]
	for group := range groups {
		f.groups = append(f.groups, Packed{depth: depth, columns: out, width: panelWidth(out), data: memory[group*size:]})
		f.groups[group].setRows(0, Matrix{Data: w[group*out:], Stride: s.Out}, depth)
	}
}
