package main

import "fmt"

// addAVX512 widens bytes within each 128 bits, so that packing puts them back in order.
//
// Vectors 0 to 3 are sums, 4 and 5 bytes, 8 to 11 the shuffles that widen, 12 to 16 the members, and 17 on a rounding.
func addAVX512(a *assembly) {
	a.text("addAVX512")
	a.emit("MOVQ arg+0(FP), AX; MOVQ addition_a(AX), R9; MOVQ addition_b(AX), R10; MOVQ addition_bytes(AX), DI")
	a.emit("MOVQ addition_bytes+8(AX), CX; XORQ BX, BX; VBROADCASTI32X4 widenQuad<>(SB), Z8; MOVL $4, DX; VPBROADCASTD DX, Z4")
	a.emit("VPADDD Z4, Z8, Z9; VPADDD Z4, Z9, Z10; VPADDD Z4, Z10, Z11")
	a.emit("VBROADCASTSS addition_aScale(AX), Z12; VBROADCASTSS addition_bScale(AX), Z13; VBROADCASTSS addition_shift(AX), Z14")
	a.emit("VPBROADCASTB addition_aFlip(AX), Z15; VPBROADCASTB addition_bFlip(AX), Z16")
	a.emit("VBROADCASTSS addition_rounding+rounding_high(AX), Z17; VPBROADCASTW addition_rounding+rounding_zero(AX), Z18")
	a.emit("VPBROADCASTB addition_rounding+rounding_least(AX), Z19; VPBROADCASTB addition_rounding+rounding_flip(AX), Z20")
	for halvings, letter := range []string{"Z", "Y"} {
		v := func(i int) string { return fmt.Sprint(letter, i) }
		avx2{a}.across(64>>halvings, func() {
			a.emit("VPXORD (R9)(BX*1), %s, %s; VPXORD (R10)(BX*1), %s, %s", v(15), v(4), v(16), v(5))
			widen := func(i int, from, to string) { a.emit("VPSHUFB %s, %s, %s; VCVTDQ2PS %[3]s, %[3]s", v(8+i), from, to) }
			for i := range 4 {
				widen(i, v(5), v(i))
				widen(i, v(4), v(6))
				a.emit("VFMADD213PS %s, %s, %s; VFMADD231PS %s, %s, %[3]s", v(14), v(13), v(i), v(12), v(6))
			}
			byteRounding{v(17), v(18), v(19), v(20)}.pack(a, []string{v(0), v(1), v(2), v(3)})
			a.emit("VMOVUPS %s, (DI)(BX*1)", v(0))
		})
	}
	a.emit("VZEROUPPER; RET")
	avx2{a}.table("widenQuad", 0x8080800180808000, 0x8080800380808002)
}
