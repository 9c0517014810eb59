package integer

import (
	"bytes"
	"math"
	"slices"

	"github.com/gerun/gerun/internal/kernels"
)

// Filter is the packed weights of a convolution or a product. Any number of kernels may use it at once.
type Filter struct {
	isa    *isa
	totals []int32 // of each column's weights, less their zero point

	depthwise []int16 // see window.weights
	quads     []byte  // see window.quads; nil if there is no routine for them

	groups [][]panel // perhaps fewer than the convolution has: see joinedGroups
	// A column whose weights, less their zero point, do not fit a signed byte is stored with a shift.
	// Each sum then lacks its row's total times the column's entry here. It is nil if no column has one.
	shifts []int32
	ones   *panel // gives a row's total
}

// Weights are a filter, [kernel..., In/Groups, Out], with no zero point, or one, or one for each output channel.
type Weights struct {
	Bytes
	Zeros []int32
}

// Pack packs weights for the shape's channels, groups and kernel. It takes longer, to make a faster filter, if that is reused.
func Pack(w Weights, s *kernels.ConvShape, reused bool) *Filter {
	f := &Filter{isa: active, totals: make([]int32, s.Out)}
	if isDepthwise(s) {
		f.packDepthwise(w, s.Taps(), s.Out)
		return f
	}
	signed, groups := f.centre(w, s.Out, reused), s.Groups/joinedGroups(s)
	if groups < s.Groups {
		signed = f.blockDiagonal(signed, s)
	}
	m := matrix{stride: s.Out, depth: s.Taps() * s.In / groups, columns: s.Out / groups}
	if f.isa.narrow && m.depth > mostNarrowDepth {
		f.isa = portable
	}
	for group := range groups {
		m.data = signed[group*m.columns:]
		f.groups = append(f.groups, m.pack(f.isa, reused))
	}
	ones := bytes.Repeat([]byte{1}, roundUp(m.depth, stepDepth))
	if f.shifts != nil {
		f.ones = &(&matrix{ones, 1, m.depth, 1}).pack(f.isa, false)[0]
	}
	f.addUpColumns(ones, m.depth)
	return f
}

// narrowestGroup is the number of columns under which a group would leave most of a register idle.
const narrowestGroup = 16

func isDepthwise(s *kernels.ConvShape) bool {
	return s.Groups == s.In && s.Groups == s.Out && s.Groups >= windowChannels
}

// joinedGroups is how many narrow groups are computed as one, with zeros for the weights between them.
func joinedGroups(s *kernels.ConvShape) int {
	joined := max(narrowestGroup/(s.Out/s.Groups), 1)
	for s.Groups%joined != 0 {
		joined--
	}
	return joined
}

// PackedSize bounds the bytes that Pack takes. It is the same on every machine, so that all refuse the same models.
func PackedSize(s *kernels.ConvShape) int {
	if isDepthwise(s) {
		return (2*roundUp(s.Taps(), 2) + roundUp(s.Taps(), stepDepth)) * roundUp(s.Out, windowChannels)
	}
	const halves = 2
	groups := s.Groups / joinedGroups(s)
	return halves * groups * roundUp(s.Taps()*s.In/groups, stepDepth) * roundUp(s.Out/groups, narrowestGroup)
}

// centre returns the weights as signed bytes, less their zero points where that fits. It sets f.shifts for the rest.
func (f *Filter) centre(w Weights, columns int, reused bool) []byte {
	mask, centres := byte(flip(w.Signed)), bytes.Repeat([]byte{signBit}, columns)
	symmetric := w.Signed && !slices.ContainsFunc(w.Zeros, func(zero int32) bool { return zero != 0 })
	if reused && !symmetric { // for a single use, looking takes longer than the shifts do
		fitCentres(centres, w)
	}
	for i, centre := range centres {
		if shift := int32(centre) - broadcast(w.Zeros, i) - int32(mask); shift != 0 {
			if f.shifts == nil {
				f.shifts = make([]int32, columns+blockColumns) // routines read whole registers
			}
			f.shifts[i] = shift
		}
	}
	allMiddle := bytes.Count(centres, []byte{signBit}) == columns
	if allMiddle && w.Signed {
		return w.Data
	}
	signed := make([]byte, len(w.Data))
	if allMiddle {
		flipSigns(signed, w.Data)
		return signed
	}
	for at := 0; at < len(signed); at += columns {
		for i, v := range w.Data[at:][:columns] {
			signed[at+i] = v ^ mask - centres[i]
		}
	}
	return signed
}

// fitCentres finds for each column the unsigned level nearest to its zero point, from which all its weights are a signed byte away.
func fitCentres(centres []byte, w Weights) {
	mask := byte(flip(w.Signed))
	least, most := bytes.Repeat([]byte{math.MaxUint8}, len(centres)), make([]byte, len(centres))
	for row := range slices.Chunk(w.Data, len(centres)) {
		for i, v := range row {
			least[i], most[i] = min(least[i], v^mask), max(most[i], v^mask)
		}
	}
	for i := range centres {
		zero := broadcast(w.Zeros, i) + int32(mask)
		centres[i] = byte(min(max(zero, int32(most[i])-math.MaxInt8), int32(least[i])-math.MinInt8))
	}
}

// blockDiagonal returns the filter of the joined groups.
func (f *Filter) blockDiagonal(weights []byte, s *kernels.ConvShape) []byte {
	joined, in, out := joinedGroups(s), s.In/s.Groups, s.Out/s.Groups
	wide := make([]byte, 0, joined*len(weights))
	for row := range s.Taps() * joined * in {
		tap, member, channel := row/(joined*in), row/in%joined, row%in
		for column, w := range weights[(tap*in+channel)*s.Out:][:s.Out] {
			if column/out%joined != member {
				w = byte(-broadcast(f.shifts, column))
			}
			wide = append(wide, w)
		}
	}
	return wide
}

// addUpColumns sets f.totals, by multiplying a row of ones.
func (f *Filter) addUpColumns(ones []byte, depth int) {
	w := borrowWorkspace()
	defer w.release()
	columns, width, sums := len(f.totals)/len(f.groups), f.isa.panelColumns(), w.sums.sized(blockColumns)
	for group, panels := range f.groups {
		for i := range panels {
			w.tile.multiply(f.isa, sums, noSums, ones, 0, 1, &panels[i])
			copy(f.totals[group*columns+i*width:(group+1)*columns], sums[:width])
		}
	}
	for i := range f.totals {
		f.totals[i] += int32(depth) * broadcast(f.shifts, i)
	}
}
