package linear

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// ConvChain is a few Convs that each feed the next, as in a MobileNet's block. On large images it runs them
// together, a strip at a time, so that the images between them stay in the cache.
//
// Inputs: x, the last Conv's filter, bias and residual, and then the filter and bias of each earlier one.
// Those that are left out are op.Absent.
type ConvChain struct {
	Convs  []Conv
	Planar bool // x is [batch, channels, height, width], and the first Conv has one group
}

var planesToPixels = array.MoveAxis{From: 1, To: -1}

// pixels returns x with its channels last.
func (o *ConvChain) pixels(c *op.Call) *tensor.Tensor {
	if o.Planar {
		return c.Apply(planesToPixels, c.In(0))
	}
	return c.In(0)
}

func (o ConvChain) Spec() graph.Spec {
	return graph.Spec{Name: "ConvChain", Inputs: 2 + 2*len(o.Convs), Outputs: 1}
}

// Chainable reports whether a Conv with these inputs can be a part of a ConvChain that runs in strips.
// It returns the Conv with its number of groups stated.
func (o Conv) Chainable(in []graph.Desc) (Conv, bool) {
	if in[1].Value == nil || in[1].DType != tensor.Float32 || in[1].Rank() != 4 {
		return o, false
	}
	s, guessed, err := o.KnownGeometry(in[0], in[1].Shape)
	if err != nil || guessed || s.Out == 0 || kernels.MayUseWinograd(s) || !WorthKeepingPacked(in[1].Value.Len(), s.FilterColumns()) {
		return o, false
	}
	if !o.Depthwise {
		o.Groups = s.Groups
	}
	plainBias := !kit.IsGiven(in, BiasInput) ||
		in[BiasInput].Ranked && in[BiasInput].Shape.Equal(tensor.Shape{s.Out})
	return o, plainBias && (o.Activation.Kind != kernels.ActPRelu || len(o.Activation.Slopes) == s.Out)
}

// filterInput returns the input that is a Conv's filter. Its bias is the next.
func (o *ConvChain) filterInput(i int) int {
	if i == len(o.Convs)-1 {
		return 1
	}
	return ResidualInput + 1 + 2*i
}

// stageInputs picks one Conv's inputs from the chain's.
func stageInputs[T any](o *ConvChain, i int, x T, in []T) []T {
	inputs := []T{x, in[o.filterInput(i)], in[o.filterInput(i)+1]}
	if i == len(o.Convs)-1 {
		inputs = append(inputs, in[ResidualInput])
	}
	return inputs
}

// describe visits each Conv with the descriptions of its inputs and outputs, and returns the last's outputs.
func (o *ConvChain) describe(in []graph.Desc, visit func(conv Conv, in, out []graph.Desc)) []graph.Desc {
	out := in[:1]
	if o.Planar {
		out = planesToPixels.Infer(out)
	}
	for i, conv := range o.Convs {
		inputs := stageInputs(o, i, out[0], in)
		out = conv.Infer(inputs)
		visit(conv, inputs, out)
	}
	return out
}

func (o ConvChain) Infer(in []graph.Desc) []graph.Desc {
	return o.describe(in, func(Conv, []graph.Desc, []graph.Desc) {})
}

func (o ConvChain) Cost(in, _ []graph.Desc) (cost float64) {
	o.describe(in, func(conv Conv, in, out []graph.Desc) { cost += conv.Cost(in, out) })
	return cost
}

func (o ConvChain) Run(c *op.Call) error {
	x := o.pixels(c)
	for i, conv := range o.Convs {
		x = c.Apply(conv, stageInputs(&o, i, x, c.Inputs())...)
	}
	c.Set(0, x)
	return nil
}

func (o ConvChain) Prepare(in []graph.Desc) (op.Kernel, []int) {
	chain := &packedChain{ConvChain: o}
	var absorbed []int
	o.describe(in, func(conv Conv, in, _ []graph.Desc) {
		if _, ok := conv.Chainable(in); ok {
			s, _, _ := conv.KnownGeometry(in[0], in[1].Shape)
			absorbed = append(absorbed, o.filterInput(len(chain.filters)))
			chain.filters = append(chain.filters, kernels.PackConvFilter(ConstantWeights(in[1]), &s))
		}
	})
	if len(chain.filters) < len(o.Convs) || len(o.Convs) > kernels.MaxChain {
		return nil, nil
	}
	return chain, absorbed
}

type packedChain struct {
	ConvChain
	filters []*kernels.ConvFilter
}

var chainLauncher kit.Launcher[kernels.ConvChain, *kernels.ConvChain]

func (k *packedChain) Run(c *op.Call) error {
	var room kit.Dims
	var e epilogue
	chain, shape := kernels.ConvChain{Len: len(k.Convs), Planar: k.Planar}, c.In(0).Shape()
	if k.Planar && len(shape) > 1 {
		shape = append(append(append(room[:0], shape[0]), shape[2:]...), shape[1])
	}
	for i := range k.Convs {
		s, err := k.Convs[i].Geometry(shape, c.In(k.filterInput(i)).Shape())
		if err != nil {
			return err
		}
		shape = ConvOutputShape(room[:0], &s, len(shape))
		kit.CheckScratch(c, "the result of a convolution", op.Must(shape.Count()), tensor.Float32.Size())
		e = epilogue{bias: c.In(k.filterInput(i) + 1), activation: k.Convs[i].Activation}
		chain.Stages[i] = kernels.Conv{ConvShape: s, Filter: k.filters[i], Epilogue: e.fused()}
	}
	e.residual = c.In(ResidualInput)
	y := e.output(c, shape)
	first, last := &chain.Stages[0], &chain.Stages[chain.Len-1]
	first.X, last.Y, last.Epilogue = op.Values[float32](c.In(0)), op.Values[float32](y), e.fused()
	if chain.Pays() {
		chainLauncher.Run(c, &chain)
	} else {
		first.X = op.Values[float32](k.pixels(c))
		for i := range chain.Len {
			if stage := &chain.Stages[i]; stage != last {
				stage.Y = op.Values[float32](c.Alloc(tensor.Float32, ConvOutputShape(room[:0], &stage.ConvShape, 4)...))
				chain.Stages[i+1].X = stage.Y
			}
			if len(chain.Stages[i].Y) > 0 {
				convLauncher.Run(c, &chain.Stages[i])
			}
		}
	}
	e.finish(c, y)
	return nil
}
