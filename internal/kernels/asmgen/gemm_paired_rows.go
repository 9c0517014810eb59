package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// scalePairedRows emits the routine that scales rows for a paired product, as gemm_paired_rows.go defines it.
func scalePairedRows() {
	build.TEXT("scalePairedRowsAVX512", build.NOSPLIT, "func(s uintptr)")
	args := build.Load(build.Param("s"), build.GP64())
	member := func(name string) operand.Mem { return field(args, "rowScaling_"+name) }
	word := func(at operand.Mem) reg.Register {
		r := build.GP64()
		build.MOVQ(at, r)
		return r
	}
	src, dst, signs := word(member("src")), word(member("dst")), word(member("signs"))
	described, left := word(member("rows")), word(member("rows").Offset(8))
	srcStride, dstStride, whole := word(member("srcStride")), word(member("dstStride")), word(member("whole"))
	elements, successors := build.K(), build.K()
	build.KMOVW(member("lastMask"), elements)
	build.KSHIFTRW(operand.Imm(1), elements, successors)

	// eachVector emits body for the whole vectors of a row, and then for the last, which has 1 to 16 elements.
	index := build.GP64()
	at := func(base reg.Register) operand.Mem { return operand.Mem{Base: base, Index: index, Scale: 4} }
	eachVector := func(label string, body func(last bool)) {
		build.XORQ(index, index)
		build.JMP(operand.LabelRef(label + "Test"))
		build.Label(label)
		body(false)
		build.ADDQ(immediate(avx512.lanes), index)
		build.Label(label + "Test")
		build.CMPQ(index, whole)
		build.JLT(operand.LabelRef(label))
		body(true)
	}
	x, signed, squares, excess := build.ZMM(), build.ZMM(), build.ZMM(), build.ZMM()
	load := func(from operand.Mem, mask, to reg.Register, last bool) {
		if last {
			build.VMOVUPS_Z(from, mask, to)
		} else {
			build.VMOVUPS(from, to)
		}
	}

	build.Label("row")
	later := build.GP64()
	build.LEAQ(operand.Mem{Base: src, Index: srcStride, Scale: 8}, later) // two rows on
	build.VXORPS(squares, squares, squares)
	build.VXORPS(excess, excess, excess)
	eachVector("measure", func(last bool) {
		build.PREFETCHT0(at(later))
		load(at(src), elements, x, last)
		load(at(src).Offset(4), successors, signed, last)
		build.VMULPS(at(signs), signed, signed)
		build.VFMADD231PS(x, x, squares)
		build.VFMADD231PS(x, signed, excess)
	})
	totals := sumLanesOfBoth(squares, excess)
	scaler := describeRow(totals, member("inverseSquares"), described)
	eachVector("scale", func(last bool) {
		load(at(src), elements, x, last)
		build.VMULPS(scaler, x, x)
		build.VMOVUPS(x, at(dst))
	})
	build.LEAQ(operand.Mem{Base: src, Index: srcStride, Scale: 4}, src)
	build.LEAQ(operand.Mem{Base: dst, Index: dstStride, Scale: 4}, dst)
	build.ADDQ(operand.Imm(pairedRowSize), described)
	build.DECQ(left)
	build.JNE(operand.LabelRef("row"))
	build.VZEROUPPER()
	build.RET()
}

// sumLanesOfBoth returns a register with the sum of a's lanes in its first lane, and of b's in its second.
func sumLanesOfBoth(a, b reg.VecVirtual) reg.Register {
	both, other := build.ZMM(), build.ZMM()
	build.VUNPCKLPS(b, a, both)
	build.VUNPCKHPS(b, a, other)
	build.VADDPS(other, both, both)
	build.VEXTRACTF32X8(operand.Imm(1), both, other.AsY())
	build.VADDPS(other.AsY(), both.AsY(), both.AsY())
	build.VEXTRACTF32X4(operand.Imm(1), both.AsY(), other.AsX())
	build.VADDPS(other.AsX(), both.AsX(), both.AsX())
	build.VMOVHLPS(both.AsX(), both.AsX(), other.AsX())
	build.VADDPS(other.AsX(), both.AsX(), both.AsX())
	return both.AsX()
}

// describeRow stores a pairedRow, given the row's sum of squares and its excess, and returns the scaler in every lane.
func describeRow(totals reg.Register, inverseSquares operand.Mem, described reg.Register) reg.Register {
	const bias, fractionBits, widestExponent = 127, 23, 60
	ratio, exponent, unscalerBits, scalerBits, distance := build.XMM(), build.GP32(), build.GP32(), build.GP32(), build.GP32()
	build.VMULSS(inverseSquares, totals, ratio)
	build.VMOVD(ratio, exponent)
	build.SHRL(operand.Imm(fractionBits), exponent)
	build.XORL(unscalerBits, unscalerBits)
	build.MOVL(operand.U32(bias<<fractionBits), scalerBits)
	build.MOVL(exponent, distance)
	build.SUBL(operand.Imm(bias-widestExponent), distance)
	build.CMPL(distance, operand.Imm(2*widestExponent))
	build.JAE(operand.LabelRef("described"))
	build.ADDL(operand.U32(bias+1), exponent)
	build.SHRL(operand.Imm(1), exponent)
	build.SHLL(operand.Imm(fractionBits), exponent)
	build.MOVL(exponent, unscalerBits)
	build.ADDL(scalerBits, scalerBits)
	build.SUBL(exponent, scalerBits)

	build.Label("described")
	scaler, excess := build.ZMM(), build.XMM()
	build.VPBROADCASTD(scalerBits, scaler)
	build.VMOVSHDUP(totals, excess)
	build.VMULSS(scaler.AsX(), excess, excess)
	build.VMULSS(scaler.AsX(), excess, excess)
	build.VMOVSS(excess, operand.Mem{Base: described, Disp: rowExcess})
	build.MOVL(unscalerBits, operand.Mem{Base: described, Disp: rowUnscaler})
	return scaler
}
