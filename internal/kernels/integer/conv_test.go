package integer

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/testing/guard"
	"github.com/gerun/gerun/internal/testing/seed"
)

// forEachISA runs test on every instruction set of this CPU, with the same random numbers.
func forEachISA(t *testing.T, test func(*testing.T, *rand.Rand)) {
	for _, set := range supported {
		runOn(t, set.name, set, test)
	}
}

func runOn(t *testing.T, name string, set *isa, test func(*testing.T, *rand.Rand)) {
	defer func(previous *isa) { active = previous }(active)
	active = set
	t.Run(name, func(t *testing.T) { test(t, seed.Rand()) })
}

func pick[T any](r *rand.Rand, options ...T) T { return options[r.IntN(len(options))] }

// randomBytes returns bytes around a zero point. They may be bell-shaped, or only the extremes at which sums overflow.
func randomBytes(r *rand.Rand, n int) (b Bytes, zero int32) {
	b = Bytes{make([]byte, n), r.IntN(2) == 0}
	centre, spread := pick(r, 0, 128, 128, 255, r.IntN(256)), pick(r, 3.0, 20, 40, 64, 1e4)
	for i := range b.Data {
		level := float64(centre) + r.NormFloat64()*spread
		if spread == 64 {
			level = float64(centre + pick(r, -65, -64, -64, 63, 64, 64, 65))
		}
		b.Data[i] = byte(min(max(level, 0), 255)) ^ byte(flip(b.Signed))
	}
	return b, int32(centre) - flip(b.Signed)
}

func randomShape(r *rand.Rand) kernels.ConvShape {
	s := ProductShape(1+r.IntN(2), 1+r.IntN(20), 1+r.IntN(40))
	switch r.IntN(5) {
	case 0:
		return ProductShape(pick(r, 1, 1+r.IntN(14), 1+r.IntN(130)), 1+r.IntN(150), 1+r.IntN(150))
	case 1:
		s.Groups = 1 + r.IntN(pick(r, 70, 150))
		s.In, s.Out = s.Groups, s.Groups
	case 2:
		s.Groups = 2 + r.IntN(7)
		s.In, s.Out = s.Groups*pick(r, 1, 3, 4), s.Groups*pick(r, 1, 2, 4, 17)
	}
	for i := r.IntN(3); i < 3; i++ {
		a := kernels.ConvAxis{Output: 1 + r.IntN(2+3*i), Kernel: 1 + r.IntN(3), Stride: 1 + r.IntN(2), Dilation: pick(r, 1, 1, 2), Pad: r.IntN(3)}
		a.Input = max((a.Output-1)*a.Stride+(a.Kernel-1)*a.Dilation+1-a.Pad-r.IntN(3), 1)
		s.Axes[i] = a
	}
	return s
}

func inputSize(s *kernels.ConvShape) int {
	return s.Batch * s.Axes[0].Input * s.Axes[1].Input * s.Axes[2].Input * s.In
}

// eachMeeting calls do for each output pixel and tap that meet the input.
func eachMeeting(s *kernels.ConvShape, do func(output, tap, input int)) {
	for output := range s.OutputPixels() {
		for tap := range s.Taps() {
			o, k, input, size, inside := output, tap, 0, 1, true
			for _, a := range slices.Backward(s.Axes[:]) {
				at := o%a.Output*a.Stride + k%a.Kernel*a.Dilation - a.Pad
				o, k, input, size, inside = o/a.Output, k/a.Kernel, input+at*size, size*a.Input, inside && at >= 0 && at < a.Input
			}
			if inside {
				do(output, tap, o*size+input)
			}
		}
	}
}

func plainSums(c *Conv, w Weights) []int32 {
	sums, in, out := make([]int32, c.OutputPixels()*c.Out), c.In/c.Groups, c.Out/c.Groups
	eachMeeting(&c.ConvShape, func(output, tap, input int) {
		for column := range c.Out {
			for k := range in {
				sums[output*c.Out+column] += (c.X.at(input*c.In+column/out*in+k) - c.Zero) * (w.at((tap*in+k)*c.Out+column) - broadcast(w.Zeros, column))
			}
		}
	})
	for i := range sums {
		sums[i] += broadcast(c.Bias, i%c.Out)
	}
	return sums
}

func runAll(k interface {
	Split(int) int
	Run(int)
}, threads int) {
	for chunk := range k.Split(threads) {
		k.Run(chunk)
	}
}

func randomLevels(r *rand.Rand, scale float32) Levels {
	signed, infinity := r.IntN(2) == 0, float32(math.Inf(1))
	return Levels{
		kernels.Quantizer{Scale: scale, Zero: r.Int32N(256) - flip(signed), Signed: signed},
		pick(r, -infinity, 0, -7.3*scale), pick(r, infinity, 40.6*scale),
	}
}

// level quantises a multiple of the scale.
func level(l Levels, x float32) byte {
	var result [1]byte
	kernels.Quantizer{Scale: 1, Zero: l.Zero, Signed: l.Signed}.Quantize(result[:], []float32{min(max(x, l.Low/l.Scale), l.High/l.Scale)})
	return result[0]
}

func randomValues[T any](n int, next func() T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = next()
	}
	return values
}

// checkConv compares all three kinds of result with plain loops.
func checkConv(t *testing.T, r *rand.Rand, s kernels.ConvShape) {
	t.Helper()
	c := Conv{ConvShape: s}
	c.X, c.Zero = randomBytes(r, inputSize(&s))
	c.X.Data = guard.Copy(t, c.X.Data)
	weights, zero := randomBytes(r, s.Taps()*s.In/s.Groups*s.Out)
	w := Weights{weights, pick(r, nil, []int32{zero}, []int32{zero}, randomValues(s.Out, func() int32 { return r.Int32N(256) - flip(weights.Signed) }))}
	c.Filter, c.Bias = Pack(w, &s, r.IntN(2) == 0), pick(r, nil, randomValues(s.Out, func() int32 { return r.Int32N(2000) - 1000 }))
	c.XScale, c.WScales, c.Levels = 0.5, randomValues(pick(r, 1, s.Out), r.Float32), randomLevels(r, pick[float32](r, 1e-9, 1, 50, 1000))
	c.Shifts = pick(r, nil, guard.Copy(t, randomValues(s.Out, r.Float32)))
	want := plainSums(&c, w)
	sums, floats, bytes := c, c, c
	sums.Sums, floats.Floats, bytes.Bytes = make([]int32, len(want)), guard.Copy(t, make([]float32, len(want))), guard.Copy(t, make([]byte, len(want)))
	for _, k := range []*Conv{&sums, &floats, &bytes} {
		runAll(k, 1+r.IntN(3))
	}
	for i, sum := range want {
		scale := c.XScale * broadcast(c.WScales, i%s.Out)
		real, quantised := float32(float32(sum)*scale)+broadcast(c.Shifts, i%s.Out), level(c.Levels, float32(sum)*(scale/c.Levels.Scale))
		if sums.Sums[i] != sum || floats.Floats[i] != real || bytes.Bytes[i] != quantised {
			t.Fatalf("%+v: element %d is %d, %g and %d, want %d, %g and %d", s, i, sums.Sums[i], floats.Floats[i], bytes.Bytes[i], sum, real, quantised)
		}
	}
}

func TestConv(t *testing.T) {
	forEachISA(t, func(t *testing.T, r *rand.Rand) {
		for range 40 { // 3x3 has a routine of its own
			axis := kernels.ConvAxis{Input: 7, Output: 4, Kernel: 3, Stride: 1 + r.IntN(2), Dilation: 1, Pad: 1}
			channels := 16 + r.IntN(pick(r, 40, 200))
			checkConv(t, r, kernels.ConvShape{Batch: 1, In: channels, Out: channels, Groups: channels, Axes: [3]kernels.ConvAxis{kernels.UnitAxis, axis, axis}})
		}
		for range 300 {
			checkConv(t, r, randomShape(r))
		}
	})
}

func TestLargeProducts(t *testing.T) {
	forEachISA(t, func(t *testing.T, r *rand.Rand) {
		for _, size := range [][3]int{{1, 700, 333}, {900, 24, 70}, {80, 1500, 20}, {1, mostNarrowDepth, 2}, {2, mostNarrowDepth + 1, 1}} {
			checkConv(t, r, ProductShape(size[0], size[1], size[2]))
		}
	})
}

// checkEveryTile multiplies with tiles of each height and width.
func checkEveryTile(t *testing.T, r *rand.Rand) {
	for range 4 {
		checkConv(t, r, ProductShape(1, 20+r.IntN(30), 300))
	}
	for vectors := 1; vectors <= active.vectors; vectors++ {
		for _, rows := range []int{1, 2, 3, 4, 5, 6, 8, 12, 17} {
			checkConv(t, r, ProductShape(rows, 20+r.IntN(30), vectors*active.lanes-pick(r, 0, r.IntN(active.lanes))))
		}
	}
}

func TestEveryTile(t *testing.T) { forEachISA(t, checkEveryTile) }

// Every x is 255, so a run that is one too heavy overflows.
func TestRunsAtTheLimit(t *testing.T) {
	forEachISA(t, func(t *testing.T, _ *rand.Rand) {
		for weight := math.MinInt8; weight <= math.MaxInt8; weight++ {
			const depth = 130
			c := Conv{ConvShape: ProductShape(1, depth, 1), X: Bytes{Data: slices.Repeat([]byte{255}, depth)}, Output: Output{Sums: []int32{0}}}
			c.Filter = Pack(Weights{Bytes: Bytes{slices.Repeat([]byte{byte(weight)}, depth), true}}, &c.ConvShape, true)
			if runAll(&c, 1); int(c.Sums[0]) != 255*depth*weight {
				t.Fatalf("with weights of %d the sum is %d, want %d", weight, c.Sums[0], 255*depth*weight)
			}
		}
	})
}

func TestMaxPool(t *testing.T) {
	forEachISA(t, func(t *testing.T, r *rand.Rand) {
		for range 100 {
			p := MaxPool{ConvShape: randomShape(r)}
			p.Out = p.In
			p.X, _ = randomBytes(r, inputSize(&p.ConvShape))
			p.X.Data, p.Y = guard.Copy(t, p.X.Data), guard.Copy(t, make([]byte, p.OutputPixels()*p.In))
			want := Bytes{slices.Repeat([]byte{byte(flip(p.X.Signed))}, len(p.Y)), p.X.Signed}
			eachMeeting(&p.ConvShape, func(output, _, input int) {
				for i := range p.In {
					want.Data[output*p.In+i] = byte(max(want.at(output*p.In+i), p.X.at(input*p.In+i)))
				}
			})
			if runAll(&p, 2); !slices.Equal(p.Y, want.Data) {
				t.Fatalf("%+v: got %v, want %v", p.ConvShape, p.Y, want.Data)
			}
		}
	})
}

func TestAdd(t *testing.T) {
	forEachISA(t, func(t *testing.T, r *rand.Rand) {
		for n := range 200 {
			a, aZero := randomBytes(r, n)
			b, bZero := randomBytes(r, n)
			// With these scales nothing is rounded but the result, and there are many ties.
			s := Sum{kernels.Quantizer{Scale: 0.75, Zero: aZero, Signed: a.Signed}, kernels.Quantizer{Scale: 2.5, Zero: bZero, Signed: b.Signed}, randomLevels(r, 2)}
			got := guard.Copy(t, make([]byte, n))
			s.Add(got, guard.Copy(t, a.Data), guard.Copy(t, b.Data))
			for i := range got {
				if want := level(s.Levels, (0.75*float32(a.at(i)-aZero)+2.5*float32(b.at(i)-bZero))/2); got[i] != want {
					t.Fatalf("%+v: element %d of %d is %d, want %d", s, i, n, got[i], want)
				}
			}
		}
	})
}

func TestLookUp(t *testing.T) {
	forEachISA(t, func(t *testing.T, r *rand.Rand) {
		random := func() byte { return byte(r.Uint32()) }
		for _, n := range []int{0, 63, 64, 130, 5000} {
			table, src, got := [256]byte(randomValues(256, random)), guard.Copy(t, randomValues(n, random)), guard.Copy(t, make([]byte, n))
			LookUp(got, src, &table)
			for i, index := range src {
				if got[i] != table[index] {
					t.Fatalf("element %d of %d is %d, want %d", i, n, got[i], table[index])
				}
			}
		}
	})
}

// BenchmarkProduct has weights of 7 bits and of 8, bell-shaped as trained ones are.
func BenchmarkProduct(b *testing.B) {
	r := seed.Rand()
	for _, spread := range []float64{20, 40} {
		for _, size := range [][3]int{{3136, 64, 256}, {196, 2304, 256}, {128, 384, 1536}, {12544, 16, 96}, {1, 1024, 1 << 16}} {
			c := Conv{ConvShape: ProductShape(size[0], size[1], size[2]), X: Bytes{Data: make([]byte, size[0]*size[1])}}
			c.Output = Output{Bytes: make([]byte, size[0]*size[2]), XScale: 1, WScales: []float32{1}, Levels: randomLevels(r, 1)}
			b.Run(fmt.Sprint(spread, size), func(b *testing.B) {
				weights := randomValues(size[1]*size[2], func() byte { return byte(int8(min(max(r.NormFloat64(), -3.17), 3.17) * spread)) })
				c.Filter = Pack(Weights{Bytes: Bytes{weights, true}}, &c.ConvShape, true)
				for b.Loop() {
					runAll(&c, 1)
				}
				b.ReportMetric(float64(b.N*size[0]*size[1]*size[2])/float64(b.Elapsed()), "GMAC/s")
			})
		}
	}
}

func BenchmarkPack(b *testing.B) {
	r, s := rand.New(rand.NewPCG(1, 2)), ProductShape(1, 768, 1536)
	weights := randomValues(s.In*s.Out, func() byte { return byte(int8(min(max(r.NormFloat64(), -3.17), 3.17) * 20)) })
	for _, reused := range []bool{false, true} {
		b.Run(fmt.Sprint("reused=", reused), func(b *testing.B) {
			b.SetBytes(int64(len(weights)))
			for b.Loop() {
				Pack(Weights{Bytes: Bytes{weights, true}}, &s, reused)
			}
		})
	}
}
