package nn

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Experts sends each row of x through the K two-layer networks that score highest for it, and adds up their results, each
// times the softmax of its score. Inputs: x [..., hidden], the scores [rows, experts], then for each layer its weights
// [experts, outputs, inputs] and the optional biases, scales and zero points, and last optional weights to mix by in the softmax's place.
type Experts struct {
	K         int
	Normalize bool // the K weights add up to one
	// Bits, unless zero, is the size of the integers that are packed in the weights' bytes, lowest first. They have a scale for each
	// block of a row, and are unpacked only for the experts in use.
	Bits       int
	Activation elementwise.Unary // none if it has no function
	// Gated is SwiGLU in the activation's place. The first layer gives pairs g, v, which become g·sigmoid(Alpha·g)·(v + Beta),
	// once g is at most Limit, and v at most that in magnitude.
	Gated              bool
	Alpha, Beta, Limit float32
}

const (
	firstLayer, secondLayer, mixingWeights = 2, 6, 10
	layerBias, layerScales, layerZeros     = 1, 2, 3
)

func (Experts) Spec() graph.Spec {
	return graph.Spec{Name: "Experts", Inputs: 3, Optional: 8, Outputs: 1}
}

func (Experts) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].Like()) }

func (o Experts) Cost(in, _ []graph.Desc) float64 {
	return 3 * float64(o.K) * op.Elements(in[0]) * float64(max(in[firstLayer].Dim(1), 1))
}

func (o Experts) Run(c *op.Call) error {
	x, scores := c.In(0), c.In(1)
	hidden, count := kit.DimFromEnd(x.Shape(), 1), kit.DimFromEnd(scores.Shape(), 1)
	if hidden == 0 || o.K < 1 || o.K > count || x.Len()/hidden*count != scores.Len() || c.In(secondLayer) == nil {
		return fmt.Errorf("want two layers, and scores of at least %d experts for each row", o.K)
	}
	rows, y := c.View(kit.AsType(c, x, tensor.Float32), 0, x.Len()/hidden, hidden), kit.ZeroedTensor(c, tensor.Float32, x.Shape()...)
	sums := op.Values[float32](y)
	for index, routed := range o.route(c, count) {
		if len(routed.rows) == 0 {
			continue
		}
		inputs := slices.Clone(c.Inputs())
		inputs[0], inputs[1] = rows, tensor.Vector(routed.rows...)
		results := op.Values[float32](c.Apply(expert{o, index, count}, inputs...))
		for i, row := range routed.rows {
			for j, v := range results[i*hidden:][:hidden] {
				sums[int(row)*hidden+j] += routed.weights[i] * v
			}
		}
	}
	c.Set(0, kit.AsType(c, y, x.DType()))
	return nil
}

// routedRows are the rows that go to one expert.
type routedRows struct {
	rows    []int64
	weights []float32
}

func (o Experts) route(c *op.Call, count int) []routedRows {
	scores := kit.AsType(c, c.In(1), tensor.Float32)
	mixing := c.In(mixingWeights)
	if mixing == nil {
		mixing = c.Apply(Softmax{Axis: -1}, scores)
	} else if mixing.Len() != scores.Len() {
		op.Check(errors.New("want a weight for each score"))
	}
	routes, order, weights, p := make([]routedRows, count), make([]int, count), kit.AsFloat32(c, mixing), kit.NewPoller(c)
	for row := range scores.Len() / count {
		p.Spend(kit.SearchCost * count)
		own, shares := op.Values[float32](scores)[row*count:], weights[row*count:]
		for i := range order {
			order[i] = i
		}
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(own[b], own[a]) })
		var total float32
		for _, index := range order[:o.K] {
			total += shares[index]
		}
		if !o.Normalize || total == 0 {
			total = 1
		}
		for _, index := range order[:o.K] {
			routes[index].rows, routes[index].weights = append(routes[index].rows, int64(row)), append(routes[index].weights, shares[index]/total)
		}
	}
	return routes
}

// expert runs one of the networks on the rows that its second input lists. It is an op so that its memory is freed before the next runs.
type expert struct {
	Experts
	index, count int
}

func (e expert) Run(c *op.Call) error {
	hidden := c.In(0).Shape()[1]
	inner := e.layer(c, firstLayer, c.Apply(indexing.Gather{}, c.In(0), c.In(1)))
	if e.Gated {
		inner = e.gate(c, inner)
	} else if e.Activation.Fn != 0 {
		inner = c.Apply(e.Activation, inner)
	}
	y := e.layer(c, secondLayer, inner)
	if y.Shape()[1] != hidden {
		return fmt.Errorf("the second layer has %d outputs, want %d", y.Shape()[1], hidden)
	}
	c.Set(0, y)
	return nil
}

func (e expert) gate(c *op.Call, pairs *tensor.Tensor) *tensor.Tensor {
	if pairs.Shape()[1]%2 != 0 {
		op.Check(errors.New("SwiGLU needs a first layer with an even number of outputs"))
	}
	y := c.Alloc(tensor.Float32, pairs.Shape()[0], pairs.Shape()[1]/2)
	src, dst := op.Values[float32](pairs), op.Values[float32](y)
	c.Parallel(len(dst), kit.FormulaCost, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			g, v := min(src[2*i], e.Limit), min(max(src[2*i+1], -e.Limit), e.Limit)
			dst[i] = g / (1 + float32(math.Exp(float64(-e.Alpha*g)))) * (v + e.Beta)
		}
	})
	return y
}

// own returns this expert's part of an input, cut into that many rows.
func (e expert) own(c *op.Call, input, rows int) *tensor.Tensor {
	t := c.In(input)
	if t == nil || t.Len() == 0 || rows == 0 || t.Len()%(e.count*rows) != 0 {
		op.Check(fmt.Errorf("want %d rows for each of %d experts, got %s", rows, e.count, t))
	}
	return c.View(t, e.index*(t.Len()/e.count), rows, t.Len()/e.count/rows)
}

func (e expert) layer(c *op.Call, first int, x *tensor.Tensor) *tensor.Tensor {
	inputs, perElement := x.Shape()[1], 1
	if e.Bits != 0 {
		perElement = 8 / e.Bits
	}
	outputs := c.In(first).Len() / e.count * perElement / inputs
	weights := e.own(c, first, outputs)
	if e.Bits != 0 {
		weights = e.unpack(c, first, weights)
	}
	y := c.Apply(linear.MatMul{TransposeB: true}, x, kit.AsType(c, weights, tensor.Float32))
	if c.In(first+layerBias) == nil {
		return y
	}
	return c.Apply(elementwise.Binary{Fn: elementwise.Add}, y, kit.AsType(c, e.own(c, first+layerBias, 1), tensor.Float32))
}

func (e expert) unpack(c *op.Call, first int, packed *tensor.Tensor) *tensor.Tensor {
	rows, columns := packed.Shape()[0], packed.Shape()[1]*8/e.Bits
	levels, scales := op.Values[uint8](packed), kit.AsFloat32(c, e.own(c, first+layerScales, rows))
	blocks := len(scales) / rows
	if columns%blocks != 0 {
		op.Check(fmt.Errorf("%d weights do not make %d equal blocks", columns, blocks))
	}
	zeroBytes := (blocks*e.Bits + 7) / 8
	var zeros []uint8
	if c.In(first+layerZeros) != nil {
		zeros = op.Values[uint8](e.own(c, first+layerZeros, rows))
		if len(zeros) != rows*zeroBytes {
			op.Check(fmt.Errorf("want %d bytes of zero points for each row", zeroBytes))
		}
	}
	level := func(bytes []uint8, i int) int { return int(bytes[i*e.Bits>>3]) >> (i * e.Bits & 7) & (1<<e.Bits - 1) }
	y, size := c.Alloc(tensor.Float32, rows, columns), columns/blocks
	dst := op.Values[float32](y)
	c.Parallel(len(scales), 2*size, func(lo, hi int) {
		for block := lo; block < hi; block++ {
			zero := 1 << (e.Bits - 1)
			if zeros != nil {
				zero = level(zeros[block/blocks*zeroBytes:], block%blocks)
			}
			for i := block * size; i < (block+1)*size; i++ {
				dst[i] = float32(level(levels, i)-zero) * scales[block]
			}
		}
	})
	return y
}
