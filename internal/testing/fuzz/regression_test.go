package fuzz

import (
	"strings"
	"testing"

	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
)

func TestARequiredInputThatIsLeftOut(t *testing.T) {
	for _, op := range []string{"Div", "Trilu", "GatherElements", "CumSum"} {
		model := onnxNode(op, []operand{floats(2, 2), index(0)}).(*onnxpb.ModelProto)
		model.Graph.Node[0].Input[0] = ""
		refused(t, "input 0 is missing", func() error { return exerciseFor(patience, oneFile("m.onnx", encoded(t, model)), "m.onnx") })
	}
}

func TestOddGraphDefs(t *testing.T) {
	const function = `library { function { signature { name: "f" input_arg { name: "a" } } control_ret { key: "r" value: "r" }
		node_def { name: "r" op: "_Retval" input: "a" attr { key: "index" value { i: 0 } } } } }`
	for name, c := range map[string]struct{ text, want string }{
		"a result outside the signature": {function + `node { name: "y" op: "While" input: "x"
			attr { key: "cond" value { func { name: "f" } } } attr { key: "body" value { func { name: "f" } } } }`, "results"},
		"an assignment in a broken loop": {`node { name: "merge" op: "Merge" input: ["next", "x"] attr { key: "odd" value { i: 1 } } }
			node { name: "next" op: "NextIteration" input: "merge" }
			node { name: "y" op: "Assign" input: ["merge", "x"] attr { key: "validate_shape" value { b: false } } }`, "name outputs"},
		"a list of the wrong kind": {`node { name: "y" op: "Squeeze" input: "x" attr { key: "squeeze_dims" value { list { f: 1 } } } }`, "wrong kind"},
	} {
		t.Run(name, func(t *testing.T) {
			refused(t, c.want, func() error { return exerciseFor(patience, oneFile("m.pbtxt", []byte(splat("x")+c.text)), "m.pbtxt") })
		})
	}
}

func TestOddSavers(t *testing.T) {
	const copied = `name: "copy" op: "Identity" input: "saved"`
	sums := each(4, `node { name: "sum#next" op: "AddN"`+strings.Repeat(` input: "sum#"`, 100)+"}")
	for name, c := range map[string]struct{ old, replacement, want string }{
		"an output that Identity lacks": {`"table", "copy"`, `"table", "copy:3"`, "no output 3"},
		"an output that a kernel lacks": {copied, `name: "copy" op: "Identity" input: "neg:3" } node { name: "neg" op: "Neg" input: "saved"`, "no output 3"},
		"work that multiplies":          {copied, `name: "copy" op: "Identity" input: "sum4" }` + sums + `node { name: "sum0" op: "Identity" input: "saved"`, "in a saver"},
	} {
		t.Run(name, func(t *testing.T) {
			refused(t, c.want, func() error { return exerciseFor(patience, smallSavedModel(t, c.old, c.replacement), ".") })
		})
	}
}
