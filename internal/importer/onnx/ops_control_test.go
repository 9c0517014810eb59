package onnx

import (
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func TestIfCapturesWhatEitherBranchReads(t *testing.T) {
	def := modelDef(0, graphDef("c, a, b", "y", nodeDef("y = If(c)", attrs{
		"then_branch": graphDef("", "r", nodeDef("r = Neg(a)")),
		"else_branch": graphDef("", "r", nodeDef("r = Sub(b, a)")),
	})))
	for condition, want := range map[bool]int32{true: -2, false: 5} {
		feeds := opstest.Tensors{tensor.Vector(condition), tensor.Scalar[int32](2), tensor.Scalar[int32](7)}
		checkModel(t, def, feeds, opstest.Tensors{tensor.Scalar(want)}, "")
	}
}

func TestLoop(t *testing.T) {
	// The body doubles v, shows each v, and stops after its third turn.
	body := graphDef("i, going, v", "more, w, v",
		nodeDef("two = Constant()", attrs{"value_int": 2}), nodeDef("more = Less(i, two)"), nodeDef("w = Add(v, v)"))
	body.Output[2].Type = typeDef(tensor.Int32, 1)
	v := tensor.Vector[int32](1)
	after := func(rows ...int32) opstest.Tensors {
		return opstest.Tensors{tensor.Vector[int32](1 << len(rows)), opstest.T([]int{len(rows), 1}, rows...)}
	}
	trips := func(count int64) *tensor.Tensor { return tensor.Scalar(count) }
	runCases(t, []opCase{
		{Name: "count ends it", Op: "Loop", Attrs: attrs{"body": body}, In: opstest.Tensors{trips(2), tensor.Scalar(true), v}, Want: after(1, 2)},
		{Name: "body ends it", Op: "Loop", Attrs: attrs{"body": body}, In: opstest.Tensors{trips(9), nil, v}, Want: after(1, 2, 4)},
		{Name: "no count", Op: "Loop", Attrs: attrs{"body": body}, In: opstest.Tensors{nil, tensor.Scalar(true), v}, Want: after(1, 2, 4)},
		{Name: "zero count", Op: "Loop", Attrs: attrs{"body": body}, In: opstest.Tensors{trips(0), nil, v}, Want: after()},
		{Name: "false at first", Op: "Loop", Attrs: attrs{"body": body}, In: opstest.Tensors{trips(9), tensor.Scalar(false), v}, Want: after()},
		{Name: "too few values", Op: "Loop", Attrs: attrs{"body": body}, In: opstest.Tensors{trips(9)}, Err: "takes 3 inputs, but is given 2"},
	})
}

func TestNestedLoopsCaptureFromEveryLevel(t *testing.T) {
	inner := graphDef("j, c2, b", "c2, next", nodeDef("step = Mul(i, x)"), nodeDef("next = Add(b, step)"))
	outer := graphDef("i, c1, a", "c1, sum", nodeDef("sum = Loop(i, , a)", attrs{"body": inner}))
	def := modelDef(0, graphDef("count, x", "y", nodeDef("y = Loop(count, , x)", attrs{"body": outer})))
	checkModel(t, def, opstest.Tensors{tensor.Scalar[int64](4), tensor.Scalar[int64](10)}, opstest.Tensors{tensor.Scalar[int64](10 + 10*(1+4+9))}, "")
}

func TestLoopsCarryNothingNeedless(t *testing.T) {
	for line, body := range map[string]attrs{
		"y = Loop(n, , x)": {"body": graphDef("i, c, v", "same, w", nodeDef("same = Identity(c)"), nodeDef("w = Neg(v)"))},
		"y = Loop(, n, x)": {"body": graphDef("i, c, v", "more, w", nodeDef("more = IsNaN(v)"), nodeDef("w = Neg(v)"))},
	} {
		model := op.Must(Read(importer.FromBytes(encoded(modelDef(0, graphDef("n, x", "y", nodeDef(line, body))))), nil, limit.Limits{}))
		loop := graph.NodesOf[graph.While](model.Graph)[0].Op.(graph.While)
		if tests := loop.Cond.Graph.Len() - loop.Cond.Args - 1; loop.Body.Args != 2+tests || tests > 1 {
			t.Errorf("%s carries too much:\n%s\n%s", line, loop.Cond.Graph, loop.Body.Graph)
		}
	}
}

func TestScan(t *testing.T) {
	body := graphDef("sum, v", "next, next", nodeDef("next = Add(sum, v)"))
	zeros, x := tensor.Vector[int32](0, 0), opstest.T[int32]([]int{2, 2}, 1, 2, 3, 4)
	scan := func(more attrs) attrs {
		more["body"], more["num_scan_inputs"] = body, 1
		return more
	}
	result := func(a, b int32, rows ...int32) opstest.Tensors {
		return opstest.Tensors{tensor.Vector(a, b), opstest.T([]int{2, 2}, rows...)}
	}
	runCases(t, []opCase{
		{Name: "rows", Op: "Scan", Attrs: scan(attrs{}), In: opstest.Tensors{zeros, x}, Want: result(4, 6, 1, 2, 4, 6)},
		{Name: "columns backwards", Op: "Scan", Attrs: scan(attrs{"scan_input_axes": []int{-1}, "scan_input_directions": []int{1}}),
			In: opstest.Tensors{zeros, x}, Want: result(3, 7, 2, 4, 3, 7)},
		{Name: "into columns backwards", Op: "Scan", Attrs: scan(attrs{"scan_output_axes": []int{1}, "scan_output_directions": []int{1}}),
			In: opstest.Tensors{zeros, x}, Want: result(4, 6, 4, 1, 6, 2)},
		{Name: "batch with lengths", Op: "Scan", Opset: 8, Attrs: scan(attrs{}),
			In: opstest.Tensors{tensor.Vector[int64](1, 2), zeros, x}, Want: result(1, 7, 1, 0, 3, 7)},
		{Name: "lengths differ", Op: "Scan", Attrs: attrs{"body": body, "num_scan_inputs": 2},
			In: opstest.Tensors{tensor.Vector[int32](1), zeros}, Err: "differ in length: 1 and 2"},
	})
}

func TestSequenceMap(t *testing.T) {
	g := graphDef("x", "y",
		nodeDef("rows = SplitToSequence(x)"),
		nodeDef("sums = SequenceMap(rows, x)", attrs{"body": graphDef("row, all", "sum", nodeDef("sum = Add(row, all)"))}),
		nodeDef("y = ConcatFromSequence(sums)", attrs{"axis": 0}))
	g.Input[0].Type = typeDef(tensor.Int32, -1)
	checkModel(t, modelDef(0, g), opstest.Tensors{tensor.Vector[int32](1, 10)}, opstest.Tensors{tensor.Vector[int32](2, 11, 11, 20)}, "")
}

func TestABranchSeesAWeightThatIsFed(t *testing.T) {
	branch := graphDef("", "r", nodeDef("r = Neg(w)"))
	g := graphDef("c, w", "y", nodeDef("y = If(c)", attrs{"then_branch": branch, "else_branch": branch}))
	g.Initializer = append(g.Initializer, tensorDef("w", tensor.Scalar[int32](1)))
	model := op.Must(Read(importer.FromBytes(encoded(modelDef(0, g))), nil, limit.Limits{}))
	op.Must(model.Graph.Find("w")).Op = graph.Const{Value: tensor.Scalar[int32](2)}
	opstest.Equal(t, op.Must(runModel(t, model, opstest.Tensors{tensor.Scalar(true)}))[0], tensor.Scalar[int32](-2))
}
