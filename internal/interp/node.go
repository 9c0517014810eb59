package interp

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/variable"
	"github.com/gerun/gerun/internal/runner"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

type tensors = []*tensor.Tensor

func (r *run) node(n *graph.Node) (state, error) {
	inputs := make(tensors, len(n.Inputs()))
	for i, p := range n.Inputs() {
		inputs[i] = r.value(p)
	}
	switch n.Op.(type) {
	case graph.Merge, graph.StreamMerge:
		live := slices.IndexFunc(inputs, func(t *tensor.Tensor) bool { return t != nil })
		if live < 0 {
			return state{}, nil
		}
		return state{true, tensors{inputs[live], tensor.Scalar(int32(live))}, r.stateOf(n.In(live).Node).reference}, nil
	case graph.EndOfSequence:
		return state{live: true}, nil
	}
	if slices.Contains(inputs, nil) || slices.ContainsFunc(n.Controls(), func(c *graph.Node) bool { return !r.stateOf(c).live }) {
		return state{}, nil
	}
	next, err := r.live(n, inputs)
	var inner *graph.NodeError
	if err != nil && !errors.As(err, &inner) {
		err = runner.NodeError(n.Origin(), err, runner.InputNames(n), inputs)
	}
	return next, err
}

// live runs a node none of whose inputs is dead.
func (r *run) live(n *graph.Node, inputs tensors) (state, error) {
	switch o := n.Op.(type) {
	case graph.Identity, graph.Tuple, graph.Enter, graph.Exit, graph.NextIteration, graph.MemcpyAsync, graph.MemcpyAddrAsync:
		return state{true, inputs, len(inputs) > 0 && r.stateOf(n.In(0).Node).reference}, nil
	case graph.NoOp, graph.StreamActive, graph.Retval, graph.NetOutput:
		return state{live: true}, nil
	case graph.Switch:
		side, err := r.truth(n.In(1))
		if side {
			return state{true, tensors{nil, inputs[0]}, r.stateOf(n.In(0).Node).reference}, err
		}
		return state{true, tensors{inputs[0], nil}, r.stateOf(n.In(0).Node).reference}, err
	case graph.StreamSwitch:
		side, err := r.truth(n.In(0))
		return state{live: side == o.Side}, err
	}
	for i := n.Op.Spec().Handles; i < len(inputs); i++ {
		var err error
		inputs[i], err = r.read(n.In(i))
		if err != nil {
			return state{}, err
		}
	}
	outputs, err := r.compute(n.Op, inputs)
	if err == nil && len(outputs) != n.NumOutputs() {
		err = fmt.Errorf("gave %d results, but has %d outputs", len(outputs), n.NumOutputs())
	}
	variable, isVariable := n.Op.(variable.Variable)
	return state{true, outputs, isVariable && variable.Ref}, err
}

// read returns the value at a live port, looking through a reference to a variable.
func (r *run) read(p graph.Port) (*tensor.Tensor, error) {
	t := r.value(p)
	if !r.stateOf(p.Node).reference || t.DType() != tensor.Opaque {
		return t, nil
	}
	value := make(tensors, 1)
	err := r.runner.Run(r.env, variable.ReadVariable{}, false, tensors{t}, value, 0)
	return value[0], err
}

func (r *run) truth(p graph.Port) (bool, error) {
	predicate, err := r.read(p)
	if err != nil {
		return false, err
	}
	return analysis.Truth(predicate)
}

func (r *run) compute(o graph.Op, inputs tensors) (tensors, error) {
	switch o := o.(type) {
	case op.Op:
		outputs := make(tensors, o.Spec().Outputs)
		return outputs, r.runner.Run(r.env, o, o.Spec().Widen, inputs, outputs, 0)
	case graph.Const:
		if o.Fresh {
			return tensors{o.Value.Clone()}, nil
		}
		return tensors{o.Value}, nil
	case graph.Input:
		if fed := r.feeds[o.Name]; fed != nil {
			return tensors{fed}, nil
		}
		if len(inputs) == 0 {
			return nil, errors.New("has no value")
		}
		return inputs, nil
	case array.ParallelConcat:
		return r.compute(array.Concat{}, append(inputs, tensor.Scalar[int64](0)))
	case graph.Arg:
		return r.arg(o.Index)
	default:
		return r.call(o, inputs)
	}
}

func (r *run) call(o graph.Op, inputs tensors) (tensors, error) {
	switch o := o.(type) {
	case graph.Call:
		return r.callees[o.Body].Call(r.env, inputs)
	case graph.If:
		side, err := analysis.Truth(inputs[0])
		if err != nil {
			return nil, err
		}
		if side {
			return r.callees[o.Then].Call(r.env, inputs[1:])
		}
		return r.callees[o.Else].Call(r.env, inputs[1:])
	case graph.Case:
		index, err := tensor.Data[int32](inputs[0])
		if err != nil || len(index) != 1 {
			return nil, errors.New("the branch index must be a single int32")
		}
		return r.callees[o.Branches[min(uint(index[0]), uint(len(o.Branches)-1))]].Call(r.env, inputs[1:])
	case graph.While:
		return r.repeat(o, inputs)
	default:
		return nil, fmt.Errorf("%s has no kernel", o.Spec().Name)
	}
}

func (r *run) repeat(o graph.While, values tensors) (tensors, error) {
	for r.env.Stopped() == nil {
		results, err := r.callees[o.Cond].Call(r.env, values)
		if err != nil {
			return nil, err
		}
		if len(results) != 1 {
			return nil, errors.New("the condition must have one result")
		}
		if again, err := analysis.Truth(results[0]); !again {
			return values, err
		}
		values, err = r.callees[o.Body].Call(r.env, values)
		if err != nil {
			return nil, err
		}
	}
	return nil, r.env.Stopped()
}

// Evaluate runs one node whose inputs are all constants.
func Evaluate(env *runenv.Env, n *graph.Node) ([]*tensor.Tensor, error) {
	inputs := make(tensors, len(n.Inputs()))
	for i, p := range n.Inputs() {
		inputs[i] = p.Desc().Value
	}
	defer context.AfterFunc(env, func() { env.Stop.Store(true) })() // as an executor does
	r := run{env: env, runner: runner.New(memory.NewCache(nil, env.Limits))}
	return r.compute(n.Op, inputs)
}
