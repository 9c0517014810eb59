package streams

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/control"
	"github.com/gerun/gerun/internal/ops/dataset"
	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/internal/runner"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// taskFor returns the task of any node but a merge.
func (l *lane) taskFor(n *graph.Node) (plan.Task, error) {
	task := plan.Task{Kind: plan.Forward, Node: describe(n), Token: l.token(n)}
	for _, p := range n.Outs() {
		task.Outputs = append(task.Outputs, l.slot(value{n, p.Index}))
	}
	for _, token := range l.planner.needs(n) {
		task.Needs = append(task.Needs, l.slot(token))
	}
	switch o := n.Op.(type) {
	case graph.Identity, graph.NoOp, graph.Enter, graph.Exit, graph.NextIteration:
	case graph.Const:
		task.Inputs = []plan.Slot{l.constant(o.Value)}
		if o.Fresh {
			task.Kind = plan.Fresh
		}
	case graph.Input:
		task.Kind, task.Index = plan.Feed, l.planner.inputs[n]
	case graph.StreamSwitch:
		task.Kind, task.Side = plan.Switch, o.Side
	case graph.MemcpyAsync:
		task.Kind = plan.Copy
	case graph.EndOfSequence:
		task.Kind = plan.Gate
	case graph.NetOutput:
		task.Kind = plan.Deliver
	case op.Op:
		task.Kind, task.Widen, task.Kernel, task.Node.Computes = plan.Compute, o.Spec().Widen, o, o
		if prepared, ok := o.(preparedOp); ok {
			task.Kernel, task.Node.Computes = prepared.kernel, prepared.op
		}
		l.planner.plan.Ends = l.planner.plan.Ends || graph.Is[dataset.IteratorGetNext](n)
		l.planner.plan.Changes = l.planner.plan.Changes || o.Spec().Effect == graph.SideEffect && !graph.Is[control.Assert](n)
	default:
		return task, n.Errorf("%s cannot be planned: it has no kernel, and no pass has lowered it", o.Spec().Name)
	}
	for _, p := range n.Inputs() {
		task.Inputs = append(task.Inputs, l.input(p))
	}
	return task, nil
}

func (l *lane) input(p graph.Port) plan.Slot {
	v := valueAt(p)
	slot := l.slot(v)
	if constant, ok := v.node.Op.(graph.Const); ok && everywhere(v.node) {
		l.Constants[slot] = constant.Value
	}
	return slot
}

func (l *lane) constant(t *tensor.Tensor) plan.Slot {
	slot := l.newSlot(l.planner.Root)
	l.Constants[slot] = t
	return slot
}

func (l *lane) token(n *graph.Node) plan.Slot {
	if !l.planner.tokens[n] {
		return plan.NoSlot
	}
	return l.slot(value{n, tokenIndex})
}

func describe(n *graph.Node) *plan.Node {
	origins := n.Origins
	if len(origins) == 0 {
		origins = []graph.Origin{n.Origin()}
	}
	identity, _ := n.Op.(graph.Identity)
	label := plan.Label{Name: n.Name(), Op: n.Op.Spec().Name, Origins: origins}
	return &plan.Node{Label: label, InputNames: runner.InputNames(n), Value: identity.Value}
}
