package gerun_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"
	"testing/fstest"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/passes"
	"github.com/gerun/gerun/tensor"
)

func filesWithACustomOp() fstest.MapFS {
	var model onnxpb.ModelProto
	op.Check(prototext.Unmarshal([]byte(`opset_import { version: 17 } opset_import { domain: "acme" version: 3 } graph {
		input { name: "x" type { tensor_type { elem_type: 1 } } } output { name: "y" }
		node { name: "y" domain: "acme" op_type: "Scale" input: "x" output: "y"
			attribute { name: "factor" type: FLOAT f: 2 } attribute { name: "axes" type: INTS ints: [1, 2] }
			attribute { name: "mode" type: STRING s: "float32" } } }`), &model))
	return fstest.MapFS{"m.onnx": {Data: op.Must(proto.Marshal(&model))}, "m.pbtxt": {Data: []byte(`
		node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
		node { name: "y" op: "Scale" input: "x" attr { key: "factor" value { f: 2 } } attr { key: "axes" value { list { i: [1, 2] } } }
			attr { key: "mode" value { type: DT_FLOAT } } attr { key: "_note" value { func { name: "f" } } } }`)}}
}

func TestWithOpMapsAnOpOfEitherFormatForOneModelOnly(t *testing.T) {
	files := filesWithACustomOp()
	for file, name := range map[string]string{"m.onnx": "acme.Scale", "m.pbtxt": "Scale"} {
		var seen string
		model := op.Must(gerun.LoadFS(files, file, gerun.WithOp(name, func(node op.Definition) (op.Op, error) {
			seen = fmt.Sprint(node.Name, " of ", len(node.Inputs))
			for _, key := range slices.Sorted(maps.Keys(node.Attributes)) {
				seen += fmt.Sprintf(", %s %s %s", key, node.Attributes[key], node.Attributes[key].Sample(2))
			}
			return scale{op.Value[float32](node.Attributes["factor"])}, nil
		})))
		if want := `y of 1, axes int64[2] [1 2], factor float32[] 2, mode string[] "float32"`; seen != want {
			t.Errorf("%s defines %s, want %s", file, seen, want)
		}
		results := op.Must(compileTraining(t, model).Run(t.Context(), gerun.Feeds{"x": tensor.Vector[float32](3)}))
		opstest.Equal(t, results.At(0), tensor.Vector[float32](6))

		if _, err := op.Must(gerun.LoadFS(files, file)).Compile(t.Context()); !errors.Is(err, gerun.ErrUnsupported) {
			t.Errorf("without the option, %s gives %v", file, err)
		}
		refusing := gerun.WithOp(name, func(op.Definition) (op.Op, error) { return nil, errors.New("not this one") })
		_, err := op.Must(gerun.LoadFS(files, file, refusing)).Compile(t.Context())
		gt.ExpectError(t, err, `"y"`, "not this one")
	}
}

func TestAPanicWhileLoadingOrCompilingIsAnError(t *testing.T) {
	broken := func(op.Definition) (op.Op, error) { panic("odd") }
	model, err := gerun.LoadFS(filesWithACustomOp(), "m.pbtxt", gerun.WithOp("Scale", broken))
	if err == nil {
		_, err = model.Compile(t.Context())
	}
	gt.ExpectError(t, err, "panicked: odd")

	pass := passes.Pass{Name: "Broken", Run: func(*graph.Graph, *passes.Config) error { panic("odder") }}
	model = gerun.FromGraph(gt.Build(t, gt.Input("x", tensor.Float32), gt.N("y", graph.Identity{}, "x")))
	_, err = model.Compile(t.Context(), gerun.AddPasses(pass))
	gt.ExpectError(t, err, "pass Broken panicked: odder")
}
