package kernels

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

// forEachPairingISA is forEachISA with products paired, whether or not that pays on this CPU.
func forEachPairingISA(t *testing.T, test func(*testing.T)) {
	defer func(previous bool) { pairsPay = previous }(pairsPay)
	pairsPay = true
	for _, set := range supportedISAs() {
		if set == portable || set == avx512 {
			t.Run(set.String(), func(t *testing.T) { withISA(set, func() { test(t) }) })
		}
	}
}

func (d dice) denseProduct(rows, depth, columns int) *Product {
	m := &Product{Rows: rows, Depth: depth, Columns: columns, B: d.matrix(depth, columns), CStride: columns}
	m.A.Stride = depth + d.IntN(3)
	m.A.Data, m.C = d.operand((rows-1)*m.A.Stride+depth), d.operand(rows*columns)
	return m
}

func (m *Product) packForPairs() (paired bool) {
	m.PackedB = new(Packed)
	m.PackedB.RepackForPairs(m.B, m.Depth, m.Columns)
	return m.paired()
}

func (m *Product) rowOfA(i int) []float32 { return m.A.from(i, 0).Data[:m.Depth] }

func (m *Product) exactSum(i, j int) (sum float64) {
	for k, x := range m.rowOfA(i) {
		sum += float64(x) * float64(m.B.from(k, j).Data[0])
	}
	return sum
}

func TestPairedProductMatchesItsDefinition(t *testing.T) {
	forEachPairingISA(t, func(t *testing.T) {
		d := newDice(t)
		for trial := range 24 {
			rows, depth, columns := d.between(leastPairedRows, 30), d.between(128, 150), d.between(leastPairedSide, 150)
			switch trial % 8 {
			case 0:
				depth = d.between(maxPairedDepth-2, 3*maxPairedDepth)
			case 1:
				rows = d.between(200, 400)
			}
			m := d.denseProduct(rows, depth, columns)
			if m.Epilogue = d.epilogue(columns, len(m.C)); m.Residual != nil && d.flip() {
				m.Residual = m.C
			}
			if d.flip() {
				clear(m.rowOfA(d.IntN(rows))[:d.IntN(depth)])
				clear(m.rowOfA(d.IntN(rows)))
			}
			if !m.packForPairs() {
				t.Fatal("the product is not paired")
			}
			m.PackedB.data, m.PackedB.pairing.excess = guarded(t, m.PackedB.data), guarded(t, m.PackedB.pairing.excess)
			want := make([]float64, len(m.C))
			for at := range want {
				want[at] = m.wantAt(m.exactSum(at/columns, at%columns), at, at%columns)
			}
			runEveryWay(t, m, m.C)
			checkSums(t, fmt.Sprintf("%dx%dx%d, activation %d", rows, depth, columns, m.Activation.Kind), m.C, want, depth)
		}
	})
}

func TestPairedProductIsAboutAsAccurateAsAPlainOne(t *testing.T) {
	inputs := map[string]func(x float32, k int) float32{
		"centred":  func(x float32, _ int) float32 { return x },
		"positive": func(x float32, _ int) float32 { return x + 1 },
		"huge":     func(x float32, _ int) float32 { return x * 1e8 },
		"tiny":     func(x float32, _ int) float32 { return x * 1e-8 },
		"extreme":  func(x float32, _ int) float32 { return x * 1e-30 },
		"outliers": func(x float32, k int) float32 { return x * []float32{1000, 1}[min(k%200, 1)] },
	}
	forEachPairingISA(t, func(t *testing.T) {
		for name, input := range inputs {
			m := newDice(t).denseProduct(20, 700, 64)
			for i := range m.Rows {
				for k, x := range m.rowOfA(i) {
					m.rowOfA(i)[k] = input(x, k)
				}
			}
			rootSquareError := func() (total float64) {
				m.RunAll()
				for at, got := range m.C {
					total = math.Hypot(total, float64(got)-m.exactSum(at/m.Columns, at%m.Columns))
				}
				return total
			}
			plain := rootSquareError()
			if !m.packForPairs() {
				t.Fatal("the product is not paired")
			}
			paired := rootSquareError()
			if !(paired <= 2*plain) {
				t.Errorf("%s inputs: the error is %g with pairs, and %g without", name, paired, plain)
			}
		}
	})
}

func TestPairedProductKeepsItsRowsApart(t *testing.T) {
	forEachPairingISA(t, func(t *testing.T) {
		m := newDice(t).denseProduct(20, 130, 64)
		row := func(i int) []float32 { return slices.Clone(m.C[i*m.Columns:][:m.Columns]) }
		m.packForPairs()
		m.RunAll()
		ordinary := row(4)
		m.rowOfA(3)[0], m.rowOfA(5)[7] = float32(math.Inf(1)), float32(math.NaN())
		clear(m.rowOfA(6))
		m.RunAll()
		checkElements(t, "an ordinary row", row(4), ordinary, 0, 0)
		for j := range m.Columns {
			got := []float32{row(3)[j], row(5)[j], row(6)[j]}
			checkElements(t, "unusual rows", got, []float32{float32(m.exactSum(3, j)), float32(math.NaN()), 0}, 0, 0)
		}
	})
}

func TestUnevenWeightsAreNotPaired(t *testing.T) {
	weights := map[string]func(x float32, k, j int) float32{
		"a small row":    func(x float32, k, _ int) float32 { return x * []float32{0.01, 1}[min(k, 1)] },
		"a small column": func(x float32, _, j int) float32 { return x * []float32{0.01, 1}[min(j, 1)] },
		"a large column": func(x float32, _, j int) float32 { return x * []float32{100, 1}[min(j, 1)] },
		"a band":         func(x float32, k, j int) float32 { return x * []float32{1, 0}[min((k+j)%64/32, 1)] },
		"an infinity":    func(x float32, k, j int) float32 { return x / float32(min(k+j, 1)) },
		"zeros":          func(float32, int, int) float32 { return 0 },
	}
	forEachPairingISA(t, func(t *testing.T) {
		d := newDice(t)
		for name, weight := range weights {
			m := d.denseProduct(20, 128, 64)
			if !m.packForPairs() {
				t.Fatal("even weights are not paired")
			}
			for at := range 128 * 64 {
				element := m.B.from(at/64, at%64).Data
				element[0] = weight(element[0], at/64, at%64)
			}
			if m.packForPairs() {
				t.Errorf("weights with %s are paired", name)
			}
		}
	})
}
