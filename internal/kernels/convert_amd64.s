//go:build !purego

#include "textflag.h"

// func widenHalvesF16C(dst *float32, src *uint16, n int)
TEXT ·widenHalvesF16C(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ n+16(FP), CX
	XORL AX, AX

next:
	VCVTPH2PS (SI)(AX*2), Y0
	VMOVUPS Y0, (DI)(AX*4)
	ADDQ $8, AX
	CMPQ AX, CX
	JLT next
	VZEROUPPER
	RET

// func narrowToHalvesF16C(dst *uint16, src *float32, n int)
TEXT ·narrowToHalvesF16C(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ n+16(FP), CX
	XORL AX, AX

next:
	VMOVUPS (SI)(AX*4), Y0
	VCVTPS2PH $0, Y0, (DI)(AX*2) // to nearest, ties to even
	ADDQ $8, AX
	CMPQ AX, CX
	JLT next
	VZEROUPPER
	RET

// func widenBytesAVX2(dst *float32, src *uint8, n int)
TEXT ·widenBytesAVX2(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ n+16(FP), CX
	XORL AX, AX

next:
	VPMOVZXBD (SI)(AX*1), Y0
	VCVTDQ2PS Y0, Y0
	VMOVUPS Y0, (DI)(AX*4)
	ADDQ $8, AX
	CMPQ AX, CX
	JLT next
	VZEROUPPER
	RET
