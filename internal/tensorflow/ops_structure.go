package tensorflow

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/tensorflow/tfpb"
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
		"Identity":        identity,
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
			return n.as(ops.ParallelConcat{Result: n.desc(n.dtype("T", tensor.Unknown), "shape")})
		},
		"_ParallelConcatStart": func(n *node) []graph.Port {
			return n.as(ops.ParallelConcatStart{Result: n.desc(n.dtype("dtype", tensor.Unknown), "shape"), Outputs: 1})
		},
		"_ParallelConcatUpdate": func(n *node) []graph.Port {
			n.require("loc")
			return n.as(ops.ParallelConcatUpdate{Row: n.integer("loc", 0)})
		},
	})
}

func constant(n *node) []graph.Port {
	n.ignore("dtype")
	n.require("value")
	value, ok := attribute[tfpb.AttrValue_Tensor](n, "value")
	if !ok {
		return nil
	}
	t, err := decodeTensor(value.Tensor, n.file.limits)
	if !n.Check(err) {
		return nil
	}
	return n.as(graph.Const{Value: t})
}

func placeholder(n *node) []graph.Port {
	// Until this version, an unknown shape was written like a scalar's.
	const firstProducerWithScalars = 22
	d := n.desc(n.dtype("dtype", tensor.Unknown), "shape")
	if n.def.GetOp() == "Placeholder" && d.Rank() == 0 && n.file.producer < firstProducerWithScalars {
		d.Ranked = false
	}
	return n.as(graph.Input{Name: n.Name(), Desc: d})
}

func argument(n *node) []graph.Port {
	n.ignore("index")
	return n.as(graph.Input{Name: n.Name(), Desc: graph.Desc{DType: n.dtype("T", tensor.Unknown)}})
}

func result(n *node) []graph.Port { return n.as(graph.Retval{Index: n.count("index")}) }

// identityN passes nothing on until all its inputs have come.
func identityN(n *node) []graph.Port {
	all := n.Node(graph.NoOp{})
	for _, p := range n.Inputs() {
		all.AddControl(n.Node(graph.Identity{}, p))
	}
	return n.Inputs()
}

func enter(n *node) []graph.Port {
	n.require("frame_name")
	return n.as(graph.Enter{Frame: n.text("frame_name", ""), Invariant: n.flag("is_constant", false)})
}
