package onnx

import (
	"slices"
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/quant"
	"github.com/gerun/gerun/tensor"
)

// ONNX Runtime computes float16 models in float32 on a CPU, and rounds only where an op needs float16. Models that were
// checked there overflow if each op rounds. So the ops below get float32 inputs, and end in an elementwise.Narrow,
// which the pass KeepPrecision lets the next such op read past.

func setOf(names string) map[string]bool {
	set := map[string]bool{}
	for name := range strings.FieldsSeq(names) {
		set[name] = true
	}
	return set
}

// arithmeticOps give one output, in the type of their first floating-point input.
var arithmeticOps = setOf(`Add Sub Mul Div Pow Sum Mean Max Min Clip Neg Abs Reciprocal Sqrt Exp Log Erf Sin Cos Tanh Floor Ceil Where CumSum
	Relu LeakyRelu PRelu Elu Selu Sigmoid HardSigmoid HardSwish Softplus Softsign Mish Gelu Softmax LogSoftmax
	MatMul Gemm Einsum Conv ConvTranspose MaxPool AveragePool GlobalAveragePool GlobalMaxPool
	BatchNormalization InstanceNormalization GroupNormalization LayerNormalization RMSNormalization LpNormalization
	ReduceSum ReduceMean ReduceProd ReduceMax ReduceMin ReduceL1 ReduceL2 ReduceSumSquare ReduceLogSum ReduceLogSumExp`)

// movingOps only rearrange the elements of their first input, and for Concat of all.
var movingOps = setOf(`Identity Reshape Flatten Squeeze Unsqueeze Transpose Slice Split Concat Expand Tile Gather Pad`)

// computesWide reports whether the node is to work on its float16 inputs in float32.
func (n *node) computesWide(inputs []graph.Port) bool {
	first := slices.IndexFunc(inputs, func(p graph.Port) bool { return p.Desc().DType.IsFloat() })
	if _, custom := importer.FindCustom(n.scope.custom, n.origin.Op); custom || first < 0 || !isHalf(inputs[first]) {
		return false
	}
	if slices.ContainsFunc(inputs, func(p graph.Port) bool { return graph.Is[quant.Dequantize](p.Node) }) {
		return false // a cast would hide quantised weights from the passes that keep them packed
	}
	if movingOps[n.origin.Op] { // widening one that does not follow arithmetic would only cost time
		return !slices.ContainsFunc(inputs, func(p graph.Port) bool { return isHalf(p) && !isNarrowed(p) })
	}
	return arithmeticOps[n.origin.Op] && n.outputs() == 1 && !slices.ContainsFunc(inputs, func(p graph.Port) bool { return p.Desc().DType == tensor.Unknown })
}

func isHalf(p graph.Port) bool { return p.Desc().DType == tensor.Float16 }

func isNarrowed(p graph.Port) bool {
	if graph.Is[graph.Tuple](p.Node) && p.Index < len(p.Node.Inputs()) {
		p = p.Node.In(p.Index)
	}
	return graph.Is[elementwise.Narrow](p.Node)
}

// mapWide applies a mapping to float32 copies of the stub's float16 inputs.
func (n *node) mapWide(stub *graph.Node, m mapping) []graph.Port {
	given := slices.Clone(stub.Inputs())
	for i, p := range given {
		if isHalf(p) {
			wide := n.asFloat32(p)
			n.scope.describe(wide.Node)
			stub.SetInput(i, wide)
		}
	}
	outputs := slices.Clone(m(n))
	for i, p := range outputs {
		if p.Node != nil {
			outputs[i] = n.Add(elementwise.Narrow{}, p)
		}
	}
	stub.SetInputs(given...)
	return outputs
}
