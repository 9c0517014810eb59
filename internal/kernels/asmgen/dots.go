package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

//go:generate go run . -out ../dots_amd64.s dots
func init() { families["dots"] = dots }

// dots emits the routine that kernels.dotArgs describes. It waits for memory, so AVX2 serves AVX-512 too.
func dots(s simd) {
	if s != avx2 {
		return
	}
	build.TEXT("dots"+s.name, build.NOSPLIT, "func(args *byte)")
	args := build.Load(build.Param("args"), build.GP64())
	arg := func(name string) operand.Mem { return field(args, "dotArgs_"+name) }
	load := func(name string) reg.GPVirtual { return member(args, "dotArgs_"+name) }
	stride, thrice, ahead := load("stride"), build.GP64(), load("ahead")
	build.LEAQ(operand.Mem{Base: stride, Index: stride, Scale: 2}, thrice)
	group, column := load("matrix"), load("dst")
	build.ADDQ(group, ahead)
	countDown("group", load("groups"), func() {
		x, dst := load("vectors"), duplicate(column)
		countDown("vector", load("count"), func() {
			sums, halves := make([]reg.VecVirtual, s.lanes), []reg.GPVirtual{duplicate(group), build.GP64()}
			build.LEAQ(operand.Mem{Base: group, Index: stride, Scale: 4}, halves[1])
			for i := range sums {
				sums[i] = s.vec()
				build.VXORPS(sums[i], sums[i], sums[i])
			}
			countDown("step", load("steps"), func() {
				terms := s.vec()
				build.VMOVUPS(operand.Mem{Base: x}, terms)
				for i, at := range halves {
					for j, row := range []operand.Mem{{Base: at}, {Base: at, Index: stride, Scale: 1}, {Base: at, Index: stride, Scale: 2}, {Base: at, Index: thrice, Scale: 1}} {
						build.VFMADD231PS(row, terms, sums[4*i+j])
					}
					build.ADDQ(immediate(s.bytes()), at)
				}
				for line := range s.lanes * s.bytes() / 64 {
					build.PREFETCHT1(operand.Mem{Base: ahead, Disp: 64 * line})
				}
				build.ADDQ(arg("aheadStep"), ahead)
				build.ADDQ(immediate(s.bytes()), x)
			})
			build.VMOVUPS(totalOfEach(sums), operand.Mem{Base: dst})
			build.ADDQ(arg("dstStride"), dst)
		})
		build.LEAQ(operand.Mem{Base: group, Index: stride, Scale: 8}, group)
		build.ADDQ(immediate(s.bytes()), column)
	})
	build.VZEROUPPER()
	build.RET()
}

// totalOfEach adds up the lanes of eight registers, which it overwrites, and gives a lane for each.
func totalOfEach(sums []reg.VecVirtual) reg.VecVirtual {
	for _, pair := range [][2]int{{0, 1}, {2, 3}, {4, 5}, {6, 7}, {0, 2}, {4, 6}} {
		build.VHADDPS(sums[pair[1]], sums[pair[0]], sums[pair[0]])
	}
	build.VPERM2F128(operand.U8(0x21), sums[4], sums[0], sums[1])
	build.VBLENDPS(operand.U8(0xf0), sums[4], sums[0], sums[0])
	build.VADDPS(sums[1], sums[0], sums[0])
	return sums[0]
}
