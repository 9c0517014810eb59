package fuse

import (
	"bytes"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/nn"
	"github.com/gerun/gerun/internal/ops/quant"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/passes/internal/rewrite"
	"github.com/gerun/gerun/tensor"
)

// keepBytes computes a Quantize without floats, when its input comes from bytes through ops that only pick elements, and
// through functions of one element. The results are the same to the bit.
func keepBytes(r *rewrite.Rewriter, n *graph.Node) []graph.Port {
	if to, ok := quantizeAt(r, n); ok {
		if y, ok := asBytes(r, n.In(0), to, deepestSearch); ok {
			return []graph.Port{y}
		}
	}
	return nil
}

// deepestSearch bounds how many ops are followed back from a Quantize.
const deepestSearch = 6

// asBytes returns p quantised.
func asBytes(r *rewrite.Rewriter, p graph.Port, to levels, depth int) (graph.Port, bool) {
	picked := pickedInputs(p.Node)
	if picked == 0 || depth == 0 || !usedOnce(p) {
		return lookUp(r, p, to)
	}
	inputs := slices.Clone(p.Node.Inputs())
	for i := range picked {
		var ok bool
		inputs[i], ok = asBytes(r, inputs[i], to, depth-1)
		if !ok {
			return p, false
		}
	}
	return r.Add(p.Node.Op, inputs...), true
}

// pickedInputs returns how many of n's first inputs its result's elements are picked from, in a way that quantising does not
// change. It is zero for other ops.
func pickedInputs(n *graph.Node) int {
	switch o := n.Op.(type) {
	case array.Reshape, array.Flatten, array.Squeeze, array.ExpandDims, array.Transpose, array.MoveAxis,
		array.Slice, array.DepthToSpace, array.SpaceToDepth, array.Tile:
		return 1
	case array.Concat:
		return len(n.Inputs()) - 1
	case nn.Pool:
		if o.Kind == nn.PoolMax {
			return 1
		}
	}
	return 0
}

// lookUp returns p quantised, if each of its elements is a function of one byte.
func lookUp(r *rewrite.Rewriter, p graph.Port, to levels) (graph.Port, bool) {
	f := byteFunction{Rewriter: r}
	values, ok := f.tabulate(p, deepestSearch)
	if !ok || f.source.Node == nil || f.constantRank > max(f.source.Desc().Rank(), 0) {
		return p, false
	}
	table := r.Add(quant.Quantize{}, values, to.scale, to.zero)
	switch got, all := table.Desc().Value, f.all.Desc().Value; {
	case got == nil || got.Len() != all.Len():
		return p, false
	case got.DType() == all.DType() && bytes.Equal(got.Bytes(), all.Bytes()):
		return f.source, true
	default:
		return r.Add(quant.Lookup{}, f.source, table), true
	}
}

// byteFunction evaluates an expression of one tensor of bytes, on every byte there is.
type byteFunction struct {
	*rewrite.Rewriter
	source, all  graph.Port
	constantRank int // the highest, which may add to the result's
}

func (f *byteFunction) tabulate(p graph.Port, depth int) (graph.Port, bool) {
	operands := len(p.Node.Inputs())
	switch p.Node.Op.(type) {
	case graph.Const:
		f.constantRank = max(f.constantRank, p.Desc().Rank())
		return p, rewrite.IsPlainConst(p.Node) && isSingle(p)
	case elementwise.Unary, elementwise.Binary, elementwise.Clip:
	case quant.Lookup:
		operands = 1
	case quant.Dequantize:
		if q, ok := dequantizedAt(f.Rewriter, p); !ok || !isSingle(q.scale) {
			return p, false
		}
		operands = 1
	default:
		return p, false
	}
	inputs := slices.Clone(p.Node.Inputs())
	for i, in := range inputs[:operands] {
		ok := depth > 0
		if isBytes(in) && (depth <= 1 || !graph.Is[quant.Lookup](in.Node)) {
			inputs[i], ok = f.everyByte(in)
		} else if ok && given(p.Node, i) {
			inputs[i], ok = f.tabulate(in, depth-1)
		}
		if !ok {
			return p, false
		}
	}
	values := f.Add(p.Node.Op, inputs...)
	return values, rewrite.IsConst(values.Node)
}

// everyByte returns what stands for p in the table, unless another tensor is the source already.
func (f *byteFunction) everyByte(p graph.Port) (graph.Port, bool) {
	if f.source.Node == nil {
		all := op.Must(tensor.New(p.Desc().DType, 256))
		for i := range all.Bytes() {
			all.Bytes()[i] = byte(i)
		}
		f.source, f.all = p, f.Constant(all)
	}
	return f.all, f.source == p
}
