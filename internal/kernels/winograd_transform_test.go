package kernels

import (
	"fmt"
	"testing"
)

func TestWinogradTransformsMatchTheirTwins(t *testing.T) {
	forEachISA(t, func(t *testing.T) {
		d := newDice(t)
		for trial := range 200 {
			m, channels := []*winograd{&winograd2, &winograd4}[trial%2], wholeVectors(d.between(1, 70))
			grid := func(side int) pixelGrid {
				g := pixelGrid{columnStep: channels + d.IntN(2)*d.IntN(20)}
				g.rowStep = side*g.columnStep + d.IntN(2)*d.IntN(20)
				g.data = d.operand((side-1)*(g.rowStep+g.columnStep) + channels)
				return g
			}
			check := func(dst pixelGrid, matrix [][]float32, src pixelGrid, bias []float32, kernel func()) {
				want := dst
				want.data = append([]float32(nil), dst.data...)
				transformGo(matrix, &want, &src, channels, bias)
				kernel()
				checkSums(t, fmt.Sprintf("tile %d, %d channels", m.tile, channels), dst.data, widened(want.data), 200)
			}
			src, spread, tile, bias := grid(m.side()), grid(m.side()), grid(m.tile), d.operand(channels)
			check(spread, m.input, src, nil, func() { m.transformInput(spread, src, channels) })
			check(tile, m.output, src, bias, func() { m.transformOutput(tile, src, bias) })
		}
	})
}
