package nn

import (
	"math"

	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// eachTap calls visit with the offset of each input pixel that an output pixel reads, in order.
// It returns what their sum is divided by.
func (g *poolGeometry) eachTap(pixel int, visit func(offset int)) float64 {
	var first, count [3]int
	padded := 1.0
	for i := len(g.axes) - 1; i >= 0; i-- {
		var withPadding int
		first[i], count[i], withPadding = g.axes[i].window(pixel % g.axes[i].Output)
		pixel, padded = pixel/g.axes[i].Output, padded*float64(withPadding)
	}
	d, h, w := &g.axes[0], &g.axes[1], &g.axes[2]
	for z := range count[0] {
		for y := range count[1] {
			row := (pixel*d.Input+first[0]+z*d.Dilation)*h.Input + first[1] + y*h.Dilation
			for x := range count[2] {
				visit((row*w.Input + first[2] + x*w.Dilation) * g.channels)
			}
		}
	}
	return g.kind.divisor(count[0]*count[1]*count[2], padded)
}

var poolFor = kit.ByFloatType(pool[float32], pool[float64])

func pool[T kit.Float](c *op.Call, g poolGeometry, y, x *tensor.Tensor) {
	dst, src := op.Values[T](y), op.Values[T](x)
	c.Parallel(g.outputPixels(), g.taps()*g.channels, func(lo, hi int) {
		for pixel := lo; pixel < hi; pixel++ {
			totals := dst[pixel*g.channels:][:g.channels]
			clear(totals)
			if g.kind == PoolMax {
				kit.FillRun(totals, T(math.Inf(-1)))
			}
			divisor := g.eachTap(pixel, func(offset int) {
				for i, v := range src[offset:][:len(totals)] {
					if g.kind == PoolMax {
						totals[i] = max(totals[i], v)
					} else {
						totals[i] += v
					}
				}
			})
			for i := range totals {
				totals[i] /= T(divisor)
			}
		}
	})
}

var locateMaximaFor = kit.ByFloatType(locateMaxima[float32], locateMaxima[float64])

// locateMaxima gives the offset in x of each window's first greatest value, or -1 for a window of only padding.
func locateMaxima[T kit.Float](c *op.Call, g poolGeometry, offsets []int64, x *tensor.Tensor) {
	src := op.Values[T](x)
	c.Parallel(len(offsets)/max(g.channels, 1), 3*g.taps()*g.channels, func(lo, hi int) {
		for pixel := lo; pixel < hi; pixel++ {
			best := offsets[pixel*g.channels:][:g.channels]
			kit.FillRun(best, -1)
			g.eachTap(pixel, func(offset int) { keepGreater(best, src, offset) })
		}
	})
}

// keepGreater moves each channel's best offset to a pixel whose value is greater. It computes the choice, which no processor could predict.
func keepGreater[T kit.Float](best []int64, src []T, pixel int) {
	if best[0] < 0 {
		for i := range best {
			best[i] = int64(pixel + i)
		}
		return
	}
	for i, v := range src[pixel:][:len(best)] {
		var greater int64
		if v > src[best[i]] {
			greater = 1
		}
		best[i] += (int64(pixel+i) - best[i]) & -greater
	}
}

var spreadGradientFor = kit.ByFloatType(spreadGradient[float32], spreadGradient[float64])

func spreadGradient[T kit.Float](c *op.Call, g poolGeometry, dx, dy *tensor.Tensor, maxima []int64) {
	dst, src := op.Values[T](dx), op.Values[T](dy)
	if len(src) == 0 {
		return
	}
	pixels, cost, run := g.outputPixels()/g.batch, kit.FormulaCost+g.taps()*g.channels, kit.NewPoller(c)
	c.Parallel(g.batch, pixels*cost, func(lo, hi int) {
		p := run
		for pixel := lo * pixels; pixel < hi*pixels; pixel++ {
			p.Spend(cost)
			if g.kind == PoolMax {
				addAt(dst, maxima[pixel*g.channels:][:g.channels], src[pixel*g.channels:])
				continue
			}
			share := T(1 / g.eachTap(pixel, func(int) {}))
			g.eachTap(pixel, func(offset int) {
				for i, v := range src[pixel*g.channels:][:g.channels] {
					dst[offset+i] += v * share
				}
			})
		}
	})
}

// addAt skips the offset of a window that lay wholly in the padding, which is negative.
func addAt[T kit.Float](dst []T, offsets []int64, values []T) {
	for i, offset := range offsets {
		if offset >= 0 {
			dst[offset] += values[i]
		}
	}
}
