package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

//go:generate go run . -out ../boxes_amd64.s boxes
func init() { families["boxes"] = boxes }

// boxes emits kernels.Boxes.AnyOverlaps. A NaN anywhere makes the union NaN, and so no overlap.
func boxes(s simd) {
	const memberBytes, greater = 16 * 4, 14
	build.TEXT("anyOverlaps"+s.name, build.NOSPLIT, "func(list *float32, groups int, box *float32, threshold float32) bool")
	list, box := build.Load(build.Param("list"), build.GP64()), build.Load(build.Param("box"), build.GP64())
	threshold, zero, found := s.vec(), s.vec(), build.GP8()
	build.VBROADCASTSS(build.Load(build.Param("threshold"), build.XMM()), threshold)
	build.VXORPS(zero, zero, zero)
	var own [5]reg.VecVirtual
	for i := range own {
		own[i] = s.vec()
		build.VBROADCASTSS(operand.Mem{Base: box, Disp: 4 * i}, own[i])
	}
	build.MOVB(operand.U8(1), found)
	countDown("group", build.Load(build.Param("groups"), build.GP64()), func() {
		for offset := 0; offset < memberBytes; offset += s.bytes() {
			other := func(i int) operand.Mem { return operand.Mem{Base: list, Disp: i*memberBytes + offset} }
			shared := func(axis int) reg.VecVirtual {
				low, length := s.vec(), s.vec()
				build.VMAXPS(other(axis), own[axis], low)
				build.VMINPS(other(2+axis), own[2+axis], length)
				build.VSUBPS(low, length, length)
				build.VMAXPS(zero, length, length)
				return length
			}
			common, ratio := shared(0), s.vec()
			build.VMULPS(shared(1), common, common)
			build.VADDPS(other(4), own[4], ratio)
			build.VSUBPS(common, ratio, ratio)
			build.VDIVPS(ratio, common, ratio)
			if s == avx512 {
				above := build.K()
				build.VCMPPS(operand.U8(greater), threshold, ratio, above)
				build.KORTESTW(above, above)
			} else {
				build.VCMPPS(operand.U8(greater), threshold, ratio, ratio)
				build.VTESTPS(ratio, ratio)
			}
			build.JNE(operand.LabelRef("done"))
		}
		build.ADDQ(operand.U32(len(own)*memberBytes), list)
	})
	build.MOVB(operand.U8(0), found)
	build.Label("done")
	build.Store(found, build.ReturnIndex(0))
	build.VZEROUPPER()
	build.RET()
}
