package fuzz

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
	"github.com/gerun/gerun/tensor"
)

const tensorFlag, memoryFlag, nodesFlag, nestingFlag = "--max-tensor-bytes", "--max-memory", "--max-nodes", "--max-nesting"

// refused checks the error of work, and that it came before much was allocated.
func refused(t *testing.T, want string, work func() error) {
	t.Helper()
	before := allocated()
	err := work()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(want, "--") && !errors.Is(err, gerun.ErrLimit) {
		t.Errorf("got %.400v, want a refusal with %q", fmt.Sprint(err), want)
	}
	if spent := allocated() - before; spent > 4*deviceBytes {
		t.Errorf("allocated %d bytes first", spent)
	}
}

// each repeats the format n times, with a count from 0 in place of #, and one more in place of #next.
func each(n int, format string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(strings.ReplaceAll(strings.ReplaceAll(format, "#next", fmt.Sprint(i+1)), "#", fmt.Sprint(i)))
	}
	return text.String()
}

func splat(name string, dims ...int64) string {
	shape := ""
	for _, size := range dims {
		shape += fmt.Sprintf("dim { size: %d }", size)
	}
	return fmt.Sprintf(`node { name: %q op: "Const" attr { key: "value" value { tensor { dtype: DT_FLOAT tensor_shape { %s } %s } } } }`,
		name, shape, map[bool]string{true: "float_val: 1"}[shapeOf(dims).Len() != 0])
}

// seed returns a sound model's text with some of it replaced.
func seed(t testing.TB, name string, replacements ...string) string {
	return strings.NewReplacer(replacements...).Replace(string(read(t, "testdata/seeds/"+name)))
}

// tfFunctions is a chain of functions in which each calls the next as often as given. The last one's result is the given node's.
func tfFunctions(depth, calls int, lastOp string) string {
	const signature = `signature { name: "f#" input_arg { name: "x" type: DT_FLOAT } output_arg { name: "y" type: DT_FLOAT } }`
	body, result := "", "x"
	for i := range calls {
		body += fmt.Sprintf(`node_def { name: "c%d" op: "f#next" input: %q }`, i, result)
		result = fmt.Sprintf("c%d:y:0", i)
	}
	last := strings.Replace(signature, "#", fmt.Sprint(depth), 1) +
		fmt.Sprintf(`node_def { name: "c" op: %q input: "x" } ret { key: "y" value: "c:y:0" }`, lastOp)
	return splat("x") + `node { name: "y" op: "f0" input: "x" } library {` +
		each(depth, "function {"+signature+body+`ret { key: "y" value: "`+result+`" } }`) + "function {" + last + "} }"
}

func TestGraphDefsPastALimit(t *testing.T) {
	const lots = "int64_val: 1000000000000"
	for name, c := range map[string]struct{ text, want string }{
		"a large constant":        {splat("y", 1<<30), tensorFlag},
		"many large constants":    {each(2000, splat("c#", 1<<18)), tensorFlag},
		"a size that overflows":   {splat("y", 1<<32, 1<<32, 3), "too many elements"},
		"a large result":          {splat("a", 1<<15, 1) + splat("b", 1<<15) + `node { name: "y" op: "Add" input: ["a", "b"] }`, tensorFlag},
		"a huge empty tensor":     {splat("x", 1<<40, 0) + `node { name: "y" op: "Softmax" input: "x" }`, tensorFlag},
		"many nodes":              {each(6000, `node { name: "n#" op: "NoOp" }`), nodesFlag},
		"recursion":               {tfFunctions(2, 1, "f0"), "calls itself"},
		"functions that multiply": {tfFunctions(10, 9, "Neg"), nodesFlag},
		"deep functions":          {tfFunctions(500, 1, "Neg"), nestingFlag},
		"a dataset's functions":   {strings.Replace(tfFunctions(10, 9, "Neg"), `op: "f0"`, `op: "MapDataset" attr { key: "f" value { func { name: "f0" } } }`, 1), nodesFlag},
		"wide functions":          {strings.Replace(tfFunctions(3, 9, "AddN"), `"AddN"`, `"AddN"`+each(800, ` input: "x"`), 1), nodesFlag},
		"many outputs":            {splat("x") + each(9, `node { name: "u#" op: "Unpack" input: "x" attr { key: "num" value { i: 4000 } } }`), nodesFlag},
		"edges that multiply": {
			splat("t0") + each(600, `node { name: "s#" op: "NoOp" } node { name: "t#next" op: "ControlTrigger" input: ["^t#", "^s#"] }`) +
				`node { name: "y" op: "_Retval" input: ["t0", "^t600"] attr { key: "index" value { i: 0 } } }`, nodesFlag,
		},
		"a rank that doubles": {
			`node { name: "g0" op: "Const" attr { key: "value" value { tensor { dtype: DT_INT32 tensor_shape { dim { size: 1 } dim { size: 1 } } } } } }` +
				each(22, `node { name: "g#next" op: "Gather" input: ["g#", "g#"] }`), "257 dimensions",
		},
		"a string that doubles": {seed(t, "while.pbtxt", "int_val: 3", "int_val: 60"), tensorFlag},
		"an endless cache":      {seed(t, "dataset.pbtxt", "int64_val: 9", lots), "in a cache (raise it with " + tensorFlag},
		"an endless shuffle":    {seed(t, "dataset.pbtxt", "int64_val: 9", lots, `["cache"`, `["range"`), "in a shuffle buffer (raise it with " + tensorFlag},
		"deep loops": {
			splat("e0") + each(2000, `node { name: "e#next" op: "Enter" input: "e#" attr { key: "frame_name" value { s: "loop" } } }`), nestingFlag,
		},
		"many live tensors": {
			`node { name: "x0" op: "Placeholder" attr { key: "shape" value { shape { dim { size: 65536 } } } } }` +
				each(100, `node { name: "x#next" op: "Sin" input: "x#" }`) +
				`node { name: "y" op: "AddN"` + each(100, ` input: "x#next"`) + "}", memoryFlag,
		},
	} {
		t.Run(name, func(t *testing.T) {
			refused(t, c.want, func() error { return exerciseFor(patience, oneFile("m.pbtxt", []byte(c.text)), "m.pbtxt") })
		})
	}
}

func onnxFunctions(depth, calls int, last string) string {
	return `graph { input { name: "x" } node { op_type: "f0" domain: "own" input: "x" output: "y" } output { name: "y" } }` +
		each(depth, `functions { name: "f#" domain: "own" input: "v0" output: "v`+fmt.Sprint(calls)+`"`+
			strings.ReplaceAll(each(calls, `node { op_type: "@" domain: "own" input: "v#" output: "v#next" }`), "@", "f#next")+"}") +
		fmt.Sprintf(`functions { name: "f%d" domain: "own" input: "x" output: "y" node { %s input: "x" output: "y" } }`, depth, last)
}

func TestONNXModelsPastALimit(t *testing.T) {
	const opset, neg = "opset_import { version: 21 }", `op_type: "Neg"`
	const branch = `node { op_type: "If" input: "x" output: "y" attribute { name: "then_branch" type: GRAPH g { output { name: "y" } `
	weights := each(1000, "floats: # ")
	sum := `node { op_type: "Sum" output: "y"` + each(200, ` input: "w#"`) + `} output { name: "y" } }`
	for name, c := range map[string]struct{ text, want string }{
		"recursion":               {opset + onnxFunctions(2, 1, `op_type: "f0" domain: "own"`), "calls itself"},
		"functions that multiply": {opset + onnxFunctions(10, 9, neg), nodesFlag},
		"deep functions":          {opset + onnxFunctions(500, 1, neg), nestingFlag},
		"deep branches":           {opset + `graph { input { name: "x" } output { name: "y" }` + each(500, branch) + each(500, "}}}") + "}", nestingFlag},
		"very deep branches":      {opset + `graph { output { name: "y" }` + each(3000, branch) + each(3000, "}}}") + "}", nestingFlag},
		"wide functions":          {opset + onnxFunctions(3, 9, `op_type: "Sum"`+each(800, ` input: "x"`)), nodesFlag},
		"ops that multiply":       {opset + onnxFunctions(3, 9, `op_type: "ReduceLogSumExp"`), nodesFlag},
		"a function's constant":   {opset + onnxFunctions(3, 9, `op_type: "Constant" attribute { name: "value_floats" type: FLOATS `+weights+"}"), tensorFlag},
		"an attribute passed on": {
			opset + `graph { output { name: "y" } node { op_type: "f" domain: "own" output: "y" attribute { name: "a" type: FLOATS ` + weights + `} } }
			functions { name: "f" domain: "own" output: "y0" attribute: "a"` +
				each(500, `node { op_type: "Constant" output: "y#" attribute { name: "value_floats" ref_attr_name: "a" } }`) + "}", tensorFlag,
		},
		"values read from far inside": {
			opset + `graph { input { name: "x" } output { name: "y" }` + each(200, `input { name: "w#" }`) + each(10, branch) + `node { op_type: "Sum" output: "y"` + each(200, ` input: "w#"`) + "}" + each(10, "}}}") + "}", nodesFlag,
		},
		"a rank that doubles": {
			opset + `graph { initializer { name: "g0" data_type: 7 dims: [1, 1] int64_data: 0 } output { name: "g22" }` +
				each(22, `node { op_type: "Gather" input: ["g#", "g#"] output: "g#next" }`) + "}", "257 dimensions",
		},
		"a list that grows": {seed(t, "loop.onnxtxt", `\003\0\0\0\0`, `\0\0\0\0\001`), "in one list (raise it with " + tensorFlag},
		"a size that overflows": {
			opset + `graph { initializer { name: "y" data_type: 1 dims: [4294967296, 4294967296] } output { name: "y" } }`, "too many elements",
		},
		"many sparse constants": {
			opset + "graph {" + each(200, `sparse_initializer { values { name: "w#" data_type: 1 dims: 0 } dims: 262144 }`) + sum, tensorFlag,
		},
		"one file read many times": {
			opset + "graph {" + each(200, `initializer { name: "w#" data_type: 1 dims: 262144
				data_location: EXTERNAL external_data { key: "location" value: "weights" } }`) + sum, tensorFlag,
		},
	} {
		t.Run(name, func(t *testing.T) {
			folder := fstest.MapFS{"m.onnx": {Data: fromText(t, c.text, new(onnxpb.ModelProto))}, "weights": {Data: make([]byte, 1<<20)}}
			refused(t, c.want, func() error { return exerciseFor(patience, folder, "m.onnx") })
		})
	}
}

func TestTheSeedsRun(t *testing.T) {
	for _, name := range []string{"while.pbtxt", "dataset.pbtxt", "functions.pbtxt"} {
		must(t, exerciseFor(patience, oneFile(name, []byte(seed(t, name))), name))
	}
	must(t, exerciseFor(patience, smallSavedModel(t), "."))
	for _, name := range []string{"loop.onnxtxt", "functions.onnxtxt"} {
		must(t, exerciseFor(patience, oneFile("m.onnx", fromText(t, seed(t, name), new(onnxpb.ModelProto))), "m.onnx"))
	}
}

func TestArchivesThatExpandHugely(t *testing.T) {
	zeros := func(size int) []byte {
		var file bytes.Buffer
		array, err := tensor.New(tensor.Uint8, size)
		must(t, errors.Join(err, tensor.WriteNPY(&file, array)))
		return file.Bytes()
	}
	fits := zeros(1 << 20)
	for _, archive := range [][]byte{zipped(t, zip.Deflate, zeros(8<<20)), zipped(t, zip.Deflate, fits, fits, fits, fits)} {
		refused(t, tensorFlag, func() error {
			_, err := readNPZ(archive)
			return err
		})
	}
}

func TestFilesRefusedWhileTheyAreParsed(t *testing.T) {
	for _, c := range []struct{ name, data, want string }{
		{"m.pbtxt", strings.Repeat("a{", 1<<20), nestingFlag},
		{"m.pbtxt", strings.Repeat(`a<b:"\">" #>`+"\n", 1000), nestingFlag},
		{"saved_model.pbtxt", strings.Repeat("a:[{", 1<<20), nestingFlag},
		{"m.pb", strings.Repeat("\n\x00", 4<<20), nodesFlag},
	} {
		refused(t, c.want, func() error { return exercise(oneFile(c.name, []byte(c.data)), c.name) })
	}
}

// Functions are imported as they are first called, so a graph can list a deep chain of them in short stretches.
func TestDeepFunctionsThatAreImportedFromTheInsideOut(t *testing.T) {
	text := strings.Replace(tfFunctions(20, 1, "Neg"), `node { name: "y" op: "f0" input: "x" }`, `node { name: "inner" op: "f10" input: "x" }
		node { name: "y" op: "MapDataset" input: "inner" attr { key: "f" value { func { name: "f0" } } } }`, 1)
	refused(t, nestingFlag, func() error { return exerciseFor(patience, oneFile("m.pbtxt", []byte(text)), "m.pbtxt") })
}

func TestALongNameIsNotCopiedForEachNodeUnderIt(t *testing.T) {
	name := fmt.Sprintf("name: %q", strings.Repeat("n", 1<<19))
	tf := strings.Replace(tfFunctions(2, 20, "Identity"), `name: "y" op: "f0"`, name+` op: "f0"`, 1)
	onnx := "opset_import { version: 21 }" + strings.Replace(onnxFunctions(2, 20, `op_type: "Neg"`), "node {", "node { "+name, 1)
	for file, data := range map[string][]byte{"m.pbtxt": []byte(strings.ReplaceAll(tf, "c:y:0", "c:output:0")), "m.onnx": fromText(t, onnx, new(onnxpb.ModelProto))} {
		before := allocated()
		must(t, exerciseFor(patience, oneFile(file, data), file))
		if spent := allocated() - before; spent > 4*deviceBytes {
			t.Errorf("%s took %d bytes", file, spent)
		}
	}
}

func TestALongLoopOverNothingEndsWithItsContext(t *testing.T) {
	text := seed(t, "while.pbtxt", "int_val: 3", "int_val: -1", `"ab"`, `""`)
	if err := exercise(oneFile("m.pbtxt", []byte(text)), "m.pbtxt"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestSparseConstantsAreCountedBeforeAnyIsMade(t *testing.T) {
	text := "opset_import { version: 21 } graph {" + each(3, `sparse_initializer { values { name: "w#" data_type: 1 dims: 0 } dims: 268435456 }`) +
		`output { name: "w0" } }`
	file := oneFile("m.onnx", fromText(t, text, new(onnxpb.ModelProto)))
	refused(t, tensorFlag, func() error { return exercise(file, "m.onnx", gerun.WithLimits(gerun.Limits{})) })
}

func TestANodeWithManyInputsAndControlEdgesStaysSmall(t *testing.T) {
	text := splat("x") + each(1000, `node { name: "s#" op: "NoOp" }`) + `node { name: "all" op: "IdentityN"` + each(1000, ` input: "x"`) + each(1000, ` input: "^s#"`) +
		`} node { name: "y" op: "Neg" input: "all" }`
	before := allocated()
	must(t, exerciseFor(patience, oneFile("m.pbtxt", []byte(text)), "m.pbtxt"))
	if spent := allocated() - before; spent > 4*deviceBytes {
		t.Errorf("it took %d bytes", spent)
	}
}
