package main

import (
	"errors"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// noiseGate silences each sample that is nearer to zero than Level.
type noiseGate struct{ Level float32 }

func (noiseGate) Spec() graph.Spec { return graph.Spec{Name: "NoiseGate", Inputs: 1, Outputs: 1} }

// Infer is optional. It lets the passes know the shapes after this op.
func (noiseGate) Infer(inputs []graph.Desc) []graph.Desc { return []graph.Desc{inputs[0].Like()} }

func (o noiseGate) Run(c *op.Call) error {
	x := op.Values[float32](c.In(0))
	y := op.Values[float32](c.OutputOver(0, tensor.Float32, c.In(0).Shape(), 0))
	c.Parallel(len(x), 1, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			y[i] = x[i]
			if -o.Level < y[i] && y[i] < o.Level {
				y[i] = 0
			}
		}
	})
	return nil
}

// defineNoiseGate makes the op for a node of a model file.
func defineNoiseGate(node op.Definition) (op.Op, error) {
	level := node.Attributes["level"]
	if len(node.Attributes) != 1 || level == nil || level.Len() != 1 {
		return nil, errors.New(`want one attribute, the number "level"`)
	}
	values, err := tensor.Data[float32](level)
	if err != nil {
		return nil, err
	}
	return noiseGate{Level: values[0]}, nil
}
