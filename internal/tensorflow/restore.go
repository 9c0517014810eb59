package tensorflow

import (
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/limit"
	"github.com/gerun/gerun/internal/machine"
	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/tensorflow/checkpoint"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// restorer takes a saver's restore op apart. Only that op knows which tensor of the checkpoint belongs to which
// variable or table, but running it would read them all, and it often holds ops that are not supported.
type restorer struct {
	checkpoint func() (*checkpoint.Reader, error)
	limits     limit.Limits
	visited    int
	restores   map[string]importer.Restore
}

// placed is a tensor within the calls that lead to its function.
type placed struct {
	graph.Port
	caller *placed // the call's node; nil in the main graph
}

func (p placed) in(i int) placed { return placed{p.Node.In(i), p.caller} }

// source follows p back through the nodes that only pass it on.
func (p placed) source() placed {
	for {
		switch o := p.Node.Op.(type) {
		case graph.Identity, graph.Tuple:
			p = p.in(p.Index)
		case graph.Arg:
			p = p.caller.in(o.Index)
		default:
			return p
		}
	}
}

// collect finds the nodes that write state, among the given ones and in the functions that they call.
func (r *restorer) collect(nodes []*graph.Node, caller *placed) error {
	r.visited += len(nodes)
	if err := r.limits.CheckNodes(r.visited); err != nil {
		return err
	}
	for _, n := range nodes {
		at := placed{n.Out(0), caller}
		if call, ok := n.Op.(graph.Call); ok {
			if err := r.collect(call.Body.Graph.Nodes(), &at); err != nil {
				return err
			}
		} else if spec := n.Op.Spec(); spec.Effect == graph.SideEffect && spec.Handles > 0 {
			if resource, ok := at.in(0).source().Node.Op.(ops.Resource); ok {
				r.restores[resource.ResourceName()] = func(env *machine.Env) error {
					_, err := r.run(env, at, 0)
					return err
				}
			}
		}
	}
	return nil
}

// run runs one node, after all that it reads.
func (r *restorer) run(env *machine.Env, at placed, depth int) ([]*tensor.Tensor, error) {
	// Savers put a cast or a reshape at most between a tensor and its variable.
	const deepest = 4
	kernel, ok := at.Node.Op.(op.Op)
	if !ok || depth > deepest {
		return nil, at.Node.Errorf("in a saver, it is an %w", graph.ErrUnsupported)
	}
	inputs := make([]*tensor.Tensor, len(at.Node.Inputs()))
	for i := range inputs {
		var err error
		if inputs[i], err = r.value(env, at.in(i).source(), depth+1); err != nil {
			return nil, err
		}
	}
	outputs, err := op.Eval(env, kernel, inputs...)
	if err != nil {
		return nil, fmt.Errorf("the checkpoint does not fit the model: %w", err)
	}
	return outputs, nil
}

func (r *restorer) value(env *machine.Env, p placed, depth int) (*tensor.Tensor, error) {
	if constant := p.Desc().Value; constant != nil {
		return constant, nil
	}
	if p.Node.Origin().Op == "RestoreV2" && len(p.Node.Inputs()) == 3 {
		return r.read(p)
	}
	outputs, err := r.run(env, p, depth)
	if err != nil {
		return nil, err
	}
	return outputs[p.Index], nil
}

// read gives one output of a RestoreV2, whose inputs are a path, the tensors' keys, and the part of each to read.
func (r *restorer) read(p placed) (*tensor.Tensor, error) {
	keys, _ := tensor.Data[string](p.in(1).source().Desc().Value)
	parts, _ := tensor.Data[string](p.in(2).source().Desc().Value)
	if p.Index >= min(len(keys), len(parts)) {
		return nil, p.Node.Errorf("has no constant key for output %d", p.Index)
	}
	c, err := r.checkpoint()
	if err != nil {
		return nil, err
	}
	return c.Read(keys[p.Index], parts[p.Index])
}
