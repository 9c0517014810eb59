package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const less, lessOrEqual, unordered = 1, 2, 3 // comparisons of floats

// keysOf emits kernels.KeysOf for a block of rows.
func keysOf(s simd) {
	build.TEXT("keysOf"+s.name, build.NOSPLIT, "func(keys *int32, x *float32, step int, rows *int32)")
	keys, x, rows := wordParam("keys"), wordParam("x"), wordParam("rows")
	step, most := s.inEachLane(wordParam("step")), s.integerInEachLane(math.MaxInt32)
	for row := 0; row < sieveRows; row += s.lanes {
		index, sign, key := s.vec(), s.vec(), s.vec()
		build.VPMULLD(operand.Mem{Base: rows, Disp: 4 * row}, step, index)
		value := s.gatherAll(build.VGATHERDPS, operand.Mem{Base: x, Index: index, Scale: 4})
		build.VPSRAD(operand.U8(31), value, sign)
		build.VANDPS(most, value, key)
		build.VXORPS(sign, key, key)
		build.VPSUBD(sign, key, key)
		if s == avx512 {
			missing := build.K()
			build.VCMPPS(operand.U8(unordered), value, value, missing)
			build.VMOVDQA32(most, missing, key)
		} else {
			build.VCMPPS(operand.U8(unordered), value, value, value)
			build.VBLENDVPS(value, most, key, key)
		}
		build.VMOVUPS(key, operand.Mem{Base: keys, Disp: 4 * row})
	}
	build.VZEROUPPER()
	build.RET()
}

// ranksOf emits kernels.RanksOf for a block of rows. It counts in float64, which has lanes as wide as those that it compares.
func ranksOf(s simd) {
	const together = 4
	build.TEXT("ranksOf"+s.name, build.NOSPLIT, "func(keys *int32, x *float64, step int, rows *int32, values *float64, count int)")
	keys, x, rows, values := wordParam("keys"), wordParam("x"), wordParam("rows"), wordParam("values")
	lanes, groups := s.lanes/2, build.GP64()
	build.MOVQ(operand.U32(sieveRows/lanes/together), groups)
	countDown("group", groups, func() {
		var numbers, at [together]reg.VecVirtual
		step := s.halfVec()
		build.VMOVQ(wordParam("step"), step.AsX())
		build.VPBROADCASTD(step.AsX(), step)
		for i := range together {
			index := s.halfVec()
			build.VPMULLD(operand.Mem{Base: rows, Disp: 4 * lanes * i}, step, index)
			numbers[i], at[i] = s.gatherAll(build.VGATHERDPD, operand.Mem{Base: x, Index: index, Scale: 8}), s.vec()
			build.VXORPS(at[i], at[i], at[i])
		}
		valueAt := func(base reg.Register, i int) reg.VecVirtual {
			return s.gatherAll(build.VGATHERDPD, operand.Mem{Base: base, Index: s.truncate(at[i]), Scale: 8})
		}
		left, half, middle := wordParam("count"), build.GP64(), build.GP64()
		build.Label("level")
		build.MOVQ(left, half)
		build.SHRQ(operand.U8(1), half)
		build.JEQ(operand.LabelRef("found"))
		build.LEAQ(operand.Mem{Base: values, Index: half, Scale: 8}, middle)
		move := s.doubleInEachLane(half)
		for i := range together {
			s.addIf(at[i], move, valueAt(middle, i), lessOrEqual, numbers[i])
		}
		build.SUBQ(half, left)
		build.JMP(operand.LabelRef("level"))
		build.Label("found")
		build.MOVQ(operand.U32(1), half)
		build.MOVQ(operand.U32(math.MaxInt32), left)
		one, missing := s.doubleInEachLane(half), s.doubleInEachLane(left)
		for i, rank := range at {
			value := valueAt(values, i)
			build.VADDPD(rank, rank, rank)
			s.addIf(rank, one, value, lessOrEqual, numbers[i])
			s.addIf(rank, one, value, less, numbers[i])
			s.addIf(rank, missing, value, unordered, numbers[i]) // to a rank of zero
			build.VMOVUPS(s.truncate(rank), operand.Mem{Base: keys, Disp: 4 * lanes * i})
		}
		build.ADDQ(operand.U32(4*lanes*together), keys)
		build.ADDQ(operand.U32(4*lanes*together), rows)
	})
	build.VZEROUPPER()
	build.RET()
}

func (s simd) doubleInEachLane(integer reg.Register) reg.VecVirtual {
	all := s.vec()
	build.VXORPS(all, all, all)
	build.VCVTSI2SDQ(integer, all.AsX(), all.AsX())
	build.VBROADCASTSD(all.AsX(), all)
	return all
}

// truncate converts float64 lanes to int32.
func (s simd) truncate(doubles reg.VecVirtual) reg.VecVirtual {
	integers := s.halfVec()
	if s == avx512 {
		build.VCVTTPD2DQ(doubles, integers)
	} else {
		build.VCVTTPD2DQY(doubles, integers)
	}
	return integers
}

// addIf adds to the float64 lanes in which a compares so with b.
func (s simd) addIf(sum, addend, a reg.VecVirtual, comparison uint8, b reg.VecVirtual) {
	if s == avx512 {
		holds := build.K()
		build.VCMPPD(operand.U8(comparison), b, a, holds)
		build.VADDPD(addend, sum, holds, sum)
	} else {
		holds := s.vec()
		build.VCMPPD(operand.U8(comparison), b, a, holds)
		build.VANDPD(addend, holds, holds)
		build.VADDPD(holds, sum, sum)
	}
}
