package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

//go:generate go run . -out ../quantize_amd64.s quantize
func init() { families["quantize"] = quantize }

// quantize emits the routines that kernels.quantizeArgs describes.
func quantize(s simd) {
	byteLoop(s, "quantize", func(v reg.VecVirtual, bytes, floats operand.Mem, arg map[string]reg.VecVirtual) {
		build.VMOVUPS(floats, v)
		build.VDIVPS(arg["scale"], v, v)
		build.VMAXPS(arg["low"], v, v) // which also replaces NaN
		build.VMINPS(arg["high"], v, v)
		build.VCVTPS2DQ(v, v)
		build.VPADDD(arg["zero"], v, v)
		build.VXORPS(arg["flip"], v, v)
		if s == avx512 {
			build.VPMOVDB(v, bytes)
			return
		}
		packed := build.XMM()
		build.VEXTRACTI128(operand.U8(1), v, packed)
		build.VPACKUSDW(packed, v.AsX(), packed)
		build.VPACKUSWB(packed, packed, packed)
		build.VMOVQ(packed, bytes)
	})
	byteLoop(s, "dequantize", func(v reg.VecVirtual, bytes, floats operand.Mem, arg map[string]reg.VecVirtual) {
		build.VPMOVZXBD(bytes, v)
		build.VXORPS(arg["flip"], v, v)
		build.VPSUBD(arg["zero"], v, v)
		build.VCVTDQ2PS(v, v)
		build.VMULPS(arg["scale"], v, v)
		build.VMOVUPS(v, floats)
	})
}

// byteLoop emits a routine that steps through the bytes and the floats together, a register at a time.
func byteLoop(s simd, name string, body func(v reg.VecVirtual, bytes, floats operand.Mem, arg map[string]reg.VecVirtual)) {
	build.TEXT(name+s.name, build.NOSPLIT, "func(args *byte)")
	args, arg := build.Load(build.Param("args"), build.GP64()), map[string]reg.VecVirtual{}
	for _, name := range []string{"scale", "low", "high", "zero", "flip"} {
		arg[name] = s.vec()
		build.VBROADCASTSS(field(args, "quantizeArgs_"+name), arg[name])
	}
	bytes, floats := member(args, "quantizeArgs_bytes"), member(args, "quantizeArgs_floats")
	countDown("next", member(args, "quantizeArgs_registers"), func() {
		body(s.vec(), operand.Mem{Base: bytes}, operand.Mem{Base: floats}, arg)
		build.ADDQ(operand.U8(s.lanes), bytes)
		build.ADDQ(operand.U8(s.bytes()), floats)
	})
	build.VZEROUPPER()
	build.RET()
}
