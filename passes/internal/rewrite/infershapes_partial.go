package rewrite

import (
	"context"
	"math"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// PartialShapes follows shapes that a model computes, of which only some dimensions are known: with a free batch
// size, the others are still constants. Each value is an int64 tensor with unknownDim for what is not known.
type PartialShapes map[graph.Port]*tensor.Tensor

const (
	unknownDim   = math.MinInt64
	longestShape = 16
)

// Infer is the function of that name, with what partly known shapes add.
func (known PartialShapes) Infer(n *graph.Node) {
	Infer(n)
	if !IsPureOp(n) || n.NumOutputs() == 0 || n.Op.Spec().CheckInputs(len(n.Inputs())) != nil {
		return
	}
	switch n.Op.(type) {
	case array.Reshape:
		known.refine(n, n.In(1), 1)
	case array.Fill:
		known.refine(n, n.In(0), 0)
	case array.BroadcastTo:
		known.refine(n, n.In(1), 2)
	}
	descs := Map(n.Outs(), graph.Port.Desc)
	values := known.evaluate(n)
	for i, p := range n.Outs() {
		delete(known, p)
		if values == nil || !descs[i].DType.IsInteger() {
			continue
		}
		descs[i] = graph.Describe(descs[i].DType, values[i].Shape()...)
		known[p] = values[i]
		if !slices.Contains(op.Values[int64](values[i]), unknownDim) {
			descs[i].Value = op.Must(values[i].Convert(descs[i].DType))
		}
	}
	n.SetDescs(descs...)
}

// refine gives n's output each dimension that its shape input states, unless that is below least and so means something else.
func (known PartialShapes) refine(n *graph.Node, shape graph.Port, least int64) {
	d := n.Out(0).Desc()
	if stated := known[shape]; stated != nil && stated.Len() == d.Rank() {
		d.Shape = slices.Clone(d.Shape)
		for i, dim := range op.Values[int64](stated) {
			if dim >= least {
				d.Shape[i] = int(dim)
			}
		}
		n.SetDescs(d)
	}
}

// evaluate returns n's outputs, or nil. An op that only moves elements moves the unknown ones just as well.
func (known PartialShapes) evaluate(n *graph.Node) []*tensor.Tensor {
	if len(n.Inputs()) == 0 {
		return nil
	}
	x, moved := n.In(0).Desc(), 1
	switch o := n.Op.(type) {
	case array.Shape:
		if x.Ranked {
			return []*tensor.Tensor{tensor.Vector(Map(x.Shape, dimOrUnknown)...)}
		}
		return nil
	case array.Rank:
		return scalarIf(x.Ranked, x.Rank())
	case array.Size:
		count, err := x.Shape.Count()
		return scalarIf(x.Ranked && err == nil, count)
	case elementwise.Cast:
		if t := known[n.In(0)]; t != nil && (o.To == tensor.Int64 || o.To == tensor.Int32 && fitsInt32(t)) {
			return []*tensor.Tensor{t}
		}
		return nil
	case array.Concat:
		moved = len(n.Inputs()) - 1
	case array.Pack:
		moved = len(n.Inputs())
	case indexing.Gather, array.Slice, array.SliceBySize, array.StridedSlice, array.Split, array.Unpack, array.Squeeze, array.ExpandDims, array.Reshape:
	default:
		return nil
	}
	inputs := make([]*tensor.Tensor, len(n.Inputs()))
	for i, p := range n.Inputs() {
		inputs[i] = p.Desc().Value
		if i < moved {
			inputs[i] = known.at(p)
		}
		if inputs[i] == nil || inputs[i].Len() > longestShape {
			return nil
		}
	}
	values, _ := op.Eval(context.Background(), n.Op.(op.Op), inputs...) // a failure is for the run to report
	return values
}

// at returns what is known of a short list of integers, or nil for any other tensor.
func (known PartialShapes) at(p graph.Port) *tensor.Tensor {
	switch d := p.Desc(); {
	case known[p] != nil:
		return known[p]
	case d.DType != tensor.Int32 && d.DType != tensor.Int64 || !d.Static() || d.Rank() > 1 || d.Shape.Len() > longestShape:
		return nil
	case d.Value != nil:
		return op.Must(d.Value.Convert(tensor.Int64))
	default:
		return op.Must(tensor.Wrap(slices.Repeat([]int64{unknownDim}, d.Shape.Len()), d.Shape...))
	}
}

func dimOrUnknown(dim int) int64 {
	if dim < 0 {
		return unknownDim
	}
	return int64(dim)
}

func scalarIf(known bool, value int) []*tensor.Tensor {
	if !known {
		return nil
	}
	return []*tensor.Tensor{tensor.Scalar(int64(value))}
}

func fitsInt32(t *tensor.Tensor) bool {
	return !slices.ContainsFunc(op.Values[int64](t), func(v int64) bool { return v != unknownDim && v != int64(int32(v)) })
}
