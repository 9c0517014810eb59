package onnx

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
	"github.com/gerun/gerun/internal/interp"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// opCase is one row of a table test of a mapping. It states either the outputs or a part of the error.
type opCase struct {
	Name  string
	Op    string // with its domain and a dot before it, unless that is the default one
	Opset int    // of the op's domain; zero for the newest
	Attrs attrs
	In    opstest.Tensors // nil for one that is left out
	Want  opstest.Tensors // nil for one that is not asked for
	Err   string
}

// runCases runs each case as a model of one node. Its inputs after the first are weights, and the first is fed.
func runCases(t *testing.T, cases []opCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.Op+" "+c.Name, func(t *testing.T) {
			def, feeds := c.model()
			want := slices.DeleteFunc(slices.Clone(c.Want), func(w *tensor.Tensor) bool { return w == nil })
			checkModel(t, def, feeds, want, c.Err)
		})
	}
}

func (c opCase) model() (def *onnxpb.ModelProto, feeds opstest.Tensors) {
	n := nodeDef("y0 = "+c.Op+"()", c.Attrs)
	g := graphDef("", "", n)
	for i, input := range c.In {
		name := fmt.Sprint("x", i)
		switch {
		case input == nil:
			name = ""
		case i == 0:
			unknown := slices.Repeat([]int{-1}, input.Rank())
			g.Input = append(g.Input, &onnxpb.ValueInfoProto{Name: &name, Type: typeDef(input.DType(), unknown...)})
			feeds = append(feeds, input)
		default:
			g.Initializer = append(g.Initializer, tensorDef(name, input))
		}
		n.Input = append(n.Input, name)
	}
	n.Output = make([]string, max(len(c.Want), 1))
	for i := range n.Output {
		if len(c.Want) == 0 || c.Want[i] != nil {
			n.Output[i] = fmt.Sprint("y", i)
			g.Output = append(g.Output, &onnxpb.ValueInfoProto{Name: &n.Output[i]})
		}
	}
	return modelDef(c.Opset, g), feeds
}

// checkModel feeds a model's inputs in order, and expects the outputs or, if it is not empty, an error with wantErr in it.
func checkModel(t *testing.T, def *onnxpb.ModelProto, feeds, want opstest.Tensors, wantErr string) {
	t.Helper()
	var got opstest.Tensors
	model, err := Read(importer.FromBytes(encoded(def)), nil, limit.Limits{})
	if err == nil {
		got, err = runModel(t, model, feeds)
	}
	if wantErr != "" {
		if err == nil || !strings.Contains(err.Error(), wantErr) || strings.Contains(err.Error(), "panicked") {
			t.Fatalf("got error %v, want one with %q", err, wantErr)
		}
		return
	}
	if err != nil || len(got) != len(want) {
		t.Fatalf("got %d outputs and error %v, want %d outputs", len(got), err, len(want))
	}
	for i := range got {
		opstest.Equal(t, got[i], want[i])
	}
}

func runModel(t *testing.T, model *importer.Model, feeds opstest.Tensors) (opstest.Tensors, error) {
	g, named := model.Graph.Clone(), interp.Feeds{}
	var needed []*graph.Node
	for _, name := range model.Outputs {
		needed = append(needed, op.Must(g.Find(name)))
	}
	g.Prune(needed...)
	for i, feed := range feeds {
		named[model.Inputs[i]] = feed
	}
	return interp.Run(t.Context(), g, named, model.Outputs...)
}
