package simplify

import (
	"slices"
	"strconv"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/interp"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/variable"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/passes/internal/rewrite"
	"github.com/gerun/gerun/tensor"
)

// Folding may widen weights, as from int8 to float32, but a node that makes much of little is better run.
const (
	mostWidening   = 4
	mostNodeGrowth = 1 << 20
)

// foldConstants replaces a node whose outputs are known by constants that keep its control edges.
// A node that fails is left as it is, since its branch may never run.
func (s *simplifier) foldConstants(n *graph.Node) {
	s.readConstantVariable(n)
	if !rewrite.IsPureOp(n) || n.NumOutputs() == 0 {
		return
	}
	s.settleCast(n)
	if graph.Is[graph.Identity](n) {
		return
	}
	values := inferredValues(n)
	if values == nil && !slices.ContainsFunc(n.Inputs(), func(p graph.Port) bool { return !rewrite.IsPlainConst(p.Node) }) {
		values = s.evaluate(n)
	}
	if values == nil || slices.ContainsFunc(values, func(t *tensor.Tensor) bool { return t.DType() == tensor.Opaque }) {
		return
	}
	s.dropInputs(n, 0)
	if results := []graph.Port{n.Out(0)}; len(values) > 1 {
		for i, value := range values[1:] {
			constant := rewrite.Derive(s.graph, n, strconv.Itoa(i+1), graph.Const{Value: value}).AddControl(n.Controls()...)
			s.pin(constant)
			results = append(results, constant.Out(0))
		}
		rewrite.Redirect(n, results)
	}
	n.Op = graph.Const{Value: values[0]}
}

// readConstantVariable folds the read of a variable that nothing writes, whose handle is a constant.
func (s *simplifier) readConstantVariable(n *graph.Node) {
	if !graph.Is[variable.ReadVariable](n) || !rewrite.IsPlainConst(n.In(0).Node) {
		return
	}
	if values, err := interp.Evaluate(runenv.NewEnv(s.env.Context), n); err == nil {
		s.dropInputs(n, 0)
		n.Op = graph.Const{Value: values[0]}
	}
}

// inferredValues returns n's outputs if inference alone gave them all, as for the Shape of a static tensor.
func inferredValues(n *graph.Node) []*tensor.Tensor {
	var values []*tensor.Tensor
	for _, p := range n.Outs() {
		if p.Desc().Value == nil {
			return nil
		}
		values = append(values, p.Desc().Value)
	}
	return values
}

func (s *simplifier) evaluate(n *graph.Node) []*tensor.Tensor {
	allowed := int64(mostNodeGrowth)
	for _, p := range n.Inputs() {
		allowed += mostWidening * memory.Size(p.Desc().Value)
	}
	allowed = min(allowed, s.budget.Left())
	if allowed == 0 {
		return nil
	}
	env := runenv.NewEnv(s.env.Context)
	env.Limits.TensorBytes = min(s.env.Limits.TensorBytes, allowed)
	values, err := interp.Evaluate(env, n)
	if err != nil {
		return nil
	}
	for _, value := range values {
		s.budget.Spend(value)
	}
	return values
}

// settleCast makes a Cast of a CastLike, and an Identity of a Cast, once the types are known.
func (s *simplifier) settleCast(n *graph.Node) {
	if graph.Is[elementwise.CastLike](n) && n.In(1).Desc().DType != tensor.Unknown {
		n.Op = elementwise.Cast{To: n.In(1).Desc().DType}
		s.dropInputs(n, 1)
	}
	if cast, ok := n.Op.(elementwise.Cast); ok && cast.To == n.In(0).Desc().DType {
		n.Op = graph.Identity{}
	}
}

// dropInputs removes n's inputs from the given one on. A control edge keeps whatever else an edge meant.
func (s *simplifier) dropInputs(n *graph.Node, from int) {
	dropped := n.Inputs()[from:]
	n.SetInputs(n.Inputs()[:from]...)
	for _, p := range dropped {
		n.AddControl(s.pins[p.Node]...)
		if rewrite.IsPlainConst(p.Node) {
			rewrite.Discard(s.graph, p.Node)
		}
	}
}
