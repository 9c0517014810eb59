package onnx

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func TestDeclaredInputsAndOutputs(t *testing.T) {
	g := graphDef("w, x", "y, x", nodeDef("y = Add(x, w)"))
	g.Initializer = append(g.Initializer, tensorDef("w", tensor.Scalar[float32](1)))
	g.Input[1].Type = typeDef(tensor.Float32, 0, -1, 3)
	g.Input[1].Type.GetTensorType().Shape.Dim[2].DimValue = nil
	model := op.Must(Read(importer.FromBytes(encoded(modelDef(0, g))), nil, limit.Limits{}))
	if !slices.Equal(model.Inputs, []string{"x"}) || !slices.Equal(model.Outputs, []string{"y", "x"}) {
		t.Errorf("got inputs %v and outputs %v", model.Inputs, model.Outputs)
	}
	if got := op.Must(model.Graph.Port("x")).Node.Op.(graph.Input).Desc.String(); got != "float32[0,?,?]" {
		t.Errorf("x is %s", got)
	}
}

func TestGraphStructure(t *testing.T) {
	x := opstest.Tensors{tensor.Scalar[float32](3)}
	for name, c := range map[string]struct {
		graph *onnxpb.GraphProto
		err   string
	}{
		"out of order":       {graphDef("x", "y", nodeDef("y = Neg(a)"), nodeDef("a = Neg(x)")), ""},
		"unneeded unknown":   {graphDef("x", "y", nodeDef("y = Identity(x)"), nodeDef("z = other.Thing(x)")), ""},
		"unknown op":         {graphDef("x", "y", nodeDef("y = other.Thing(x)")), "other.Thing"},
		"unknown attribute":  {graphDef("x", "y", nodeDef("y = Identity(x)", attrs{"speed": 1})), `"speed" is not supported`},
		"one input too many": {graphDef("x", "y", nodeDef("y = MatMul(x, x, x)")), "input 2 is not supported"},
		"cycle":              {graphDef("x", "y", nodeDef("y = Neg(a)"), nodeDef("a = Neg(y)")), "cycle"},
		"undefined input":    {graphDef("x", "y", nodeDef("y = Neg(a)")), `nothing defines the value "a"`},
		"undefined output":   {graphDef("x", "z", nodeDef("y = Neg(x)")), `nothing defines the value "z"`},
		"defined twice":      {graphDef("x", "y", nodeDef("y = Neg(x)"), nodeDef("y = Abs(x)")), `two values are named "y"`},
	} {
		t.Run(name, func(t *testing.T) { checkModel(t, modelDef(0, c.graph), x, x, c.err) })
	}
}

func TestEveryTruncationIsRefused(t *testing.T) {
	def := &onnxpb.ModelProto{Graph: graphDef("x", "y", nodeDef("y = Neg(x)")), OpsetImport: []*onnxpb.OperatorSetIdProto{{Version: new(int64(13))}}}
	data := encoded(def)
	for length := range len(data) {
		if _, err := Read(importer.FromBytes(data[:length]), nil, limit.Limits{}); err == nil {
			t.Errorf("%d of %d bytes were accepted", length, len(data))
		}
	}
}

// Malformed nodes must end in an error, whichever mapping they reach.
func TestMappingsSurviveAnyArity(t *testing.T) {
	for _, name := range Ops() {
		for _, opset := range []int{1, 0} {
			for inputs := range 10 {
				for _, outputs := range []string{"y", "y, a, b, c, d"} {
					g := graphDef("x", "y", nodeDef(fmt.Sprintf("%s = %s(%s)", outputs, name, strings.Repeat("x,", inputs))))
					if err := op.Must(Read(importer.FromBytes(encoded(modelDef(opset, g))), nil, limit.Limits{})).Graph.Verify(); err != nil {
						t.Errorf("%s with %d inputs: %v", name, inputs, err)
					}
				}
			}
		}
	}
}

func functionDef(name, inputs string, nodes ...*onnxpb.NodeProto) *onnxpb.FunctionProto {
	return &onnxpb.FunctionProto{Domain: new("local"), Name: &name, Input: splitNames(inputs), Output: []string{"out"}, Node: nodes}
}

func TestFunctionAttributesAndOptionalInputs(t *testing.T) {
	inner := functionDef("leak", "v", nodeDef("out = LeakyRelu(v)", attrs{"alpha": reference("slope")}))
	inner.Attribute = []string{"slope"}
	outer := functionDef("bound", "v, top", nodeDef("t = local.leak(v)", attrs{"slope": reference("a")}), nodeDef("out = Clip(t, , top)"))
	outer.AttributeProto = []*onnxpb.AttributeProto{attributeDef("a", 0.5)}
	def := modelDef(0, graphDef("x, top", "given, defaulted, unset",
		nodeDef("given = local.bound(x)", attrs{"a": 0.25}), nodeDef("defaulted = local.bound(x, top)"), nodeDef("unset = local.leak(x)")))
	def.Functions = []*onnxpb.FunctionProto{outer, inner}
	checkModel(t, def, opstest.Tensors{tensor.Vector[float32](-4, 4), tensor.Scalar[float32](1)},
		opstest.Tensors{tensor.Vector[float32](-1, 4), tensor.Vector[float32](-2, 1), tensor.Vector[float32](-0.04, 4)}, "")
}

func TestRecursionIsRefused(t *testing.T) {
	def := modelDef(0, graphDef("x", "y", nodeDef("y = local.a(x)")))
	branch := graphDef("", "r", nodeDef("r = local.a(v)"))
	def.Functions = []*onnxpb.FunctionProto{
		functionDef("a", "v", nodeDef("out = local.b(v)")),
		functionDef("b", "v", nodeDef("out = If(v)", attrs{"then_branch": branch, "else_branch": branch})),
	}
	checkModel(t, def, nil, nil, `function "a" calls itself`)
}

func TestExpansionIsLimited(t *testing.T) {
	def := modelDef(0, graphDef("x", "y", nodeDef("y = local.f0(x)")))
	for i := range 60 {
		def.Functions = append(def.Functions, functionDef(fmt.Sprint("f", i), "v",
			nodeDef(fmt.Sprintf("t = local.f%d(v)", i+1)), nodeDef(fmt.Sprintf("out = local.f%d(t)", i+1))))
	}
	for flag, limits := range map[string]limit.Limits{"--max-nodes": {}, "--max-nesting": {Nesting: 5}} {
		if _, err := Read(importer.FromBytes(encoded(def)), nil, limits); !errors.Is(err, limit.ErrExceeded) || !strings.Contains(err.Error(), flag) {
			t.Errorf("got %v, want a refusal that names %s", err, flag)
		}
	}
}

func TestAnOpWithManyInputsTakesLittleStack(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(1 << 20))
	def := modelDef(0, graphDef("x", "y", nodeDef("y = Sum("+strings.Repeat("x,", 20_000)+"x)")))
	if _, err := Read(importer.FromBytes(encoded(def)), nil, limit.Limits{}); err != nil {
		t.Error(err)
	}
}

func TestSharedFewBitWeightsAreWidenedOnce(t *testing.T) {
	g := graphDef("x", "c, d", nodeDef("c = DequantizeLinear(w, scale)"), nodeDef("d = DequantizeLinear(w, x)"))
	g.Initializer = []*onnxpb.TensorProto{
		tensorDef("scale", tensor.Vector[float32](1)),
		{Name: new("w"), DataType: new(int32(onnxpb.TensorProto_INT4)), Dims: []int64{16}, RawData: make([]byte, 8)},
	}
	widened := map[*tensor.Tensor]bool{}
	for _, n := range graph.NodesOf[graph.Const](op.Must(Read(importer.FromBytes(encoded(modelDef(0, g))), nil, limit.Limits{})).Graph) {
		if value := n.Op.(graph.Const).Value; value != op.Absent && value.Len() == 16 {
			widened[value] = true
		}
	}
	if len(widened) != 1 {
		t.Errorf("the weights became %d tensors", len(widened))
	}
}
