package tensorflow

import (
	"errors"
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/tensorflow/checkpoint"
	"github.com/gerun/gerun/internal/ops/variable"
	"github.com/gerun/gerun/internal/runner/runenv"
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
	keys       map[string]importer.SavedKey
}

func newRestorer(limits limit.Limits) *restorer {
	return &restorer{limits: limits, restores: map[string]importer.Restore{}, keys: map[string]importer.SavedKey{}}
}

// SavedKeys returns where the graph's savers keep each variable that they restore as it is stored.
func SavedKeys(g *graph.Graph, limits limit.Limits) map[string]importer.SavedKey {
	r := newRestorer(limits)
	_ = r.collect(g.Nodes(), nil) // a saver that is past the limits gives no more keys
	return r.keys
}

// calledPort is a tensor within the calls that lead to its function.
type calledPort struct {
	graph.Port
	caller *calledPort // the call's node; nil in the main graph
}

func (p calledPort) in(i int) calledPort { return calledPort{p.Node.In(i), p.caller} }

// source follows p back through the nodes that only pass it on.
func (p calledPort) source() calledPort {
	const farthest = 1000 // a damaged graph may lead round a loop
	for range farthest {
		switch o := p.Node.Op.(type) {
		case graph.Identity, graph.Tuple:
			if p.Index >= len(p.Node.Inputs()) {
				return p // a damaged edge, which fails when its value is asked for
			}
			p = p.in(p.Index)
		case graph.Arg:
			if p.caller == nil || o.Index >= len(p.caller.Node.Inputs()) {
				return p
			}
			p = p.caller.in(o.Index)
		default:
			return p
		}
	}
	return p
}

// collect finds the nodes that write state, among the given ones and in the functions that they call.
func (r *restorer) collect(nodes []*graph.Node, caller *calledPort) error {
	r.visited += len(nodes)
	if err := r.limits.CheckNodes(r.visited); err != nil {
		return fmt.Errorf("the model's saver is %w", err)
	}
	for _, n := range nodes {
		at := calledPort{n.Out(0), caller}
		if refused, ok := n.Op.(graph.Unsupported); ok && errors.Is(refused.Err, limit.ErrExceeded) {
			return n.Wrap(refused.Err) // its variables would only seem to have no saved value
		} else if call, ok := n.Op.(graph.Call); ok {
			if err := r.collect(call.Body.Graph.Nodes(), &at); err != nil {
				return err
			}
		} else if spec := n.Op.Spec(); spec.Effect == graph.SideEffect && spec.Handles > 0 && len(n.Inputs()) > 0 {
			if resource, ok := at.in(0).source().Node.Op.(variable.Resource); ok {
				r.noteKey(resource.ResourceName(), at)
				r.restores[resource.ResourceName()] = func(env *runenv.Env) error {
					_, err := (&restoreJob{r, env, mostRestoringSteps}).run(at)
					return err
				}
			}
		}
	}
	return nil
}

func (r *restorer) noteKey(name string, write calledPort) {
	if !graph.Is[variable.AssignVariable](write.Node) || len(write.Node.Inputs()) < 2 {
		return
	}
	if saved, ok := savedKeyOf(write.in(1).source()); ok {
		r.keys[name] = saved
	}
}

// savedKeyOf tells which tensor an output of a RestoreV2 reads. Its inputs are a path, the tensors' keys, and the part of each to read.
func savedKeyOf(p calledPort) (importer.SavedKey, bool) {
	if !graph.Is[checkpoint.Restore](p.Node) || len(p.Node.Inputs()) != 3 {
		return importer.SavedKey{}, false
	}
	keys, _ := tensor.Data[string](p.in(1).source().Desc().Value)
	parts, _ := tensor.Data[string](p.in(2).source().Desc().Value)
	if p.Index >= min(len(keys), len(parts)) {
		return importer.SavedKey{}, false
	}
	return importer.SavedKey{Key: keys[p.Index], Part: parts[p.Index]}, true
}

// Savers put a few casts, reshapes and joins at most between the checkpoint and a variable.
const mostRestoringSteps = 16

// restoreJob is the work for one variable or table.
type restoreJob struct {
	*restorer
	env       *runenv.Env
	stepsLeft int
}

// run runs one node, after all that it reads.
func (r *restoreJob) run(at calledPort) ([]*tensor.Tensor, error) {
	kernel, ok := at.Node.Op.(op.Op)
	r.stepsLeft--
	if !ok || r.stepsLeft < 0 {
		return nil, at.Node.Errorf("in a saver, it is an %w", graph.ErrUnsupported)
	}
	inputs := make([]*tensor.Tensor, len(at.Node.Inputs()))
	for i := range inputs {
		var err error
		inputs[i], err = r.value(at.in(i).source())
		if err != nil {
			return nil, err
		}
	}
	outputs, err := op.Eval(r.env, kernel, inputs...)
	if err != nil {
		return nil, fmt.Errorf("the checkpoint does not fit the model: %w", err)
	}
	return outputs, nil
}

func (r *restoreJob) value(p calledPort) (*tensor.Tensor, error) {
	switch {
	case p.Index >= p.Node.NumOutputs():
		return nil, p.Node.Errorf("has no output %d", p.Index)
	case p.Desc().Value != nil:
		return p.Desc().Value, nil
	case graph.Is[checkpoint.Restore](p.Node):
		return r.read(p)
	}
	outputs, err := r.run(p)
	if err != nil {
		return nil, err
	}
	return outputs[p.Index], nil
}

// read gives one output of a RestoreV2.
func (r *restorer) read(p calledPort) (*tensor.Tensor, error) {
	saved, ok := savedKeyOf(p)
	if !ok {
		return nil, p.Node.Errorf("has no constant key for output %d", p.Index)
	}
	c, err := r.checkpoint()
	if err != nil {
		return nil, err
	}
	return c.Read(saved.Key, saved.Part)
}
