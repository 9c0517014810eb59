//go:build !purego

package integer

import "golang.org/x/sys/cpu"

var (
	avx2   = &isa{name: "AVX2", lanes: 8, vectors: 2, narrow: true, streams: 4, sums: sumsAVX2, rowSums: rowSumsAVX2, routines: x86Routines(addAVX2)}
	avx512 = &isa{name: "AVX512", lanes: 16, vectors: 2, narrow: true, streams: 4, sums: sumsAVX512, rowSums: rowSumsAVX512, routines: x86Routines(addAVX512)}
	vnni   = &isa{
		name: "VNNI", lanes: 16, vectors: 4, streams: 2, sums: sumsVNNI, rowSums: rowSumsVNNI, routines: x86Routines(addAVX512),
		direct: &direct{toBytes: tileToBytesVNNI, toFloats: tileToFloatsVNNI, depthwise: depthwiseToBytesVNNI},
	}
)

func x86Routines(add func(*addition)) routines {
	return routines{
		toBytes: toBytesAVX2, toFloats: toFloatsAVX2, addOuter: addOuterAVX2, depthwise: depthwiseAVX2, maximum: maximumAVX2, add: add,
		lookUp: lookUpAVX2, terms: termsAVX2, copyRuns: copyRunsAVX2,
	}
}

// supportedISAs honours GODEBUG=cpu.avx512vnni=off and the like, as x/sys/cpu does.
func supportedISAs() []*isa {
	x86 := &cpu.X86
	switch {
	case !x86.HasAVX2 || !x86.HasFMA:
		return []*isa{portable}
	case !x86.HasAVX512F || !x86.HasAVX512BW || !x86.HasAVX512VL:
		return []*isa{portable, avx2}
	case !x86.HasAVX512VNNI:
		return []*isa{portable, avx2, avx512}
	default:
		return []*isa{portable, avx2, avx512, vnni}
	}
}

//go:noescape
func sumsAVX2(*tile)

//go:noescape
func sumsAVX512(*tile)

//go:noescape
func sumsVNNI(*tile)

//go:noescape
func tileToBytesVNNI(*tile)

//go:noescape
func tileToFloatsVNNI(*tile)

//go:noescape
func depthwiseToBytesVNNI(*window)

//go:noescape
func toBytesAVX2(*block)

//go:noescape
func toFloatsAVX2(*block)

//go:noescape
func addOuterAVX2(*block)

//go:noescape
func depthwiseAVX2(*window)

//go:noescape
func maximumAVX2(*window)

//go:noescape
func addAVX2(*addition)

//go:noescape
func addAVX512(*addition)

//go:noescape
func lookUpAVX2(*lookup)

//go:noescape
func copyRunsAVX2(*runCopy)

//go:noescape
func rowSumsAVX2(*row)

//go:noescape
func rowSumsAVX512(*row)

//go:noescape
func rowSumsVNNI(*row)

//go:noescape
func termsAVX2(*terms)
