package fuse

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/internal/ops/quant"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/passes/internal/rewrite"
	"github.com/gerun/gerun/tensor"
)

// blocked is a Dequantize of a matrix in blocks, seen as rows that are cut into them.
type blocked struct {
	linear.Blocking
	node         *graph.Node
	rows, length int
	transposed   bool // the rows are the matrix's columns
}

// blocksOf takes a node that isQuantizedMatrix, whose blocks must lie along an axis.
func blocksOf(n *graph.Node, axis int) (blocked, bool) {
	o, shape := n.Op.(quant.Dequantize), n.In(0).Desc().Shape
	b := blocked{linear.Blocking{Bits: 8, BlockSize: o.Block}, n, shape[1-axis], shape[axis], axis == 0}
	if along, known := kit.KnownAxis(o.Axis, 2); !known || along != axis || b.Check() != nil || b.BlockSize > 2*b.length {
		return b, false
	}
	want, scales := slices.Clone(shape), n.In(1).Desc()
	want[axis] = b.perRow()
	// An importer widens integers of 2 and 4 bits to bytes, so it is their values that tell.
	for b.Bits > 2 && b.fits(n.In(0), b.Bits/2) && (!given(n, 2) || b.fits(n.In(2), b.Bits/2)) {
		b.Bits /= 2
	}
	return b, scales.Shape.Equal(want) && (scales.DType == tensor.Float32 || kit.IsHalfWidth(scales.DType))
}

func (b blocked) perRow() int { return (b.length + b.BlockSize - 1) / b.BlockSize }

// shift is what makes a level of so many bits of an integer.
func (b blocked) shift(bits int) byte {
	if b.node.In(0).Desc().DType == tensor.Int8 {
		return 1 << (bits - 1)
	}
	return 0
}

func (b blocked) fits(p graph.Port, bits int) bool {
	shift := b.shift(bits)
	return !slices.ContainsFunc(p.Desc().Value.Bytes(), func(v byte) bool { return (v+shift)>>bits != 0 })
}

// constants returns the levels, the scales and the zeros, as linear.Blocking describes them.
func (b blocked) constants(r *rewrite.Rewriter) []graph.Port {
	scales, zeros := b.node.In(1), r.Constant(op.Absent)
	if b.transposed {
		scales = r.Add(array.Transpose{}, scales, r.Ints(1, 0))
	}
	if given(b.node, 2) {
		zeros = r.Constant(b.pack(b.node.In(2).Desc().Value.Bytes(), b.perRow(), b.perRow()))
	} else if b.shift(b.Bits) == 0 { // whose zero is not the middle level
		zeros = r.Constant(b.pack(make([]byte, b.rows*b.perRow()), b.perRow(), b.perRow()))
	}
	return []graph.Port{r.Constant(b.pack(b.node.In(0).Desc().Value.Bytes(), b.length, b.perRow()*b.BlockSize)), scales, zeros}
}

// pack makes rows of levels of integers that are laid out as the matrix is, and pads them.
func (b blocked) pack(values []byte, length, padded int) *tensor.Tensor {
	size, shift, rowStep, step := (padded*b.Bits+7)/8, b.shift(b.Bits), length, 1
	if b.transposed {
		rowStep, step = 1, b.rows
	}
	packed := make([]byte, b.rows*size)
	for row := range b.rows {
		for i := range length {
			packed[row*size+i*b.Bits/8] |= (values[row*rowStep+i*step] + shift) << (i * b.Bits % 8)
		}
	}
	return op.Must(tensor.Wrap(packed, b.rows, size))
}
