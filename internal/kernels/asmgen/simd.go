package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// simd describes an instruction set, so that one generator serves both.
type simd struct {
	name      string // ends the name of each routine
	lanes     int    // float32 values in a register
	registers int
}

var (
	avx2   = simd{name: "AVX2", lanes: 8, registers: 16}
	avx512 = simd{name: "AVX512", lanes: 16, registers: 32}
)

// bytes is the size of a register.
func (s simd) bytes() int { return 4 * s.lanes }

// vec allocates a register.
func (s simd) vec() reg.VecVirtual {
	if s == avx512 {
		return build.ZMM()
	}
	return build.YMM()
}

// usesFields records that the family needs go_asm.h.
var usesFields bool

// field addresses a member of the Go struct at base by its name in go_asm.h,
// which is "type_member".
func field(base reg.Register, name string) operand.Mem {
	usesFields = true
	return operand.Mem{Symbol: operand.Symbol{Name: name}, Base: base}
}
