package main

import (
	"math"
	"math/bits"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

//go:generate go run . -out ../blend_amd64.s blend
func init() { families["blend"] = blend }

// blend emits the routines that kernels.blendArgs describes.
func blend(s simd) {
	for _, narrow := range []bool{false, true} {
		b := &blender{channelMover: channelMover{simd: s, narrow: narrow}}
		b.pixels()
		b.bilinear()
	}
	(&blender{channelMover: channelMover{simd: s, narrow: true, colour: true}}).bilinear()
	(&blender{channelMover: channelMover{simd: s}}).elements()
}

type blender struct {
	channelMover
	args                       reg.Register
	dst, src, indices, weights reg.GPVirtual
}

func (b *blender) start(name string) {
	b.args = b.begin(name, "blendArgs_lanes")
	b.dst, b.src = b.member("dst"), b.member("src")
	b.indices, b.weights = b.member("indices"), b.member("weights")
}

func (b *blender) member(name string) reg.GPVirtual { return member(b.args, "blendArgs_"+name) }

func (b *blender) broadcast(from operand.Mem) reg.VecVirtual {
	v := b.vec()
	build.VBROADCASTSS(from, v)
	return v
}

// eachOutput emits the outermost loop, whose body moves b.dst on, and ends the routine.
func (b *blender) eachOutput(tapBytes int, body func()) {
	countDown("output", b.member("outputs"), func() {
		body()
		build.ADDQ(immediate(tapBytes), b.indices)
		build.ADDQ(immediate(tapBytes), b.weights)
	})
	build.VZEROUPPER()
	build.RET()
}

// eachVector stores what body computes for each register of a pixel's channels. Body gets their offset in bytes.
func (b *blender) eachVector(body func(offset reg.Register) reg.VecVirtual) {
	offset := build.GP64()
	build.XORQ(offset, offset)
	one := func() { b.store(body(offset), operand.Mem{Base: b.dst, Index: offset, Scale: 1}) }
	if b.narrow {
		one()
	} else {
		countDown("vector", b.member("vectors"), func() {
			one()
			build.ADDQ(immediate(b.bytes()), offset)
		})
	}
	build.ADDQ(field(b.args, "blendArgs_pixelStep"), b.dst)
}

// sumTaps has tap add each tap to a total, given its places in the tables.
func (b *blender) sumTaps(tap func(index, weight operand.Mem, total reg.VecVirtual)) reg.VecVirtual {
	total, at := b.vec(), build.GP64()
	build.VXORPS(total, total, total)
	build.XORQ(at, at)
	countDown("tap", b.member("taps"), func() {
		tap(operand.Mem{Base: b.indices, Index: at, Scale: 1}, operand.Mem{Base: b.weights, Index: at, Scale: 1}, total)
		build.ADDQ(field(b.args, "blendArgs_tapStep"), at)
	})
	return total
}

// pixelAt returns the address of the source pixel whose index is in the table.
func (b *blender) pixelAt(index operand.Mem) reg.GPVirtual {
	pixel := build.GP64()
	build.MOVL(index, pixel.As32())
	build.IMULQ(field(b.args, "blendArgs_pixelStep"), pixel)
	build.ADDQ(b.src, pixel)
	return pixel
}

func (b *blender) pixels() {
	b.start("blendPixels")
	b.eachOutput(4, func() {
		b.eachVector(func(offset reg.Register) reg.VecVirtual {
			return b.sumTaps(func(index, weight operand.Mem, total reg.VecVirtual) {
				build.TESTL(operand.U32(math.MaxInt32), weight)
				build.JEQ(operand.LabelRef("unused"))
				build.VFMADD231PS(b.load(operand.Mem{Base: b.pixelAt(index), Index: offset, Scale: 1}), b.broadcast(weight), total)
				build.Label("unused")
			})
		})
	})
}

// elements is for one channel. Each lane is an output of its own.
func (b *blender) elements() {
	b.start("blendElements")
	b.eachOutput(b.bytes(), func() {
		b.store(b.sumTaps(b.gather), operand.Mem{Base: b.dst})
		build.ADDQ(immediate(b.bytes()), b.dst)
	})
}

// gather picks the lanes from one register's worth of the source where it can, as when enlarging. That is much the faster.
func (b *blender) gather(indices, weights operand.Mem, total reg.VecVirtual) {
	const differs = 4
	v, index, weight, used, usedMask := b.vec(), b.load(indices), b.load(weights), b.vec(), build.K()
	build.VXORPS(v, v, v)
	if b.simd == avx512 {
		build.VCMPPS(operand.U8(differs), v, weight, usedMask)
	} else {
		build.VCMPPS(operand.U8(differs), v, weight, used)
	}
	first, lane, beyond := build.GP64(), b.vec(), b.vec()
	build.MOVL(indices, first.As32())
	build.CMPQ(first, field(b.args, "blendArgs_lastWindow"))
	build.CMOVQGT(field(b.args, "blendArgs_lastWindow"), first)
	build.TESTQ(first, first)
	build.JLT(operand.LabelRef("scattered"))
	build.VMOVD(first.As32(), lane.AsX())
	build.VPBROADCASTD(lane.AsX(), lane)
	build.VPSUBD(lane, index, lane)
	build.VPSRLD(immediate(bits.TrailingZeros(uint(b.lanes))), lane, beyond) //nolint:gosec // Never negative.
	window, from := operand.Mem{Base: b.src, Index: first, Scale: 4}, operand.Mem{Base: b.src, Index: index, Scale: 4}
	if b.simd == avx512 {
		outside := build.K()
		build.VPTESTMD(beyond, beyond, outside)
		build.KORTESTW(outside, outside)
		build.JNE(operand.LabelRef("scattered"))
		build.VPERMPS_Z(window, lane, usedMask, v)
		build.JMP(operand.LabelRef("picked"))
		build.Label("scattered")
		build.VGATHERDPS(from, usedMask, v)
	} else {
		build.VPTEST(beyond, beyond)
		build.JNE(operand.LabelRef("scattered"))
		build.VPERMPS(window, lane, v)
		build.VANDPS(used, v, v)
		build.JMP(operand.LabelRef("picked"))
		build.Label("scattered")
		build.VGATHERDPS(used, from, v)
	}
	build.Label("picked")
	build.VFMADD231PS(v, weight, total)
}

func (b *blender) bilinear() {
	b.start("bilinear")
	second, below := b.member("tapStep"), b.member("below")
	down := b.broadcast(field(b.args, "blendArgs_down"))
	b.eachOutput(4, func() {
		left, right := b.pixelAt(operand.Mem{Base: b.indices}), b.pixelAt(operand.Mem{Base: b.indices, Index: second, Scale: 1})
		across := b.broadcast(operand.Mem{Base: b.weights, Index: second, Scale: 1})
		b.eachVector(func(offset reg.Register) reg.VecVirtual {
			row := func(at reg.Register) reg.VecVirtual {
				return between(b.load(operand.Mem{Base: left, Index: at, Scale: 1}), b.load(operand.Mem{Base: right, Index: at, Scale: 1}), across)
			}
			lower := build.GP64()
			build.LEAQ(operand.Mem{Base: offset, Index: below, Scale: 1}, lower)
			return between(row(offset), row(lower), down)
		})
	})
}

// between overwrites to with the point that lies a fraction of the way there.
func between(from, to, fraction reg.VecVirtual) reg.VecVirtual {
	build.VSUBPS(from, to, to)
	build.VFMADD213PS(from, fraction, to)
	return to
}
