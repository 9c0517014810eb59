package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	sieveRows, sieveFewRows = 64, 16
	sieveColumnShift        = 8 // a column has 1<<8 bytes
	sieveWordShift          = 5 // a word has 1<<5 leaves
)

// sieve emits kernels.Sieve.Sift for the first rows of a block.
func sieve(s simd, name string, rows int) {
	build.TEXT(name+s.name, build.NOSPLIT, "func(leaves, keys, tests, words *int32, count int)")
	leaves, keys, tests, words, count := wordParam("leaves"), wordParam("keys"), wordParam("tests"), wordParam("words"), wordParam("count")
	dropped := make([]reg.VecVirtual, rows/s.lanes)
	countDown("word", count, func() {
		for i := range dropped {
			dropped[i] = s.vec()
			build.VXORPS(dropped[i], dropped[i], dropped[i])
		}
		for i, kind := range []string{"plain", "shifted"} {
			left := build.GP64()
			build.MOVLQSX(operand.Mem{Base: words, Disp: 4 * i}, left)
			build.TESTQ(left, left)
			build.JEQ(operand.LabelRef(kind + "Done"))
			countDown(kind, left, func() { s.sieveTest(dropped, keys, tests, kind == "shifted") })
			build.Label(kind + "Done")
		}
		build.ADDQ(operand.U8(8), words)
		s.storeFirstLeaves(leaves, dropped, count)
	})
	build.VZEROUPPER()
	build.RET()
}

// sieveTest makes one test of all rows, and moves on to the next.
func (s simd) sieveTest(dropped []reg.VecVirtual, keys, test reg.Register, shifted bool) {
	column, shift, limit, drops := build.GP64(), s.vec(), s.vec(), s.vec()
	build.MOVLQZX(operand.Mem{Base: test}, column)
	build.SHLQ(operand.U8(sieveColumnShift), column)
	build.ADDQ(keys, column)
	if shifted {
		build.VPBROADCASTD(operand.Mem{Base: test, Disp: 4}, shift)
	}
	build.VPBROADCASTD(operand.Mem{Base: test, Disp: 8}, limit)
	build.VPBROADCASTD(operand.Mem{Base: test, Disp: 12}, drops)
	for i, rows := range dropped {
		var key operand.Op = operand.Mem{Base: column, Disp: i * s.bytes()}
		if shifted {
			moved := s.vec()
			build.VMOVUPS(key, moved)
			build.VPSUBD(shift, moved, moved)
			key = moved
		}
		if s == avx512 {
			below := build.K()
			build.VPCMPGTD(key, limit, below)
			build.VPORD(drops, rows, below, rows)
		} else {
			below := s.vec()
			build.VPCMPGTD(key, limit, below)
			build.VPAND(drops, below, below)
			build.VPOR(below, rows, rows)
		}
	}
	build.ADDQ(operand.U8(16), test)
}

// storeFirstLeaves stores the first leaf that is left in word count-1, for the rows that have one.
// That leaf's bit is a power of two, so as a float its exponent says which it is.
func (s simd) storeFirstLeaves(leaves reg.Register, dropped []reg.VecVirtual, count reg.Register) {
	const exponentBias, fractionBits = 127, 23
	value := build.GP64()
	build.MOVQ(count, value)
	build.SHLQ(operand.U8(sieveWordShift), value)
	build.SUBQ(operand.U32(1<<sieveWordShift+exponentBias), value)
	first, full := s.inEachLane(value), s.integerInEachLane(-1)
	for i, rows := range dropped {
		leaf, at := s.vec(), operand.Mem{Base: leaves, Disp: i * s.bytes()}
		build.VPSUBD(full, rows, leaf)
		build.VANDNPS(leaf, rows, leaf)
		build.VCVTDQ2PS(leaf, leaf)
		build.VPADDD(leaf, leaf, leaf) // which drops the sign that the last bit gives
		build.VPSRLD(operand.U8(fractionBits+1), leaf, leaf)
		build.VPADDD(first, leaf, leaf)
		if s == avx512 {
			none := build.K()
			build.VPCMPEQD(full, rows, none)
			build.VMOVDQU32(at, none, leaf)
		} else {
			build.VPCMPEQD(full, rows, rows)
			build.VBLENDVPS(rows, at, leaf, leaf)
		}
		build.VMOVUPS(leaf, at)
	}
}

// addPicked emits kernels.AddPicked for a block of rows.
func addPicked(s simd) {
	build.TEXT("addPicked"+s.name, build.NOSPLIT, "func(sums, weights *float64, picks *int32, last uint32)")
	sums, weights, picks := wordParam("sums"), wordParam("weights"), wordParam("picks")
	last := s.halfVec()
	build.VMOVD(build.Load(build.Param("last"), build.GP32()), last.AsX())
	build.VPBROADCASTD(last.AsX(), last)
	for row := 0; row < sieveRows; row += s.lanes / 2 {
		index, sum := s.halfVec(), operand.Mem{Base: sums, Disp: 8 * row}
		build.VPMINUD(operand.Mem{Base: picks, Disp: 4 * row}, last, index)
		picked := s.gatherAll(build.VGATHERDPD, operand.Mem{Base: weights, Index: index, Scale: 8})
		build.VADDPD(sum, picked, picked)
		build.VMOVUPD(picked, sum)
	}
	build.VZEROUPPER()
	build.RET()
}
