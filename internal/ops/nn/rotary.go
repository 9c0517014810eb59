package nn

import (
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Rotary turns pairs of each head's elements by angles that depend on the place in the sequence.
// Inputs: x as [batch, heads, length, size], and the angles' cosines and sines, which broadcast with it on the other axes.
// There is an angle for each pair, and the elements past those pairs stay as they are.
type Rotary struct {
	Interleaved bool // a pair is two neighbours, not one element of each half
	PerElement  bool // the two elements of a pair have an angle each, so all axes broadcast
}

func (Rotary) Spec() graph.Spec {
	return graph.Spec{Name: "Rotary", Inputs: 3, Outputs: 1, Widen: true}
}

func (Rotary) Infer(in []graph.Desc) []graph.Desc {
	if in[0].Rank() != headRank || in[1].Rank() != headRank || in[2].Rank() != headRank {
		return kit.One(kit.DescribeRank(in[0].DType, headRank))
	}
	rows := func(d graph.Desc) graph.Desc { return graph.Describe(d.DType, d.Shape[:headRank-1]...) }
	return kit.One(kit.WithLastAxis(kit.InferBroadcast(in[0].DType, rows(in[0]), rows(in[1]), rows(in[2])), in[0].Dim(-1)))
}

// headRank is that of a decoder's queries, keys and values: [batch, heads, length, size].
const headRank = 4

func (o Rotary) Run(c *op.Call) error {
	var room kit.Dims
	x, cos, sin := c.In(0), c.In(1), c.In(2)
	if x.Rank() != headRank || cos.Rank() != headRank || sin.Rank() != headRank {
		return fmt.Errorf("all inputs must have %d dimensions", headRank)
	}
	shape := append(kit.AppendBroadcast(room[:0], x.Shape()[:3], cos.Shape()[:3], sin.Shape()[:3]), x.Shape()[3])
	pairs := cos.Shape()[3]
	if o.PerElement {
		if pairs != shape[3] || sin.Shape()[3] != shape[3] {
			cos, sin = kit.BroadcastTensor(c, cos, shape), kit.BroadcastTensor(c, sin, shape)
		}
		pairs = (shape[3] + 1) / 2
	}
	if 2*pairs > shape[3] || cos.Shape()[3] != sin.Shape()[3] {
		return fmt.Errorf("%d cosines and %d sines cannot turn %d elements", cos.Shape()[3], sin.Shape()[3], shape[3])
	}
	if y := c.Output(0, x.DType(), shape...); y.Len() > 0 {
		rotateFor(x.DType())(c, o, pairs, [4]*tensor.Tensor{x, cos, sin, y})
	}
	return nil
}

var rotateFor = kit.ByFloatType(rotate[float32], rotate[float64])

// headRows is a tensor's rows, with a stride of zero for each axis that it is broadcast along.
type headRows[T kit.Float] struct {
	data    []T
	strides [3]int
	size    int
}

func (r *headRows[T]) at(batch, head, place int) []T {
	return r.data[batch*r.strides[0]+head*r.strides[1]+place*r.strides[2]:][:r.size]
}

type rotaryJob[T kit.Float] struct {
	Rotary
	x, cos, sin, y       headRows[T]
	heads, length, pairs int
}

func rotate[T kit.Float](c *op.Call, o Rotary, pairs int, tensors [4]*tensor.Tensor) {
	var rows [4]headRows[T]
	for i, t := range tensors {
		rows[i].data, rows[i].size = op.Values[T](t), t.Shape()[3]
		for axis, dim := range t.Shape()[:3] {
			if dim > 1 {
				rows[i].strides[axis] = t.Shape()[axis+1:].Len()
			}
		}
	}
	shape := tensors[3].Shape()
	kit.RunJob(c, shape[:3].Len(), shape[3], rotaryJob[T]{o, rows[0], rows[1], rows[2], rows[3], shape[1], shape[2], pairs})
}

func (r rotaryJob[T]) Run(lo, hi int) {
	batch, head, place := lo/r.length/r.heads, lo/r.length%r.heads, lo%r.length
	for range hi - lo {
		x, y := r.x.at(batch, head, place), r.y.at(batch, head, place)
		cos, sin := r.cos.at(batch, head, place), r.sin.at(batch, head, place)
		if r.Interleaved {
			r.turnNeighbours(y, x, cos, sin)
		} else {
			turnHalves(y[:2*r.pairs], x, cos, sin)
		}
		copy(y[2*r.pairs:], x[2*r.pairs:])
		if place++; place == r.length {
			batch, head, place = batch+(head+1)/r.heads, (head+1)%r.heads, 0
		}
	}
}

func (r *rotaryJob[T]) turnNeighbours(y, x, cos, sin []T) {
	for pair := range r.pairs {
		angle, other := pair, pair
		if r.PerElement {
			angle, other = 2*pair, 2*pair+1
		}
		first, second := x[2*pair], x[2*pair+1]
		y[2*pair], y[2*pair+1] = first*cos[angle]-second*sin[angle], second*cos[other]+first*sin[other]
	}
}

// turnHalves takes the angles of the second half from the end of their rows, which may be as long as one half or as both.
func turnHalves[T kit.Float](y, x, cos, sin []T) {
	n := len(y) / 2
	y2, x2, cos2, sin2 := y[n:][:n], x[n:][:n], cos[len(cos)-n:][:n], sin[len(sin)-n:][:n]
	y, cos, sin = y[:n], cos[:n], sin[:n]
	for i, first := range x[:n] {
		y[i], y2[i] = first*cos[i]-x2[i]*sin[i], x2[i]*cos2[i]+first*sin2[i]
	}
}
