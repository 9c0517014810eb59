package kernels

import (
	"slices"
	"testing"
)

func TestConvChainGivesTheBitsOfItsStages(t *testing.T) {
	forEachISA(t, func(t *testing.T) {
		d := newDice(t)
		for range 30 {
			chain := ConvChain{Len: d.between(2, MaxChain)}
			batch, size, channels := d.between(1, 2), [2]int{d.between(20, 60), d.between(20, 60)}, d.between(2, 5)
			x := d.operand(batch * size[0] * size[1] * channels)
			chain.Stages[0].X = x
			for i := range chain.Len {
				s := ConvShape{Batch: batch, In: channels, Out: []int{3, 5, 48}[d.IntN(3)], Groups: 1, Axes: [3]ConvAxis{UnitAxis}}
				if channels == 48 {
					s.Out, s.Groups = 48, []int{48, 12}[d.IntN(2)]
				}
				for j := range size {
					a := ConvAxis{Input: size[j], Kernel: d.between(1, 3), Stride: 1 + d.IntN(4)/3, Dilation: d.between(1, 2), Pad: d.IntN(3)}
					a.Output = max((a.Input+a.Pad+d.IntN(3)-(a.Kernel-1)*a.Dilation-1)/a.Stride+1, 1)
					s.Axes[1+j], size[j] = a, a.Output
				}
				_, w, y := d.convOperands(&s)
				alone := Conv{ConvShape: s, X: x, Y: y, Filter: BorrowConvFilter(w, &s), Epilogue: d.epilogue(s.Out, len(y))}
				if i < chain.Len-1 {
					alone.Residual = nil
				}
				chain.Stages[i] = Conv{ConvShape: s, X: chain.Stages[i].X, Filter: alone.Filter, Epilogue: alone.Epilogue}
				for chunk := range alone.Split(1) {
					alone.Run(chunk)
				}
				x, channels = y, s.Out
			}
			if first := &chain.Stages[0]; d.flip() {
				planes, size := d.operand(len(first.X)), len(first.X)/batch
				for i, v := range first.X {
					planes[i/size*size+i%first.In*(size/first.In)+i%size/first.In] = v
				}
				chain.Planar, first.X = true, planes
			}
			got := d.operand(len(x))
			chain.Stages[chain.Len-1].Y = got
			runEveryWay(t, &chain, got)
			if !slices.Equal(got, x) {
				t.Fatalf("a chain of %d that ends with %+v differs", chain.Len, chain.Stages[chain.Len-1].ConvShape)
			}
		}
	})
}
