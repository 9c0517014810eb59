package kernels

import (
	"fmt"
	"slices"
	"testing"
)

func (d dice) convShape() ConvShape {
	s := ConvShape{Batch: d.between(1, 3), In: d.between(1, 9), Out: d.between(1, 70), Groups: 1}
	switch d.IntN(5) {
	case 0:
		s.Groups = d.between(2, 3)
		s.In, s.Out = s.Groups*d.between(2, 4), s.Groups*d.between(1, 20)
	case 1:
		s.Groups = []int{d.between(2, 80), 16}[d.IntN(2)]
		s.In, s.Out = s.Groups, s.Groups*[]int{1, 1, 3}[d.IntN(3)]
	}
	s.Axes = [3]ConvAxis{UnitAxis, UnitAxis, UnitAxis}
	rank := d.between(1, 3)
	for i := 3 - rank; i < 3; i++ {
		a := ConvAxis{Output: d.between(1, []int{200, 10, 3}[rank-1]), Kernel: d.between(1, 3), Stride: d.between(1, 3), Dilation: d.between(1, 2)}
		a.Input = a.inputExtent() + d.IntN(2)
		if d.flip() {
			a.Pad = d.between(-1, 3)
			a.Input = max(a.Input-a.Pad-d.IntN(3), 1)
		}
		s.Axes[i] = a
	}
	return s
}

// squareConv is a convolution that pads an image to keep its size, before striding.
func squareConv(side, kernel, stride, in, out, groups int) ConvShape {
	axis := ConvAxis{Input: side, Output: ceilDiv(side, stride), Kernel: kernel, Stride: stride, Dilation: 1, Pad: kernel / 2}
	return ConvShape{Batch: 1, In: in, Out: out, Groups: groups, Axes: [3]ConvAxis{UnitAxis, axis, axis}}
}

func (d dice) convOperands(s *ConvShape) (x, w, y []float32) {
	return d.operand(s.Batch * s.Axes[0].Input * s.Axes[1].Input * s.Axes[2].Input * s.In),
		d.operand(s.Taps() * s.In / s.Groups * s.Out), d.operand(s.OutputPixels() * s.Out)
}

// forEachConvShape tries many small shapes, and a few that need several blocks.
func forEachConvShape(t *testing.T, test func(t *testing.T, d dice, s ConvShape)) {
	forEachISA(t, func(t *testing.T) {
		d := newDice(t)
		for range 80 {
			test(t, d, d.convShape())
		}
		test(t, d, squareConv(5, 3, 1, 200, 70, 1))
		test(t, d, squareConv(5, 5, 2, 30, 300, 1))
		test(t, d, squareConv(60, 3, 1, 3, 10, 1))
		test(t, d, squareConv(20, 5, 1, 72, 72, 72))
		test(t, d, squareConv(12, 5, 2, 603, 603, 603))
	})
}

func TestPlainConvOnAWorkedExample(t *testing.T) {
	axis := ConvAxis{Input: 5, Output: 3, Kernel: 2, Stride: 2, Dilation: 2, Pad: 1}
	s := ConvShape{Batch: 1, In: 1, Out: 1, Groups: 1, Axes: [3]ConvAxis{UnitAxis, UnitAxis, axis}}
	y := make([]int32, 3)
	PlainConv(y, []int32{1, 2, 3, 4, 5}, []int32{10, 1}, &s, func(int) {})
	if want := []int32{2, 24, 40}; !slices.Equal(y, want) {
		t.Errorf("got %v, want %v", y, want)
	}
}

func checkConv(t *testing.T, d dice, s ConvShape, pack func(w []float32) *ConvFilter, slack int) {
	t.Helper()
	x, w, y := d.convOperands(&s)
	c := Conv{ConvShape: s, X: x, Y: y, Filter: pack(w), Epilogue: d.epilogue(s.Out, len(y))}
	want := make([]float64, len(y))
	PlainConv(want, widened(x), widened(w), &s, func(int) {})
	for i := range want {
		want[i] = c.wantAt(want[i], i, i%s.Out)
	}
	runEveryWay(t, &c, y)
	checkSums(t, fmt.Sprintf("%+v", s), y, want, slack*s.Taps()*s.In/s.Groups)
}

func TestConvMatchesThePlainLoops(t *testing.T) {
	forEachConvShape(t, func(t *testing.T, d dice, s ConvShape) {
		checkConv(t, d, s, func(w []float32) *ConvFilter { return BorrowConvFilter(w, &s) }, 1)
	})
}

func TestConvAbreastMatchesThePlainLoops(t *testing.T) {
	forEachISA(t, func(t *testing.T) {
		d := newDice(t)
		for trial := range 40 {
			s := squareConv(d.between(1, 4), d.between(3, 7), 1, d.between(1, 12), d.between(1, 8), 1)
			s.Batch, s.Axes[2].Input, s.Axes[2].Output = d.between(1, 2), d.between(30, 50), 0
			if d.flip() {
				s.Axes[1] = UnitAxis
			}
			unsized := s
			s.Axes[2].Output = 8*d.between(1, 6) + trial%4/3
			checkConv(t, d, s, func(w []float32) *ConvFilter {
				filter := PackConvFilter(w, &unsized)
				if filter.abreast == nil {
					t.Fatalf("%+v is packed for another method", s)
				}
				return filter
			}, 1)
		}
	})
}

func TestConvOfLongSequences(t *testing.T) {
	forEachISA(t, func(t *testing.T) {
		d := newDice(t)
		for trial := range 8 {
			axis := ConvAxis{Output: d.between(2000, 3000), Kernel: 3, Stride: d.between(1, 2), Dilation: d.between(1, 5), Pad: d.between(-1, 6)}
			axis.Input = axis.inputExtent() + d.between(-20, 20)
			s := ConvShape{Batch: 2, In: 10, Out: 10, Groups: []int{1, 10}[trial%2], Axes: [3]ConvAxis{UnitAxis, UnitAxis, axis}}
			checkConv(t, d, s, func(w []float32) *ConvFilter { return PackConvFilter(w, &s) }, 1)
		}
	})
}

func TestPairedConvMatchesThePlainLoops(t *testing.T) {
	forEachPairingISA(t, func(t *testing.T) {
		d := newDice(t)
		for _, s := range []ConvShape{
			squareConv(5, 1, 1, 320, 320, 1), squareConv(9, 1, 2, 400, 330, 1), squareConv(9, 3, 2, 50, 340, 1), squareConv(4, 7, 1, 7, 321, 1),
		} {
			checkConv(t, d, s, func(w []float32) *ConvFilter {
				filter := PackConvFilter(w, &s)
				if !filter.groups[0].pairing.allowed {
					t.Fatalf("%+v is packed for another method", s)
				}
				return filter
			}, 1)
		}
	})
}

func TestWinogradMatchesThePlainLoops(t *testing.T) {
	forEachISA(t, func(t *testing.T) {
		d := newDice(t)
		for trial := range 40 {
			s := squareConv(d.between(3, 14), 3, 1, d.between(16, 40), d.between(1, 80), 1)
			s.Batch, s.Axes[2].Pad, s.Axes[2].Output = d.between(1, 2), d.IntN(2), d.between(1, 20)
			if trial < 2 {
				s = squareConv(42, 3, 1, 16, 16, 1)
			}
			method := []*winograd{&winograd2, &winograd4}[trial%2]
			checkConv(t, d, s, func(w []float32) *ConvFilter {
				return &ConvFilter{groups: []Packed{*method.packFilter(w, s.In, s.Out)}, winograd: method}
			}, method.tile/2)
		}
	})
}

func TestLineWinogradMatchesThePlainLoops(t *testing.T) {
	forEachISA(t, func(t *testing.T) {
		d := newDice(t)
		for trial := range 15 {
			s := ConvShape{Batch: d.between(1, 2), In: d.between(64, 80), Out: d.between(64, 80), Groups: 1, Axes: [3]ConvAxis{UnitAxis, UnitAxis, UnitAxis}}
			s.Axes[d.IntN(3)] = ConvAxis{Input: 3, Output: 3, Kernel: 1, Stride: d.between(1, 2), Dilation: 1, Pad: d.IntN(2)}
			s.Axes[trial%3] = ConvAxis{Input: d.between(14, 30), Output: d.between(16, 30), Kernel: 3 + trial%5, Stride: 1, Dilation: 1, Pad: d.IntN(4)}
			checkConv(t, d, s, func(w []float32) *ConvFilter {
				filter := PackConvFilter(w, &s)
				if filter.line == nil {
					t.Fatalf("%+v is packed for another method", s)
				}
				return filter
			}, 2)
		}
	})
}

func TestConvTransposeMatchesThePlainLoops(t *testing.T) {
	forEachConvShape(t, func(t *testing.T, d dice, s ConvShape) {
		if last := &s.Axes[2]; d.IntN(3) == 0 {
			last.Stride, last.Dilation = last.Kernel, 1
		}
		x, w, y := d.convOperands(&s)
		c := ConvTranspose{ConvShape: s, X: x, Y: y, Filter: PackTransposedFilter(w, &s), Epilogue: d.epilogue(s.In, 0)}
		want := make([]float64, len(x))
		PlainConvTranspose(want, widened(y), widened(w), &s, func(int) {})
		for i := range want {
			want[i] = c.wantAt(want[i], i, i%s.In)
		}
		runEveryWay(t, &c, x)
		checkSums(t, fmt.Sprintf("%+v", s), x, want, s.Taps()*s.Out/s.Groups)
	})
}

func TestConvFilterGradientMatchesThePlainLoops(t *testing.T) {
	forEachConvShape(t, func(t *testing.T, d dice, s ConvShape) {
		x, w, y := d.convOperands(&s)
		want := make([]float64, len(w))
		PlainConvFilterGradient(want, widened(x), widened(y), &s, func(int) {})
		runEveryWay(t, &ConvFilterGradient{ConvShape: s, X: x, Y: y, W: w}, w)
		checkSums(t, fmt.Sprintf("%+v", s), w, want, s.OutputPixels())
	})
}
