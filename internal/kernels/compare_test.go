package kernels

import (
	"slices"
	"testing"
)

func (d dice) bools(t *testing.T, n int) []bool {
	values := make([]bool, n)
	for i := range values {
		values[i] = d.flip()
	}
	return guarded(t, values)
}

func TestCompareMatchesItsTwin(t *testing.T) {
	forEachISA(t, func(t *testing.T) {
		d := newDice(t)
		for c := CmpLess; c <= CmpIntNotEqual; c++ {
			for range 60 {
				rows, columns := d.between(1, 4), d.between(1, 150)
				a, b := d.repeating(t, rows, columns), d.repeating(t, rows, columns)
				for i := 0; i < len(b.Data); i += 3 { // make some equal
					b.Data[i] = a.Data[i%len(a.Data)]
				}
				got, want := d.bools(t, rows*columns), make([]bool, rows*columns)
				withISA(portable, func() { c.Compare(want, columns, a, b) })
				c.Compare(got, columns, a, b)
				if !slices.Equal(got, want) {
					t.Fatalf("comparison %d of %v and %v gives %v, want %v", c, a, b, got, want)
				}
			}
		}
	})
}

func TestSelectMatchesItsTwin(t *testing.T) {
	forEachISA(t, func(t *testing.T) {
		d := newDice(t)
		for range 200 {
			rows, columns := d.between(1, 4), d.between(1, 150)
			a, b, rowStep := d.repeating(t, rows, columns), d.repeating(t, rows, columns), columns*d.IntN(2)
			holds, got, want := d.bools(t, (rows-1)*rowStep+columns), d.spiced(t, rows*columns), make([]float32, rows*columns)
			withISA(portable, func() { Select(want, columns, holds, rowStep, a, b) })
			Select(got, columns, holds, rowStep, a, b)
			if !slices.Equal(as[int32](got), as[int32](want)) {
				t.Fatalf("selecting from %v and %v by %v gives %v, want %v", a, b, holds, got, want)
			}
		}
	})
}
