package gerun_test

import (
	"context"
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// lookupModel computes y = table[ids] + bias, and an output whose own index is wrong.
func lookupModel() []byte {
	var model onnxpb.ModelProto
	op.Check(prototext.Unmarshal([]byte(`opset_import {version: 17} producer_name: "test" metadata_props {key: "rate" value: "8000"} graph {
		initializer {name: "table" data_type: 1 dims: 3 float_data: [10, 20, 30]}
		initializer {name: "far" data_type: 7 int64_data: 9}
		input {name: "ids" type {tensor_type {elem_type: 7 shape {dim {dim_param: "words"}}}}}
		input {name: "bias" type {tensor_type {elem_type: 1 shape {dim {}}}}}
		node {op_type: "Gather" input: ["table", "ids"] output: "rows"}
		node {op_type: "Add" input: ["rows", "bias"] output: "y"}
		node {op_type: "Gather" input: ["table", "far"] output: "broken"}
		output {name: "y" type {tensor_type {elem_type: 1 shape {dim {dim_param: "words"}}}}}}`), &model))
	const irVersion = "\x08\x08"
	return append([]byte(irVersion), must(proto.Marshal(&model))...)
}

func lookupFeeds(biases int, ids ...int64) gerun.Feeds {
	return gerun.Feeds{"ids": must(tensor.Wrap(ids, len(ids))), "bias": must(tensor.Wrap(make([]float32, biases), biases))}
}

func TestLoadBytesAndTypedResults(t *testing.T) {
	data := lookupModel()
	model := must(gerun.LoadBytes(data))
	clear(data)
	results := must(compileSaved(t, model).Run(t.Context(), lookupFeeds(1, 2, 0)))
	if got := must(gerun.Data[float32](results, "y")); !slices.Equal(got, []float32{30, 10}) {
		t.Errorf("got %v", got)
	}
	_, err := gerun.Data[float32](results, "z")
	gt.ExpectError(t, err, `no result "z"`, `"y"`)
	_, err = gerun.Data[int64](results, "y")
	gt.ExpectError(t, err, `"y"`, "int64", "float32[2]")
	for _, file := range []string{"examples/digits/model.pb", "examples/custom/model.pbtxt"} {
		if len(must(gerun.LoadBytes(must(os.ReadFile(file)))).Inputs()) == 0 {
			t.Errorf("%s has no inputs", file)
		}
	}
}

func TestAModelDescribesItself(t *testing.T) {
	model := must(gerun.LoadBytes(lookupModel()))
	got := []any{model.Outputs(), model.DimensionNames("ids"), model.DimensionNames("y"), model.DimensionNames("bias"), model.Metadata()}
	want := []any{
		[]gerun.Output{{Name: "y", Desc: graph.Describe(tensor.Float32, -1)}}, []string{"words"}, []string{"words"}, []string(nil),
		gerun.Metadata{Producer: "test", Properties: map[string]string{"rate": "8000"}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if saved := loadSaved(t, "testdata/savedmodels/dense").Outputs()[0].Desc; saved.DType != tensor.Float32 || len(saved.Shape) != 2 {
		t.Errorf("a SavedModel's output is %s", saved)
	}
}

func TestAWrongIndexOrLengthBlamesItsFeed(t *testing.T) {
	model := must(gerun.LoadBytes(lookupModel()))
	program := compileSaved(t, model)
	for want, feeds := range map[string]gerun.Feeds{`input "ids"`: lookupFeeds(1, 7), `inputs ["bias" "ids"]`: lookupFeeds(3, 0, 1)} {
		_, err := program.Run(t.Context(), feeds)
		if _, ofNode := errors.AsType[*gerun.NodeError](err); !ofNode || !errors.Is(err, gerun.ErrInput) || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("got %v, want a node's ErrInput that names the %s", err, want)
		}
	}
	broken, err := model.Compile(t.Context(), gerun.Outputs("y", "broken"))
	if err == nil {
		defer broken.Close()
		_, err = broken.Run(t.Context(), lookupFeeds(1, 0))
	}
	if err == nil || errors.Is(err, gerun.ErrInput) {
		t.Errorf("the model's own mistake gave %v", err)
	}
}

func TestFilesThatAreTakenForModels(t *testing.T) {
	files := fstest.MapFS{
		"model.bin": {Data: lookupModel()}, "model.ort": {Data: []byte("\x14\x00\x00\x00ORTM\x00\x00")},
		"lfs.onnx": {Data: []byte("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n")},
		"copy.pb":  {Data: must(os.ReadFile("testdata/savedmodels/dense/saved_model.pb"))},
	}
	if outputs := must(gerun.LoadFS(files, "model.bin")).Outputs(); len(outputs) != 1 {
		t.Errorf("ONNX under another name has the outputs %v", outputs)
	}
	for name, want := range map[string]string{"model.ort": ".ort format", "lfs.onnx": "git lfs pull", "copy.pb": "SavedModel"} {
		_, err := gerun.LoadFS(files, name)
		gt.ExpectError(t, err, want)
	}
}

func TestCarriedStateIsReadClonedAndReset(t *testing.T) {
	session := compile(t, sum, gerun.Carry("y", "total")).NewSession()
	add := func(s *gerun.Session, x int64) int64 {
		return first(t)(s.Run(t.Context(), gerun.Feeds{"x": number(x)}))
	}
	add(session, 5)
	clone, held := must(session.Clone()), session.Carried()["total"]
	got := []int64{add(session, 1), add(clone, 10), op.Value[int64](held)}
	session.Reset()
	if got, want := append(got, add(session, 2), add(clone, 1)), []int64{6, 15, 5, 2, 16}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTrainingIsClonedResumedAndReset(t *testing.T) {
	program := compileSaved(t, must(gerun.Load("examples/digits/train.pb")), gerun.Init("start"), gerun.Targets("train"))
	train := func(s *gerun.Session, steps int) map[string]*tensor.Tensor {
		for range steps {
			must(s.Run(t.Context(), nil))
		}
		return s.Variables()
	}
	session, resumed := program.NewSession(), program.NewSession()
	op.Check(resumed.SetVariables(train(session, 3)))
	op.Check(resumed.SetPositions(session.Positions()))
	clone := must(session.Clone())
	want := train(session, 2)
	if err := session.SetPositions(clone.Positions()); !errors.Is(err, gerun.ErrInput) {
		t.Errorf("going back gave %v", err)
	}
	session.Reset()
	for how, got := range map[string]gerun.Feeds{"cloned": train(clone, 2), "resumed": train(resumed, 2), "reset": train(session, 5)} {
		for name, value := range want {
			if !slices.Equal(got[name].Bytes(), value.Bytes()) {
				t.Errorf("%s: %s differs", how, name)
			}
		}
	}
}

// held passes its input on once it is released.
type held struct{ running, release chan struct{} }

func (held) Spec() graph.Spec { return graph.Spec{Name: "Held", Inputs: 1, Outputs: 1} }

func (o held) Run(c *op.Call) error {
	close(o.running)
	select {
	case <-o.release:
		c.Set(0, c.In(0))
		return nil
	case <-c.Context().Done():
		return c.Context().Err()
	}
}

func TestShutdown(t *testing.T) {
	for _, patient := range []bool{true, false} {
		o, ran, stopped := held{make(chan struct{}), make(chan struct{})}, make(chan error), make(chan error)
		program := compile(t, []gt.Def{gt.Input("x", tensor.Int64), gt.N("y", o, "x")}, gerun.Outputs("y"))
		go func() {
			_, err := program.Run(t.Context(), gerun.Feeds{"x": number(1)})
			ran <- err
		}()
		<-o.running
		ctx, cancel := context.WithCancel(t.Context())
		go func() { stopped <- program.Shutdown(ctx) }()
		for err := error(nil); !errors.Is(err, gerun.ErrClosed); {
			_, err = program.Run(t.Context(), nil)
		}
		var wantRun, wantStop error
		if patient {
			close(o.release)
		} else {
			cancel()
			wantRun, wantStop = gerun.ErrClosed, context.Canceled
		}
		if run, stop := <-ran, <-stopped; !errors.Is(run, wantRun) || !errors.Is(stop, wantStop) {
			t.Errorf("patient %v: the run gave %v, and Shutdown %v", patient, run, stop)
		}
		cancel()
	}
}
