package calibrate

import (
	"math/rand/v2"
	"strconv"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/tensor"
)

// probe is a graph with one input and one output.
type probe struct {
	*graph.Graph
	feeds  gerun.Feeds
	output string
	random *rand.Rand
}

func newProbe(shape ...int) (*probe, graph.Port) {
	p := &probe{Graph: graph.New(), random: rand.New(rand.NewPCG(1, 1))}
	p.feeds = gerun.Feeds{"x": p.noise(1, shape)}
	return p, p.Add("x", graph.Input{Name: "x", Desc: graph.Describe(tensor.Float32, shape...)}).Out(0)
}

// noise has positive values with the given mean.
func (p *probe) noise(mean float32, shape tensor.Shape) *tensor.Tensor {
	values := make([]float32, count(shape))
	for i := range values {
		values[i] = 2 * mean * p.random.Float32()
	}
	t, _ := tensor.Wrap(values, shape...) // the count fits the shape
	return t
}

func count(shape tensor.Shape) int {
	n := 1
	for _, size := range shape {
		n *= size
	}
	return n
}

// layer applies an op with weights that average its inputs, so that no value overflows or becomes a slow subnormal one.
func (p *probe) layer(o graph.Op, x graph.Port, weights ...int) graph.Port {
	w := p.noise(1/float32(count(weights[:len(weights)-1])), weights)
	return p.then(o, x, p.Add("weights", graph.Const{Value: w}).Out(0))
}

// then adds a node, which is the output until another is added.
func (p *probe) then(o graph.Op, inputs ...graph.Port) graph.Port {
	n := p.Add("n"+strconv.Itoa(p.Len()), o, inputs...)
	p.output = n.Name()
	return n.Out(0)
}

// dense is bound by arithmetic. Kernels differ by a factor of two or three in their rates, so it mixes the common ones:
// depthwise, pointwise and 3x3 convolutions, and matrix products, with more weights than a cache holds.
func dense() *probe {
	p, x := newProbe(1, 56, 56, 32)
	same := linear.Window{Padding: linear.PadSameUpper}
	conv, depthwise := linear.Conv{Window: same, Groups: 1}, linear.Conv{Window: same, Groups: 128}
	halve := linear.Conv{Window: linear.Window{Strides: []int{2, 2}}, Groups: 1}
	for range 8 {
		x = p.layer(conv, x, 1, 1, 32, 128)
		x = p.layer(depthwise, x, 3, 3, 1, 128)
		x = p.layer(conv, x, 1, 1, 128, 32)
	}
	x = p.layer(halve, x, 2, 2, 32, 128)
	for range 2 {
		x = p.layer(conv, x, 3, 3, 128, 128)
	}
	x = p.layer(halve, x, 2, 2, 128, 256)
	for range 3 {
		x = p.layer(conv, x, 3, 3, 256, 256)
		x = p.layer(conv, x, 1, 1, 256, 1024)
		x = p.layer(linear.MatMul{}, x, 1024, 1024)
		x = p.layer(conv, x, 1, 1, 1024, 256)
	}
	return p
}

// sweep is bound by memory. It takes one row through 16 MiB of weights, of which it uses each once.
func sweep() *probe {
	p, x := newProbe(1, 1024)
	for range 4 {
		x = p.layer(linear.MatMul{}, x, 1024, 1024)
	}
	return p
}

// loop is bound by launches. Its turns have a few tiny kernels and a conditional, whose switches a launch must also pay for.
func loop() *probe {
	const turns = 500
	p, x := newProbe(1, 16)
	product := function(func(f body) []graph.Port {
		return []graph.Port{f.apply(linear.MatMul{}, f.x, f.constant(p.noise(1./16, tensor.Shape{16, 16})))}
	})
	difference := function(func(f body) []graph.Port {
		return []graph.Port{f.binary(elementwise.Sub, f.binary(elementwise.Add, f.x, f.x), f.x)}
	})
	while := graph.While{
		Cond: function(func(f body) []graph.Port { return []graph.Port{f.binary(elementwise.Less, f.turn, f.number(turns))} }),
		Body: function(func(f body) []graph.Port {
			early := f.binary(elementwise.Less, f.turn, f.number(turns/2))
			return []graph.Port{
				f.binary(elementwise.Add, f.turn, f.number(1)),
				f.apply(graph.If{Then: product, Else: difference}, early, f.turn, f.x),
			}
		}),
	}
	p.then(graph.Identity{}, p.Add("loop", while, body{Graph: p.Graph}.number(0), x).Out(1))
	return p
}

// body is a function of a loop's turn and its value.
type body struct {
	*graph.Graph
	turn, x graph.Port
}

func function(results func(body) []graph.Port) *graph.Function {
	f := body{Graph: graph.New()}
	f.turn, f.x = f.apply(graph.Arg{}), f.apply(graph.Arg{Index: 1})
	for i, result := range results(f) {
		f.Add("result", graph.Retval{Index: i}, result)
	}
	return graph.NewFunction("probe", f.Graph)
}

func (f body) apply(o graph.Op, inputs ...graph.Port) graph.Port {
	return f.Add(o.Spec().Name, o, inputs...).Out(0)
}
func (f body) constant(t *tensor.Tensor) graph.Port { return f.apply(graph.Const{Value: t}) }
func (f body) number(n int32) graph.Port            { return f.constant(tensor.Scalar(n)) }

func (f body) binary(fn elementwise.BinaryFn, a, b graph.Port) graph.Port {
	return f.apply(elementwise.Binary{Fn: fn}, a, b)
}

// pingPong is bound by events. Each of its tiny kernels is on another stream than the last.
func pingPong() *probe {
	p, x := newProbe(1, 8)
	for i := range 200 {
		x = p.layer(linear.MatMul{}, x, 8, 8)
		x.Node.Stream = analysis.PinLabel(i % 2)
	}
	return p
}
