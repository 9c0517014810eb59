package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

//go:generate go run . -out ../winograd_amd64.s winograd
func init() { families["winograd"] = winograd }

// The points at which the 4×4 method interpolates, as in package kernels.
const nearPoint, farPoint = 0.625, 1.5

// winograd emits the transforms whose matrices stand in kernels/winograd.go.
func winograd(s simd) {
	w := &transformer{simd: s}
	w.routine("winograd2Input", 4, 4, nil, w.input2)
	w.routine("winograd2Output", 4, 2, nil, w.output2)
	const a, b = nearPoint, farPoint
	w.routine("winograd4Input", 6, 6, []float32{a, b, a * a, b * b, a * a * b * b, a*a + b*b}, w.input4)
	w.routine("winograd4Output", 6, 4, []float32{a, b, a * a, b * b, a * a * a, b * b * b}, w.output4)
}

type transformer struct {
	simd
	factors []reg.VecVirtual
}

// lineTransform multiplies a line of pixels by a matrix. It may overwrite them.
type lineTransform func(x []reg.VecVirtual) []reg.VecVirtual

// gridWalker steps through a kernels.pixelGrid.
type gridWalker struct{ data, rowStep, columnStep reg.GPVirtual }

func loadGrid(param string) gridWalker {
	grid := build.Load(build.Param(param), build.GP64())
	g := gridWalker{build.GP64(), build.GP64(), build.GP64()}
	build.MOVQ(field(grid, "pixelGrid_data"), g.data)
	build.MOVQ(field(grid, "pixelGrid_rowStep"), g.rowStep)
	build.MOVQ(field(grid, "pixelGrid_columnStep"), g.columnStep)
	build.SHLQ(operand.Imm(2), g.rowStep)
	build.SHLQ(operand.Imm(2), g.columnStep)
	return g
}

// eachLine walks count lines that lie apart by lineStep. Its body gets a
// function that addresses the line's next pixel.
func (g gridWalker) eachLine(count int, lineStep, pixelStep reg.GPVirtual, body func(line int, next func() operand.Mem)) {
	start := build.GP64()
	build.MOVQ(g.data, start)
	for line := range count {
		at, pixel := build.GP64(), 0
		build.MOVQ(start, at)
		build.ADDQ(lineStep, start)
		body(line, func() operand.Mem {
			if pixel++; pixel > 1 {
				build.ADDQ(pixelStep, at)
			}
			return operand.Mem{Base: at}
		})
	}
}

// routine transforms a square from one side to another: first its columns, into
// the stack, and then its rows. One that shrinks the square also adds a bias.
func (w *transformer) routine(name string, from, to int, factors []float32, transform lineTransform) {
	biasParam := ""
	if to < from {
		biasParam = ", bias *float32"
	}
	build.TEXT(name+w.name, 0, fmt.Sprintf("func(dst, src uintptr, channels int%s)", biasParam))
	half := build.GP64()
	build.LEAQ(build.AllocLocal((from*to+1)*w.bytes()).Offset(w.bytes()-1), half)
	build.ANDQ(operand.I8(-w.bytes()), half) //nolint:gosec // At most 64.
	halfAt := func(row, column int) operand.Mem {
		return operand.Mem{Base: half, Disp: (row*from + column) * w.bytes()}
	}
	w.loadFactors(factors)
	dst, src := loadGrid("dst"), loadGrid("src")
	channels, bias := build.Load(build.Param("channels"), build.GP64()), build.GP64()
	if to < from {
		build.Load(build.Param("bias"), bias)
	}

	build.Label("vector")
	src.eachLine(from, src.columnStep, src.rowStep, func(column int, next func() operand.Mem) {
		for row, x := range transform(w.loadLine(from, func(int) operand.Mem { return next() })) {
			build.VMOVAPS(x, halfAt(row, column))
		}
	})
	dst.eachLine(to, dst.rowStep, dst.columnStep, func(row int, next func() operand.Mem) {
		for _, x := range transform(w.loadLine(from, func(column int) operand.Mem { return halfAt(row, column) })) {
			if to < from {
				build.VADDPS(operand.Mem{Base: bias}, x, x)
			}
			build.VMOVUPS(x, next())
		}
	})
	build.ADDQ(immediate(w.bytes()), src.data)
	build.ADDQ(immediate(w.bytes()), dst.data)
	if to < from {
		build.ADDQ(immediate(w.bytes()), bias)
	}
	build.SUBQ(immediate(w.lanes), channels)
	build.JGT(operand.LabelRef("vector"))
	build.VZEROUPPER()
	build.RET()
}

func (w *transformer) loadFactors(values []float32) {
	w.factors = nil
	for _, value := range values {
		bits, factor := build.GP32(), w.vec()
		build.MOVL(operand.U32(math.Float32bits(value)), bits)
		build.VMOVD(bits, factor.AsX())
		build.VBROADCASTSS(factor.AsX(), factor)
		w.factors = append(w.factors, factor)
	}
}

func (w *transformer) loadLine(n int, at func(int) operand.Mem) []reg.VecVirtual {
	line := make([]reg.VecVirtual, n)
	for i := range line {
		line[i] = w.vec()
		build.VMOVUPS(at(i), line[i])
	}
	return line
}

func (w *transformer) plus(x, y reg.VecVirtual) reg.VecVirtual {
	sum := w.vec()
	build.VADDPS(y, x, sum)
	return sum
}

func (w *transformer) minus(x, y reg.VecVirtual) reg.VecVirtual {
	difference := w.vec()
	build.VSUBPS(y, x, difference)
	return difference
}

func (w *transformer) times(x, y reg.VecVirtual) reg.VecVirtual {
	product := w.vec()
	build.VMULPS(y, x, product)
	return product
}

// plusTimes returns x + factor*y.
func (w *transformer) plusTimes(x, factor, y reg.VecVirtual) reg.VecVirtual {
	sum := w.vec()
	build.VMOVAPS(x, sum)
	build.VFMADD231PS(factor, y, sum)
	return sum
}

// minusTimes returns x - factor*y.
func (w *transformer) minusTimes(x, factor, y reg.VecVirtual) reg.VecVirtual {
	sum := w.vec()
	build.VMOVAPS(x, sum)
	build.VFNMADD231PS(factor, y, sum)
	return sum
}

func (w *transformer) input2(x []reg.VecVirtual) []reg.VecVirtual {
	return []reg.VecVirtual{w.minus(x[0], x[2]), w.plus(x[1], x[2]), w.minus(x[2], x[1]), w.minus(x[3], x[1])}
}

func (w *transformer) output2(x []reg.VecVirtual) []reg.VecVirtual {
	return []reg.VecVirtual{w.plus(w.plus(x[1], x[2]), x[0]), w.plus(w.minus(x[1], x[2]), x[3])}
}

func (w *transformer) input4(x []reg.VecVirtual) []reg.VecVirtual {
	a, b, aa, bb, product, sum := w.factors[0], w.factors[1], w.factors[2], w.factors[3], w.factors[4], w.factors[5]
	y := make([]reg.VecVirtual, 6)
	y[0] = w.minusTimes(w.plusTimes(x[4], product, x[0]), sum, x[2])
	y[5] = w.minusTimes(w.plusTimes(x[5], product, x[1]), sum, x[3])
	evenA, oddA := w.minusTimes(x[4], bb, x[2]), w.minusTimes(x[3], bb, x[1])
	evenB, oddB := w.minusTimes(x[4], aa, x[2]), w.minusTimes(x[3], aa, x[1])
	y[1], y[2] = w.plusTimes(evenA, a, oddA), w.minusTimes(evenA, a, oddA)
	y[3], y[4] = w.plusTimes(evenB, b, oddB), w.minusTimes(evenB, b, oddB)
	return y
}

func (w *transformer) output4(x []reg.VecVirtual) []reg.VecVirtual {
	a, b, aa, bb, aaa, bbb := w.factors[0], w.factors[1], w.factors[2], w.factors[3], w.factors[4], w.factors[5]
	evenA, oddA := w.plus(x[1], x[2]), w.minus(x[1], x[2])
	evenB, oddB := w.plus(x[3], x[4]), w.minus(x[3], x[4])
	y := make([]reg.VecVirtual, 4)
	y[0] = w.plus(w.plus(evenA, evenB), x[0])
	y[2] = w.plusTimes(w.times(aa, evenA), bb, evenB)
	y[3] = w.plusTimes(w.plusTimes(x[5], aaa, oddA), bbb, oddB)
	y[1] = w.plusTimes(w.times(a, oddA), b, oddB)
	return y
}
