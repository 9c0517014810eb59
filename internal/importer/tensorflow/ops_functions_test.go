package tensorflow

import (
	"fmt"
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/tensorflow/tfpb"
	"github.com/gerun/gerun/internal/interp"
	"github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

const functionLibrary = `
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_INT32 } } }
library {
  function {
    signature { name: "same" input_arg { name: "a" } output_arg { name: "r" type: DT_INT32 } }
    ret { key: "r" value: "a" }
  }
  function {
    signature { name: "both" input_arg { name: "a" } output_arg { name: "kept" } output_arg { name: "zero" } }
    node_def { name: "d" op: "Sub" input: "a" input: "a" }
    ret { key: "kept" value: "a" } ret { key: "zero" value: "d:z:0" }
  }
  function {
    signature { name: "zero" input_arg { name: "a" } output_arg { name: "r" } }
    node_def { name: "call" op: "both" input: "a" }
    ret { key: "r" value: "call:zero:0" }
  }
  function {
    signature { name: "for_ever" input_arg { name: "a" } output_arg { name: "r" } }
    node_def { name: "call" op: "for_ever" input: "a" }
    ret { key: "r" value: "call:r:0" }
  }
  function {
    signature { name: "two_of_unlisted" input_arg { name: "a" } output_arg { name: "r" } }
    node_def { name: "n" op: "UnlistedPair" input: "a" input: "a" }
    ret { key: "r" value: "n:second:0" }
  }
}`

func functionAttribute(key, name string) string {
	return fmt.Sprintf(`attr { key: %q value { func { name: %q } } }`, key, name)
}

func TestFunctionOps(t *testing.T) {
	mappings["UnlistedPair"] = direct(graph.Tuple{N: 2})
	defer delete(mappings, "UnlistedPair")
	branches := func(then, otherwise string) string {
		return `op: "If" input: "x"` + functionAttribute("then_branch", then) + functionAttribute("else_branch", otherwise)
	}
	for name, c := range map[string]struct {
		node string
		want int32
		err  string
	}{
		"call":                  {node: `op: "PartitionedCall"` + functionAttribute("f", "same"), want: 5},
		"output by name":        {node: `op: "zero"`, want: 0},
		"number as a predicate": {node: branches("same", "zero"), want: 5},
		"number as a condition": {node: `op: "While"` + functionAttribute("cond", "same") + functionAttribute("body", "zero"), want: 0},
		"case":                  {node: `op: "Case" input: "x" attr { key: "branches" value { list { func { name: "zero" } func { name: "same" } } } }`, want: 5},
		"no branches":           {node: `op: "Case"`, err: "no branches"},
		"unlike branches":       {node: branches("same", "both"), err: "2 results"},
		"missing function":      {node: branches("same", "absent"), err: "not in the graph's library"},
		"recursion":             {node: `op: "for_ever"`, err: "calls itself"},
		"unlisted outputs":      {node: `op: "two_of_unlisted"`, err: "names of its outputs"},
	} {
		t.Run(name, func(t *testing.T) {
			model, err := ReadText(importer.FromBytes([]byte(functionLibrary+`node { name: "y" input: "x" `+c.node+`}`)), limit.Default)
			if err != nil {
				t.Fatal(err)
			}
			got, err := interp.Run(t.Context(), model.Graph, interp.Feeds{"x": tensor.Scalar[int32](5)}, "y")
			switch {
			case c.err != "":
				graphtest.ExpectError(t, err, c.err)
			case err != nil:
				t.Fatal(err)
			default:
				opstest.Equal(t, got[0], tensor.Scalar(c.want))
			}
		})
	}
}

func TestOffsetsAfterListOutputs(t *testing.T) {
	types := func(n int) *tfpb.AttrValue {
		return &tfpb.AttrValue{Value: &tfpb.AttrValue_List{List: &tfpb.AttrValue_ListValue{Type: make([]tfpb.DataType, n)}}}
	}
	s := newFile(nil, limit.Default).newScope()
	n := s.graph.Add("parse", graph.Unsupported{})
	s.defs[n] = &tfpb.NodeDef{Op: "ParseExampleV2", Attr: map[string]*tfpb.AttrValue{
		"num_sparse": {Value: &tfpb.AttrValue_I{I: 2}}, "sparse_types": types(2), "Tdense": types(3), "ragged_value_types": types(1),
	}}
	for reference, want := range map[string]int{"parse:sparse_indices:1": 1, "parse:dense_values:2": 8, "parse:ragged_row_splits:0": 10} {
		if p, err := s.port(reference); err != nil || p.Index != want {
			t.Errorf("%s is output %d (%v), want %d", reference, p.Index, err, want)
		}
	}
	_, err := s.port("parse:nothing:0")
	graphtest.ExpectError(t, err, "names no output")
}
