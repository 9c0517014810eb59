package lowbit

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/x448/float16"

	"github.com/gerun/gerun/internal/kernels"
)

// withEachKernel runs test on the Go twins, and on each assembly that this CPU has.
func withEachKernel(t *testing.T, test func(*testing.T)) {
	hasAssembly, hasAVX512 := accelerated, useAVX512
	defer func() { accelerated, useAVX512 = hasAssembly, hasAVX512 }()
	for _, kernel := range slices.Compact([][2]bool{{false, false}, {hasAssembly, false}, {hasAssembly, hasAVX512}}) {
		accelerated, useAVX512 = kernel[0], kernel[1]
		t.Run(fmt.Sprintf("assembly=%t,AVX512=%t", accelerated, useAVX512), test)
	}
}

func randomFloats(r *rand.Rand, n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = 2*r.Float32() - 1
	}
	return values
}

// randomRows is now and then enough to have the weights widened.
func randomRows(r *rand.Rand) int { return []int{1, 1, 1, leastWidenedRows}[r.IntN(4)] + r.IntN(9) }

func randomNumbers(r *rand.Rand, format Format, n int) Numbers {
	data := make([]byte, n*format.Bits()/8)
	for i := range data {
		data[i] = byte(r.Uint32())
	}
	for i := 0; format > Levels8 && i < n; i++ {
		switch x := 2*r.Float32() - 1; format {
		case Float16:
			as[uint16](data)[i] = float16.Fromfloat32(x).Bits()
		case BFloat16:
			as[uint16](data)[i] = uint16(math.Float32bits(x) >> 16)
		default:
			as[float32](data)[i] = x
		}
	}
	return Numbers{format, data}
}

func randomBlocks(r *rand.Rand, format Format, depth, columns, blockSize int) *Blocks {
	b := &Blocks{Depth: depth, Columns: columns, BlockSize: blockSize}
	b.Levels, b.Scales = randomNumbers(r, format, columns*b.PerColumn()*blockSize), randomNumbers(r, Float32, columns*b.PerColumn())
	return b
}

// weight is the definition of the format.
func (b *Blocks) weight(row, column int) float32 {
	block, zero := row/b.BlockSize, float32(int(1)<<(b.Levels.Format.Bits()-1))
	if b.Groups != nil {
		block = int(b.Groups[row])
	}
	if b.Zeros.Data != nil {
		zero = b.Zeros.At(column*b.ZerosPerColumn() + block)
	}
	return (b.Levels.At(column*b.PerColumn()*b.BlockSize+row) - zero) * b.Scales.At(column*b.PerColumn()+block)
}

func (m *Product) runAll(threads int) {
	if len(m.Staged) < m.Room() {
		m.Staged = bytes.Repeat([]byte{0xff}, m.Room())
	}
	m.Stage(0, m.Rows)
	for chunk := range m.Split(threads) {
		m.Run(chunk)
	}
}

// roundedByBlock returns what the inputs stand for once they are rounded.
func roundedByBlock(a []float32, depth, blockSize int) (rounded []float32) {
	for row := range slices.Chunk(a, depth) {
		for block := range slices.Chunk(row, blockSize) {
			peak := max(slices.Max(block), -slices.Min(block))
			for _, x := range block {
				rounded = append(rounded, float32(math.RoundToEven(float64(x*(127/peak))))*(peak/127))
			}
		}
	}
	return rounded
}

func expectProduct(t *testing.T, m *Product, a []float32, weight func(row, column int) float32) {
	t.Helper()
	depth, columns := m.B.depth, m.B.columns
	m.C = make([]float32, m.Rows*columns)
	m.runAll(1)
	for i, got := range m.C {
		want, size := 0.0, 1.0
		for k := range depth {
			term := float64(a[i/columns*depth+k]) * float64(weight(k, i%columns))
			want, size = want+term, size+math.Abs(term)
		}
		if !(math.Abs(float64(got)-want) <= 2e-6*size) {
			t.Fatalf("%d rows of %d×%d in format %d, blocks of %d, rounded %t: element %d is %v, want %v",
				m.Rows, depth, columns, m.B.values.Format, m.B.blockSize, m.Rounded, i, got, want)
		}
	}
}

func TestProductsOfLevels(t *testing.T) {
	withEachKernel(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(1, 2))
		for range 300 {
			format, blockSize := Format(r.IntN(3)), []int{8, 16, 24, 32, 48, 64, 256}[r.IntN(7)]
			b := randomBlocks(r, format, []int{1 + r.IntN(300), 2 * blockSize}[r.IntN(2)], 1+r.IntN(1+r.IntN(200)), blockSize)
			b.Scales = randomNumbers(r, Float16+Format(r.IntN(3)), b.Columns*b.PerColumn())
			if kind := r.IntN(5); kind < 4 {
				b.Zeros.Format = []Format{format, format, Float16, Float32}[kind]
				b.Zeros = randomNumbers(r, b.Zeros.Format, b.Columns*b.ZerosPerColumn())
			}
			for grouped := r.IntN(5) == 0; grouped && len(b.Groups) < b.Depth; {
				b.Groups = append(b.Groups, int32(r.IntN(b.PerColumn())))
			}
			m := &Product{Rows: randomRows(r), B: b.Pack(), Rounded: r.IntN(2) == 0 && b.Groups == nil}
			m.A = randomFloats(r, m.Rows*b.Depth)
			if m.step() > 0 {
				expectProduct(t, m, roundedByBlock(m.A, b.Depth, blockSize), b.weight)
			} else {
				expectProduct(t, m, m.A, b.weight)
			}
			column, got := r.IntN(b.Columns), make([]float32, b.Depth)
			m.B.Column(got, column)
			for row := range got {
				if got[row] != b.weight(row, column) {
					t.Fatalf("weight (%d, %d) is %v, want %v", row, column, got[row], b.weight(row, column))
				}
			}
		}
	})
}

func TestProductsOfFloats(t *testing.T) {
	withEachKernel(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(3, 4))
		for range 100 {
			depth, columns, transposed := 1+r.IntN(70), 1+r.IntN(150), r.IntN(2) == 0
			values := randomNumbers(r, Float16+Format(r.IntN(2)), depth*columns)
			m := &Product{Rows: randomRows(r), B: PackFloats(values.Format, as[uint16](values.Data), depth, columns, transposed)}
			m.A = randomFloats(r, m.Rows*depth)
			expectProduct(t, m, m.A, func(row, column int) float32 {
				if transposed {
					return values.At(column*depth + row)
				}
				return values.At(row*columns + column)
			})
		}
	})
}

func TestAProductOfManyPatches(t *testing.T) {
	withEachKernel(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(11, 12))
		for _, blockSize := range []int{32, 2 * patchDepth} {
			b := randomBlocks(r, Levels4, 2*patchDepth+40, patchPanels*panelWidth+21, blockSize)
			m := &Product{Rows: leastWidenedRows + 1, B: b.Pack()}
			m.A = randomFloats(r, m.Rows*b.Depth)
			expectProduct(t, m, m.A, b.weight)
		}
	})
}

func TestThreadsDoNotChangeAProduct(t *testing.T) {
	const depth, columns = 320, 600
	withEachKernel(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(13, 14))
		halves := PackFloats(Float16, as[uint16](randomNumbers(r, Float16, depth*columns).Data), depth, columns, false)
		for _, weights := range []*Weights{randomBlocks(r, Levels4, depth, columns, 32).Pack(), halves} {
			for _, rows := range []int{1, tallTile + 1, leastWidenedRows} {
				one := Product{Rows: rows, A: randomFloats(r, rows*depth), B: weights, C: make([]float32, rows*columns)}
				three := one
				three.C = make([]float32, rows*columns)
				one.runAll(1)
				three.runAll(3)
				if !slices.Equal(one.C, three.C) {
					t.Errorf("%d rows in format %d differ between one thread and three", rows, weights.values.Format)
				}
			}
		}
	})
}

func TestTheLargestLevelsDoNotSaturate(t *testing.T) {
	withEachKernel(t, func(t *testing.T) {
		for _, format := range []Format{Levels4, Levels8} {
			for _, fill := range []byte{0, 0xff} {
				for _, x := range []float32{-1, 1} {
					b := randomBlocks(rand.New(rand.NewPCG(5, 6)), format, 256, 16, 128)
					b.Levels.Data = bytes.Repeat([]byte{fill}, len(b.Levels.Data))
					m := &Product{Rows: 5, A: slices.Repeat([]float32{x}, 5*256), B: b.Pack(), Rounded: true}
					expectProduct(t, m, m.A, b.weight)
				}
			}
		}
	})
}

func TestRoundingKeepsZerosAndNaNs(t *testing.T) {
	withEachKernel(t, func(t *testing.T) {
		b := randomBlocks(rand.New(rand.NewPCG(7, 8)), Levels4, 64, 1, 32)
		m := &Product{Rows: 2, A: make([]float32, 128), B: b.Pack(), C: make([]float32, 2), Rounded: true}
		m.A[100] = float32(math.NaN())
		m.runAll(1)
		if m.C[0] != 0 || !math.IsNaN(float64(m.C[1])) {
			t.Errorf("got %v, want 0 and NaN", m.C)
		}
	})
}

func TestChunksApplyTheEpilogueOnce(t *testing.T) {
	t.Run("widened", func(t *testing.T) { checkEpilogue(t, false) })
	t.Run("in tiles", func(t *testing.T) { checkEpilogue(t, true) })
}

func checkEpilogue(t *testing.T, rounded bool) {
	t.Helper()
	const rows, depth, columns = mostWidenedRows + 14, 1024, 90
	r := rand.New(rand.NewPCG(9, 10))
	plain := Product{Rows: rows, A: randomFloats(r, rows*depth), B: randomBlocks(r, Levels4, depth, columns, 32).Pack(), C: make([]float32, rows*columns)}
	plain.Rounded = rounded
	plain.runAll(1)
	m := plain
	m.C, m.Bias, m.Residual, m.Gate = make([]float32, rows*columns), randomFloats(r, columns), randomFloats(r, rows*columns), randomFloats(r, rows*columns)
	m.Activation = kernels.Activation{Kind: kernels.ActPRelu, Slopes: randomFloats(r, columns)}
	m.runAll(3)
	for i, got := range m.C {
		if want := float32(m.Activation.At(float64(plain.C[i]+m.Bias[i%columns]+m.Residual[i]), i%columns)) * m.Gate[i]; got != want {
			t.Fatalf("element %d is %v, want %v", i, got, want)
		}
	}
}

// BenchmarkProduct reads weights that no cache holds with one row, and reports multiplications with many.
func BenchmarkProduct(b *testing.B) {
	const depth = 1024
	r := rand.New(rand.NewPCG(1, 2))
	for _, format := range []Format{Levels2, Levels4, Levels8, Float16} {
		for _, rows := range []int{1, leastWidenedRows - 4, leastWidenedRows, 64, 512} {
			for _, rounded := range slices.Compact([]bool{false, format == Levels4 || format == Levels8}) {
				b.Run(fmt.Sprintf("bits=%d/rows=%d/rounded=%t", format.Bits(), rows, rounded), func(b *testing.B) {
					columns := max((1<<20)/format.Bits()/rows, 2048)
					m := &Product{Rows: rows, A: randomFloats(r, rows*depth), C: make([]float32, rows*columns), Rounded: rounded}
					if format == Float16 {
						m.B = PackFloats(format, make([]uint16, depth*columns), depth, columns, false)
					} else {
						m.B = randomBlocks(r, format, depth, columns, 32).Pack()
					}
					b.SetBytes(int64(m.B.Size()))
					for b.Loop() {
						m.runAll(1)
					}
					b.ReportMetric(float64(b.N)*float64(rows*depth*columns)/float64(b.Elapsed()), "products/ns")
				})
			}
		}
	}
}
