package kernels

import (
	"math"
	"slices"
	"testing"
)

func TestConversionsMatchTheirTwins(t *testing.T) {
	forEachISA(t, func(t *testing.T) {
		d := newDice(t)
		for _, n := range []int{0, 7, 8, 77, LongestCall + 19} {
			halves, bytes, floats := make([]uint16, n), make([]uint8, n), d.spiced(t, n)
			for i := range n {
				halves[i], bytes[i] = uint16(i&math.MaxUint16), uint8(i&math.MaxUint8)
			}
			for name, convert := range map[string]func(dst []float32){
				"halves": func(dst []float32) { WidenHalves(dst, guarded(t, halves)) },
				"bytes":  func(dst []float32) { WidenBytes(dst, guarded(t, bytes)) },
				"there and back": func(dst []float32) {
					narrow := guarded(t, halves)
					NarrowToHalves(narrow, floats)
					WidenHalves(dst, narrow)
				},
			} {
				got := d.spiced(t, n)
				want := slices.Clone(got)
				withISA(portable, func() { convert(want) })
				convert(got)
				checkElements(t, name, got, want, 0, 0)
			}
		}
	})
}
