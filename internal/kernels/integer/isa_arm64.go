//go:build !purego

package integer

import "golang.org/x/sys/cpu"

var (
	neonRoutines = routines{
		toBytes: toBytesNEON, toFloats: toFloatsNEON, addOuter: addOuterNEON, depthwise: depthwiseNEON, maximum: maximumNEON, add: addNEON,
		lookUp: lookUpNEON, terms: termsNEON, copyRuns: copyRunsGo,
	}
	neon = &isa{name: "NEON", lanes: 4, vectors: 2, signed: true, sums: sumsNEON, routines: neonRoutines}
	dot  = &isa{name: "Dot", lanes: 4, vectors: 4, signed: true, sums: sumsDot, routines: neonRoutines}
)

func supportedISAs() []*isa {
	if cpu.ARM64.HasASIMDDP {
		return []*isa{portable, neon, dot}
	}
	return []*isa{portable, neon}
}

//go:noescape
func sumsNEON(*tile)

//go:noescape
func sumsDot(*tile)

//go:noescape
func toBytesNEON(*block)

//go:noescape
func toFloatsNEON(*block)

//go:noescape
func addOuterNEON(*block)

//go:noescape
func depthwiseNEON(*window)

//go:noescape
func maximumNEON(*window)

//go:noescape
func addNEON(*addition)

//go:noescape
func lookUpNEON(*lookup)

//go:noescape
func termsNEON(*terms)
