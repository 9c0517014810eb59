package tensorflow

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/tensorflow/tfpb"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/tensor"
)

func init() {
	identity := direct(graph.Identity{})
	register(table{
		"Const":                  constant,
		"Placeholder":            placeholder,
		"PlaceholderV2":          placeholder,
		"PlaceholderWithDefault": placeholder,
		"_Arg":                   argument,
		"_Retval":                result,

		"NoOp":            direct(graph.NoOp{}),
		"RefIdentity":     identity,
		"IdentityN":       identityN,
		"StopGradient":    identity,
		"PreventGradient": direct(graph.Identity{}, "message"),

		"Switch":           direct(graph.Switch{}),
		"RefSwitch":        direct(graph.Switch{}),
		"Merge":            direct(graph.Merge{}),
		"RefMerge":         direct(graph.Merge{}),
		"Enter":            enter,
		"RefEnter":         enter,
		"Exit":             direct(graph.Exit{}),
		"RefExit":          direct(graph.Exit{}),
		"NextIteration":    direct(graph.NextIteration{}),
		"RefNextIteration": direct(graph.NextIteration{}),
		"LoopCond":         identity,

		"ParallelConcat": func(n *node) []graph.Port {
			return n.As(array.ParallelConcat{Result: n.desc(n.dtype("T", tensor.Unknown), "shape")})
		},
		"_ParallelConcatStart": func(n *node) []graph.Port {
			return n.As(array.ParallelConcatStart{Result: n.desc(n.dtype("dtype", tensor.Unknown), "shape"), Outputs: 1})
		},
		"_ParallelConcatUpdate": func(n *node) []graph.Port {
			n.Require("loc")
			return n.As(array.ParallelConcatUpdate{Row: n.Integer("loc", 0)})
		},
	})
}

func constant(n *node) []graph.Port {
	n.Ignore("dtype")
	n.Require("value")
	t, err := decodeTensor(importer.Attribute[*tfpb.TensorProto](n.Node, "value", nil), n.file.limits)
	if !n.Check(err) {
		return nil
	}
	return n.As(graph.Const{Value: t})
}

func placeholder(n *node) []graph.Port {
	// Until this version, an unknown shape was written like a scalar's.
	const firstProducerWithScalars = 22
	d := n.desc(n.dtype("dtype", tensor.Unknown), "shape")
	if n.def.GetOp() == "Placeholder" && d.Rank() == 0 && n.file.producer < firstProducerWithScalars {
		d.Ranked = false
	}
	return n.As(graph.Input{Name: n.Name(), Desc: d})
}

func argument(n *node) []graph.Port {
	n.Ignore("index")
	return n.As(graph.Input{Name: n.Name(), Desc: graph.Desc{DType: n.dtype("T", tensor.Unknown)}})
}

func result(n *node) []graph.Port {
	n.Require("index")
	index := n.Integer("index", 0)
	switch {
	case n.file.depth > 0:
		return n.Fail("a function's results are those of its signature")
	case index < 0 || index > mostOutputs:
		return n.Fail("its index is %d, which is not between 0 and %d", index, mostOutputs)
	}
	return n.As(graph.Retval{Index: index})
}

// identityN passes nothing on until all its inputs have come.
func identityN(n *node) []graph.Port {
	all := n.AddNode(graph.NoOp{})
	for _, p := range n.Inputs() {
		all.AddControl(n.AddNode(graph.Identity{}, p))
	}
	return n.Inputs()
}

func enter(n *node) []graph.Port {
	n.Require("frame_name")
	return n.As(graph.Enter{Frame: n.Text("frame_name", ""), Invariant: n.Flag("is_constant", false)})
}
