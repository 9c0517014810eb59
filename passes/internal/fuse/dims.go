package fuse

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/passes/internal/rewrite"
	"github.com/gerun/gerun/tensor"
)

// Dims makes one op of those that take shapes apart and put a new one together. An exported decoder has some forty in
// each layer, and one token gives the other ops so little work that these count.
func Dims(g *graph.Graph, env *rewrite.Env) error { return rewrite.Forward(g, env, listDims) }

const (
	longestList = 8
	// deepestList is how many ops are followed back. It can be small, since earlier vectors are ListDims already.
	deepestList = 4
)

func listDims(r *rewrite.Rewriter, n *graph.Node) []graph.Port {
	if n.NumOutputs() != 1 || n.Out(0).Desc().Rank() != 1 || graph.Is[array.Shape](n) || graph.Is[array.ListDims](n) {
		return nil
	}
	var reader dimReader
	if entries := reader.read(n.Out(0), deepestList); entries != nil && reader.shapes != nil {
		return r.Emit(array.ListDims{Entries: entries}, reader.shapes...)
	}
	return nil
}

// dimReader works out what integers are made of. Shapes has all that it has met, so a result is live only when they are.
type dimReader struct{ shapes []graph.Port }

// read returns the elements of a scalar or a short vector, or nil.
func (d *dimReader) read(p graph.Port, depth int) []array.DimEntry {
	desc := p.Desc()
	if desc.DType != tensor.Int64 || !desc.Static() || desc.Rank() > 1 || desc.Shape.Len() > longestList || depth == 0 {
		return nil
	}
	if values, ok := intsAt(p); ok {
		return rewrite.Map(values, func(v int) array.DimEntry { return array.DimEntry{Constant: true, Factor: int64(v)} })
	}
	if entries := d.readOp(p.Node, depth-1); len(entries) == desc.Shape.Len() {
		return entries
	}
	return nil
}

// readOp leaves out what it cannot read, which the caller then misses.
func (d *dimReader) readOp(n *graph.Node, depth int) (entries []array.DimEntry) {
	switch o := n.Op.(type) {
	case array.Shape:
		for axis := range n.Out(0).Desc().Dim(0) {
			entries = append(entries, array.DimEntry{Input: d.indexOf(n.Out(0)), Axis: axis, Factor: 1})
		}
	case array.ListDims:
		inputs := rewrite.Map(n.Inputs(), d.indexOf)
		for _, e := range o.Entries {
			e.Input = inputs[e.Input]
			entries = append(entries, e)
		}
	case array.ExpandDims, array.Reshape:
		if rewrite.IsPlainConst(n.In(1).Node) {
			entries = d.read(n.In(0), depth)
		}
	case array.Concat:
		parts := n.Inputs()[:len(n.Inputs())-1]
		for i := 0; i < len(parts) && isOnlyAxis(n.In(len(parts))); i++ {
			part := d.read(parts[i], depth)
			if part == nil || parts[i].Desc().Rank() != 1 {
				return nil
			}
			entries = append(entries, part...)
		}
	case indexing.Gather:
		if o.BatchDims == 0 && (!given(n, 2) || isOnlyAxis(n.In(2))) && n.In(0).Desc().Rank() == 1 {
			entries = pick(d.read(n.In(0), depth), n.In(1))
		}
	case elementwise.Select:
		entries = d.readSelect(n, depth)
	}
	for _, operands := range bothWays(n, elementwise.Mul) {
		if factor, ok := intsAt(operands[1]); ok && len(factor) == 1 {
			entries = d.read(operands[0], depth)
			for i := range entries {
				entries[i].Factor *= int64(factor[0])
			}
		}
	}
	return entries
}

func (d *dimReader) indexOf(shape graph.Port) int {
	if !slices.Contains(d.shapes, shape) {
		d.shapes = append(d.shapes, shape)
	}
	return slices.Index(d.shapes, shape)
}

func isOnlyAxis(p graph.Port) bool {
	axes, ok := axesAt(p, 1)
	return ok && len(axes) == 1
}

func pick(from []array.DimEntry, indices graph.Port) (picked []array.DimEntry) {
	places, _ := intsAt(indices)
	for _, at := range places {
		if 0 <= at && at < len(from) {
			picked = append(picked, from[at])
		}
	}
	return picked
}

// readSelect reads Select(Equal(x, negative constants), other constants, x), with which PyTorch's expand replaces -1.
func (d *dimReader) readSelect(n *graph.Node, depth int) []array.DimEntry {
	test, x := n.In(0).Node, n.In(2)
	if !isBinary(test, elementwise.Equal) || test.In(0) != x {
		return nil
	}
	sought, _ := intsAt(test.In(1))
	others, _ := intsAt(n.In(1))
	entries := d.read(x, depth)
	if len(sought) != len(entries) || len(others) != len(entries) {
		return nil
	}
	for i, e := range entries {
		if !e.Constant && (e.Factor != 1 || sought[i] >= 0) {
			return nil
		}
		if e.Constant && e.Factor == int64(sought[i]) {
			entries[i].Factor = int64(others[i])
		}
	}
	return entries
}
