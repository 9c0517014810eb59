package kernels

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

var functionNames = [functionEnd]string{
	FnNeg: "neg", FnAbs: "abs", FnSquare: "square", FnReciprocal: "reciprocal", FnSqrt: "sqrt", FnRsqrt: "rsqrt",
	FnFloor: "floor", FnCeil: "ceil", FnRound: "round", FnRelu: "relu", FnClip: "clip", FnLeakyRelu: "leakyRelu",
	FnHardSigmoid: "hardSigmoid", FnHardSwish: "hardSwish", FnExp: "exp", FnLog: "log", FnErf: "erf",
	FnSin: "sin", FnCos: "cos", FnSigmoid: "sigmoid",
	FnTanh: "tanh", FnSwish: "swish", FnGelu: "gelu", FnGeluTanh: "geluTanh", FnElu: "elu", FnSoftplus: "softplus", FnMish: "mish",
}

var awkwardFloats = func() []float32 {
	values := []float32{float32(math.NaN())}
	for _, x := range []float32{0, 0.5, 1, 1.5, 2.5, 88.72, 88.73, 103, 105, 1e4, math.SmallestNonzeroFloat32, math.MaxFloat32, float32(math.Inf(1))} {
		values = append(values, x, -x)
	}
	return values
}()

// spiced is an operand with some awkward values in it.
func (d dice) spiced(t *testing.T, n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(d.NormFloat64())
		if d.IntN(8) == 0 {
			values[i] = awkwardFloats[d.IntN(len(awkwardFloats))]
		}
	}
	return guarded(t, values)
}

func withinTolerance(got, want float32, relative, absolute float64) bool {
	if got == want || got != got && want != want {
		return true
	}
	return !math.IsInf(float64(want), 0) && math.Abs(float64(got)-float64(want)) <= absolute+relative*math.Abs(float64(want))
}

func checkElements(t *testing.T, about string, got, want []float32, relative, absolute float64) {
	t.Helper()
	for i := range want {
		if !withinTolerance(got[i], want[i], relative, absolute) {
			t.Fatalf("%s: element %d of %d is %g, want %g", about, i, len(want), got[i], want[i])
		}
	}
}

// mapTolerance is relative down to the smallest numbers, except in the tails that some functions cut off.
func mapTolerance(f Function) (relative, absolute float64) {
	switch f {
	case FnGelu:
		return 3e-6, 1e-8
	case FnGeluTanh:
		return 3e-5, 1e-35
	case FnErf: // works on an eighth of its result
		return 2e-6, 8 * math.SmallestNonzeroFloat32
	case FnSigmoid, FnSwish, FnSoftplus, FnMish:
		return 2e-6, 1e-35
	default:
		return 2e-6, 2 * math.SmallestNonzeroFloat32
	}
}

func TestFunctionsAreAccurateOverTheWholeRange(t *testing.T) {
	xs := slices.Clone(awkwardFloats)
	for bits := uint64(0); bits < 1<<32; bits += 99_991 {
		xs = append(xs, math.Float32frombits(uint32(bits)))
	}
	for x := -110.0; x < 110; x += 0.007 {
		xs = append(xs, float32(x), float32(x/16))
	}
	got, want := make([]float32, len(xs)), make([]float32, len(xs))
	for f := FnNeg; f < functionEnd; f++ {
		f.mapGo(want, xs, 0.25, 0.5)
		relative, absolute := mapTolerance(f)
		forEachISA(t, func(t *testing.T) {
			f.Map(got, xs, 0.25, 0.5)
			for i, x := range xs {
				if !withinTolerance(got[i], want[i], relative, absolute) {
					t.Fatalf("%s(%g) = %g, want %g", functionNames[f], x, got[i], want[i])
				}
			}
		})
	}
}

func TestSineAndCosineAreAccurateUpToTheWidestAngle(t *testing.T) {
	xs := []float32{1e-30, widestAngle, -widestAngle}
	for quarter := -20_000.0; quarter < 20_000; quarter++ {
		xs = append(xs, float32(quarter*math.Pi/2), float32(quarter*1.6), float32(quarter/3000))
	}
	got, want := make([]float32, len(xs)), make([]float32, len(xs))
	for _, f := range []Function{FnSin, FnCos} {
		f.mapGo(want, xs, 0, 0)
		forEachISA(t, func(t *testing.T) {
			f.Map(got, xs, 0, 0)
			checkElements(t, functionNames[f], got, want, 2e-6, 1e-13) // the rest of π, times the turns
		})
	}
}

func TestSaturatingFunctionsReachTheirLimitsExactly(t *testing.T) {
	forEachISA(t, func(t *testing.T) {
		xs, got := []float32{-200, 0, 200}, make([]float32, 3)
		for f, want := range map[Function][]float32{
			FnTanh: {-1, 0, 1}, FnErf: {-1, 0, 1}, FnSigmoid: {0, 0.5, 1}, FnGelu: {0, 0, 200}, FnExp: {0, 1, float32(math.Inf(1))},
		} {
			f.Map(got, xs, 0, 0)
			checkElements(t, functionNames[f], got, want, 0, 0)
		}
	})
}

func TestMapMatchesItsTwinAtAnyLength(t *testing.T) {
	forEachISA(t, func(t *testing.T) {
		d := newDice(t)
		for f := FnNeg; f < functionEnd; f++ {
			relative, absolute := mapTolerance(f)
			for range 20 {
				n := d.IntN(150)
				src, dst, want := d.spiced(t, n), d.spiced(t, n), make([]float32, n)
				f.mapGo(want, src, 0.25, 0.5)
				if d.flip() {
					dst = src
				}
				f.Map(dst, src, 0.25, 0.5)
				checkElements(t, functionNames[f], dst, want, relative, absolute)
			}
		}
	})
}

func (d dice) repeating(t *testing.T, rows, columns int) Operand {
	x := Operand{Step: min(d.IntN(3), 1)}
	length := 1 + x.Step*(columns-1)
	x.RowStep = length * d.IntN(2)
	x.Data = d.spiced(t, (rows-1)*x.RowStep+length)
	return x
}

func TestCombineMatchesItsTwin(t *testing.T) {
	forEachISA(t, func(t *testing.T) {
		d := newDice(t)
		for o := OpAdd; o < operatorEnd; o++ {
			for range 100 {
				rows, columns := d.between(1, 4), d.between(1, 150)
				if d.flip() {
					rows, columns = d.between(1, 500), d.between(1, 33)
				}
				a, b := d.repeating(t, rows, columns), d.repeating(t, rows, columns)
				dst, want := d.spiced(t, rows*columns), make([]float32, rows*columns)
				for i := range rows {
					CombineRow(o, want[i*columns:][:columns], a.Data[i*a.RowStep:], b.Data[i*b.RowStep:], a.Step, b.Step)
				}
				if a.isDense(columns) && d.flip() {
					dst = a.Data
				}
				o.Combine(dst, columns, a, b)
				checkElements(t, fmt.Sprintf("operator %d on %d columns", o, columns), dst, want, 0, 0)
			}
		}
	})
}

func TestRowKernelsMatchTheirTwins(t *testing.T) {
	kernels := map[string]func(dst, x, y, z []float32){
		"sum":         func(dst, x, _, _ []float32) { dst[0] = Sum(x) },
		"dot":         func(dst, x, y, _ []float32) { dst[0] = Dot(x, y) },
		"max":         func(dst, x, _, _ []float32) { dst[0] = Max(x) },
		"min":         func(dst, x, _, _ []float32) { dst[0] = Min(x) },
		"axpy":        func(dst, x, _, _ []float32) { Axpy(dst, 0.3, x) },
		"decay":       func(dst, x, _, _ []float32) { Decay(dst, 0.9, 0.3, x) },
		"decaySquare": func(dst, x, _, _ []float32) { DecaySquare(dst, 0.9, 0.3, x) },
		"descendScaled": func(dst, x, y, _ []float32) {
			FnAbs.Map(y, y, 0, 0)
			DescendScaled(dst, 0.3, x, y, 0.5)
		},
		"softmax": func(dst, x, _, _ []float32) {
			rows := min(len(x), 1+len(x)%90)
			SoftmaxRows(dst, x[len(x)%rows:], len(x)/rows, 1.5)
		},
		"moments": func(dst, x, _, _ []float32) {
			if rows := min(len(x)/2, 1+len(x)%9); rows > 0 {
				MomentsOfRows(dst[:rows], dst[rows:], x[len(x)%rows:], len(x)/rows)
			}
		},
		"addSquares": func(dst, x, _, _ []float32) { dst[0] += rowAddSquares(dst[1:], x[1:]) / 2 },
		"countSmall": func(dst, x, _, _ []float32) { dst[0] = rowCountSmall(x, 0.1) },
		"layerNorm":  func(dst, x, y, z []float32) { layerNormRow(dst, x, y, z, 0.01) },
		"noBias":     func(dst, x, y, _ []float32) { layerNormRow(dst, x, y, nil, 0.01) },
		"noScale":    func(dst, x, _, z []float32) { layerNormRow(dst, x, nil, z, 0.01) },
		"scaleShift": func(dst, x, y, z []float32) {
			channels := min(len(x), 1+len(x)%40)
			ScaleShift(dst, x[len(x)%channels:], y[len(y)-channels:], z[len(z)-channels:])
		},
	}
	forEachISA(t, func(t *testing.T) {
		d := newDice(t)
		for name, kernel := range kernels {
			for turn := range 60 {
				n := d.between(1, []int{20, 200, 5000}[turn%3])
				dst, x, y, z := d.operand(n), d.operand(n), d.operand(n), d.operand(n)
				if turn%4 == 0 {
					x[d.IntN(n)] = float32([]float64{math.NaN(), math.Inf(1), math.Inf(-1)}[d.IntN(3)])
				}
				want, absolute := slices.Clone(dst), 2e-7*float64(n+10)
				if name == "softmax" {
					absolute = 0
				}
				withISA(portable, func() { kernel(want, x, y, z) })
				kernel(dst, x, y, z)
				checkElements(t, name, dst, want, 1e-5, absolute)
			}
		}
	})
}

func TestRowKernelsOnWorkedExamples(t *testing.T) {
	forEachISA(t, func(t *testing.T) {
		infinity, got := float32(math.Inf(1)), make([]float32, 4)
		tenths := slices.Repeat([]float32{0.1}, 1_000_000)
		checkElements(t, "totals", []float32{Sum(nil), Max(nil), Min(nil), Sum(tenths), Dot(tenths, tenths)}, []float32{0, -infinity, infinity, 1e5, 1e4}, 2e-6, 0)
		SoftmaxRows(got, []float32{1000, -infinity, 1000, -1e4}, 4, 1)
		checkElements(t, "softmax", got, []float32{0.5, 0, 0.5, 0}, 0, 0)
		layerNormRow(got, []float32{9998, 10002, 9998, 10002}, []float32{1, 2, 3, 4}, []float32{0, 0, 0, 1}, 0)
		checkElements(t, "layer norm", got, []float32{-1, 2, -3, 5}, 0, 0)
		ScaleShift(got, []float32{1, 2, 3, 4}, []float32{10, 100}, []float32{1, 2})
		checkElements(t, "scale and shift", got, []float32{11, 202, 31, 402}, 0, 0)
		(&Activation{Kind: ActPRelu, Slopes: []float32{2, 3}}).Apply(got, []float32{-1, -1, 1, -2})
		checkElements(t, "prelu", got, []float32{-2, -3, 1, -6}, 0, 0)
	})
}

// benchmarkElements times a kernel on operands that fit in the first cache.
func benchmarkElements(b *testing.B, name string, kernel func(dst, x, y []float32)) {
	const n = 3 * 768
	b.Run(name, func(b *testing.B) {
		forEachISA(b, func(b *testing.B) {
			d := newDice(b)
			dst, x, y := alignedFloats(n), d.alignedOperand(n), d.alignedOperand(n)
			for b.Loop() {
				kernel(dst, x, y)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/n, "ns/element")
		})
	})
}

func BenchmarkElementwise(b *testing.B) {
	for _, f := range []Function{FnRelu, FnHardSwish, FnSqrt, FnExp, FnLog, FnErf, FnSigmoid, FnTanh, FnSwish, FnGelu, FnGeluTanh} {
		benchmarkElements(b, functionNames[f], func(dst, x, _ []float32) { f.Map(dst, x, 0.25, 0.5) })
	}
	benchmarkElements(b, "add", func(dst, x, y []float32) { OpAdd.Each(dst, x, y) })
	for _, channels := range []int{3, 24, 96} {
		benchmarkElements(b, fmt.Sprint("bias", channels), func(dst, x, y []float32) {
			OpAdd.Combine(dst, channels, Operand{Data: x, RowStep: channels, Step: 1}, Operand{Data: y, Step: 1})
		})
	}
	benchmarkElements(b, "dot", func(dst, x, y []float32) { dst[0] = Dot(x, y) })
	benchmarkElements(b, "softmax", func(dst, x, _ []float32) { SoftmaxRows(dst, x, 768, 1) })
	benchmarkElements(b, "layerNorm", func(dst, x, y []float32) { layerNormRow(dst, x, y, y, 1e-5) })
}

func layerNormRow(dst, src, scale, bias []float32, epsilon float32) {
	mean, variance := Moments(src)
	NormalizeRow(dst, src, scale, bias, mean, 1/float32(math.Sqrt(float64(variance+epsilon))))
}
