package integer

// isa is an instruction set: how it wants its operands, and its routines.
type isa struct {
	name    string
	lanes   int  // sums in a register
	vectors int  // the most registers across a panel
	signed  bool // it multiplies signed bytes by the weights, not unsigned ones
	narrow  bool // it adds products in 16 bits, so steps come in runs that cannot overflow
	streams int  // panels that rowSums takes, if there is one
	sums    func(*tile)
	rowSums func(*row)
	routines
	direct *direct // or nil
}

// direct are routines that finish their sums in registers, and write the result that a block describes. Each does the
// work of the routines for sums and for blocks, which are its twin. Their panels must be blockColumns wide.
type direct struct {
	toBytes, toFloats func(*tile)
	depthwise         func(*window)
}

// routines are those that do not depend on how weights are packed.
type routines struct {
	terms                       func(*terms)
	toBytes, toFloats, addOuter func(*block)
	depthwise, maximum          func(*window)
	add                         func(*addition)
	lookUp                      func(*lookup)
	copyRuns                    func(*runCopy)
}

var portable = &isa{name: "go", lanes: 8, vectors: 2, streams: 2, sums: sumsGo, rowSums: rowSumsGo, routines: routines{
	toBytes: toBytesGo, toFloats: toFloatsGo, addOuter: addOuterGo, depthwise: depthwiseGo, maximum: maximumGo, add: addGo,
	lookUp: lookUpGo, terms: termsGo, copyRuns: copyRunsGo,
}}

// supported has the best last.
var supported = supportedISAs()

// active is the instruction set in use. Only tests change it.
var active = supported[len(supported)-1]

func (s *isa) panelColumns() int { return s.lanes * s.vectors }
