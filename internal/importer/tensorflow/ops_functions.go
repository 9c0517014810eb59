package tensorflow

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/tensorflow/tfpb"
	"github.com/gerun/gerun/internal/ops/control"
)

func init() {
	register(table{
		"PartitionedCall":         partitionedCall,
		"StatefulPartitionedCall": partitionedCall,
		"BatchFunction":           batchFunction,
		"If":                      ifThenElse,
		"StatelessIf":             ifThenElse,
		"Case":                    caseOf,
		"StatelessCase":           caseOf,
		"While":                   whileLoop,
		"StatelessWhile":          whileLoop,
		"ToBool":                  direct(control.Truth{}),
	})
}

func partitionedCall(n *node) []graph.Port {
	n.Ignore("Tout", "config", "config_proto", "executor_type")
	return n.As(graph.Call{Body: n.function("f")})
}

// batchFunction is a plain call. Its attributes say how TensorFlow Serving joins concurrent requests, which changes no result.
func batchFunction(n *node) []graph.Port {
	n.Ignore("Tcaptured", "Tout", "container", "shared_name", "batching_queue", "num_batch_threads", "enable_large_batch_splitting",
		"mixed_priority_policy", "batch_padding_policy")
	for _, name := range []string{"max_batch_size", "batch_timeout_micros", "max_enqueued_batches", "allowed_batch_sizes"} {
		n.Ignore(name, "low_priority_"+name)
	}
	return n.As(graph.Call{Body: n.function("f")})
}

// callByName maps a node whose op is the name of a function in the library.
func callByName(n *node) []graph.Port {
	body, err := n.file.function(n.def.GetOp())
	if !n.Check(err) {
		return nil
	}
	return n.As(graph.Call{Body: body})
}

func ifThenElse(n *node) []graph.Port {
	n.Ignore("Tcond", "Tout", "output_shapes")
	o := graph.If{Then: n.function("then_branch"), Else: n.function("else_branch")}
	n.checkFunction(o.Else, o.Then.Args, o.Then.Results)
	predicate := n.In(0)
	if !n.Check(nil) {
		return nil
	}
	if !n.hasPlainPredicate(n.def.GetAttr()["Tcond"].GetType()) {
		predicate = n.Add(control.Truth{}, predicate)
	}
	return n.Emit(o, append([]graph.Port{predicate}, n.Inputs()[1:]...)...)
}

func caseOf(n *node) []graph.Port {
	n.Ignore("Tout", "output_shapes")
	var branches []*graph.Function
	for _, attribute := range importer.List[*tfpb.NameAttrList](n.Node, "branches") {
		branch, err := n.file.function(attribute.GetName())
		if !n.Check(err) {
			return nil
		}
		branches = append(branches, branch)
		n.checkFunction(branch, branches[0].Args, branches[0].Results)
	}
	if len(branches) == 0 {
		return n.Fail("it has no branches")
	}
	return n.As(graph.Case{Branches: branches})
}

func whileLoop(n *node) []graph.Port {
	n.Ignore("output_shapes")
	o := graph.While{Cond: n.function("cond"), Body: n.function("body")}
	n.checkFunction(o.Cond, len(n.Inputs()), 1)
	n.checkFunction(o.Body, len(n.Inputs()), len(n.Inputs()))
	if !n.Check(nil) {
		return nil
	}
	if cond := n.file.library[o.Cond.Name]; !n.hasPlainPredicate(cond.def.GetSignature().GetOutputArg()[0].GetType()) {
		if cond.truth == nil {
			cond.truth = truthOf(o.Cond)
		}
		o.Cond = cond.truth
	}
	return n.As(o)
}

// hasPlainPredicate reports whether TensorFlow itself would give the predicate to a Switch, which takes only one boolean.
func (n *node) hasPlainPredicate(dtype tfpb.DataType) bool {
	return dtype == tfpb.DataType_DT_BOOL && n.def.GetAttr()["_lower_using_switch_merge"].GetB()
}

// truthOf returns a function that gives the truth of f's only result.
func truthOf(f *graph.Function) *graph.Function {
	body := f.Graph.Clone()
	retval := graph.NodesOf[graph.Retval](body)[0]
	retval.SetInput(0, body.Add(retval.Name()+"/truth", control.Truth{}, retval.In(0)).From(retval.In(0).Node).Out(0))
	return graph.NewFunction(f.Name, body)
}

func (n *node) checkFunction(f *graph.Function, args, results int) {
	if f.Args != args || f.Results != results {
		n.Fail("function %q has %d arguments and %d results, but needs %d and %d", f.Name, f.Args, f.Results, args, results)
	}
}
