package train_test

import (
	"fmt"
	"testing"

	"github.com/gerun/gerun/internal/ops/train"
	"github.com/gerun/gerun/internal/ops/variable"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// The wanted weights are TensorFlow's, after two steps from weights of 1 and slots of 0.5, with a gradient of 0.3.
func TestOptimizers(t *testing.T) {
	for _, c := range []struct {
		op      train.Optimize
		scalars []float32
		want    float32
	}{
		{train.Optimize{Rule: train.GradientDescent}, []float32{0.1}, 0.9399999},
		{train.Optimize{Rule: train.Momentum}, []float32{0.1, 0.9}, 0.8275},
		{train.Optimize{Rule: train.Momentum, Nesterov: true}, []float32{0.1, 0.9}, 0.78475},
		{train.Optimize{Rule: train.KerasMomentum, Nesterov: true}, []float32{0.1, 0.9}, 1.6312},
		{train.Optimize{Rule: train.Adam}, []float32{0.8, 0.7, 0.1, 0.9, 0.95, 0.01}, 0.629033},
		{train.Optimize{Rule: train.Adam, Nesterov: true}, []float32{0.8, 0.7, 0.1, 0.9, 0.95, 0.01}, 0.6424966},
		{train.Optimize{Rule: train.AMSGrad}, []float32{0.8, 0.7, 0.1, 0.9, 0.95, 0.01}, 0.6402525},
		{train.Optimize{Rule: train.AdaMax}, []float32{0.8, 0.1, 0.9, 0.95, 0.01}, 0.004341543},
		{train.Optimize{Rule: train.Adagrad}, []float32{0.1, 0.01}, 0.9255008},
		{train.Optimize{Rule: train.Adadelta}, []float32{0.1, 0.8, 0.01}, 0.9345186},
		{train.Optimize{Rule: train.RMSProp}, []float32{0.1, 0.8, 0.5, 0.01}, 0.5063813},
		{train.Optimize{Rule: train.CenteredRMSProp}, []float32{0.1, 0.8, 0.5, 0.01}, 0.4573998},
		{train.Optimize{Rule: train.FTRL}, []float32{0.1, 0.3, 0.2, 0.1, -0.5}, -0.04556727},
		{train.Optimize{Rule: train.FTRL, RateInLinear: true}, []float32{0.1, 0.3, 0.2, 0.1, -0.5}, -0.5895382},
		{train.Optimize{Rule: train.ProximalDescent}, []float32{0.1, 0.3, 0.2}, 0.8446751},
		{train.Optimize{Rule: train.ProximalAdagrad}, []float32{0.1, 0.3, 0.2}, 0.8061785},
	} {
		for _, c.op.Sparse = range []bool{false, true} {
			t.Run(fmt.Sprint(c.op), func(t *testing.T) {
				s := NewSession(t)
				inputs := Tensors{s.Variable("weights", F32(Shape{2}, 1, 1))}
				for len(inputs) < c.op.Spec().Handles {
					inputs = append(inputs, s.Variable(fmt.Sprint("slot", len(inputs)), F32(Shape{2}, 0.5, 0.5)))
				}
				gradient := len(inputs)
				inputs = append(inputs, F32(Shape{2}, 0.3, 0.3))
				for _, x := range c.scalars {
					inputs = append(inputs, Scalar(x))
				}
				want := F32(Shape{2}, c.want, c.want)
				if c.op.Sparse {
					inputs[gradient], want = F32(Shape{1}, 0.3), F32(Shape{2}, 1, c.want)
					inputs = append(inputs, I32(Shape{1}, 1))
				}
				s.Do(c.op, inputs...)
				s.Do(c.op, inputs...)
				inputs[gradient] = F32(Shape{3}, 1, 1, 1)
				s.Fails("gradient is float32[3]", c.op, inputs...)
				s.Gives(want, variable.ReadVariable{}, inputs[0])
			})
		}
	}
}

func TestOptimizersAgreeInBothPrecisionsOverManyBlocks(t *testing.T) {
	const n = 2500
	for _, o := range []train.Optimize{{Rule: train.GradientDescent}, {Rule: train.Momentum, Nesterov: true}, {Rule: train.AMSGrad}, {Rule: train.Adagrad}} {
		var results []*tensor.Tensor
		for _, dtype := range []tensor.DType{tensor.Float32, tensor.Float64} {
			ramp := func(first, step float64) *tensor.Tensor {
				values := make([]float64, n)
				for i := range values {
					values[i] = first + step*float64(i)
				}
				return op.Must(tensor.Vector(values...).Convert(dtype))
			}
			s := NewSession(t)
			var inputs Tensors
			for i := range o.Spec().Handles {
				inputs = append(inputs, s.Variable(fmt.Sprint(i), ramp(float64(9-i), 0.001)))
			}
			for inputs = append(inputs, ramp(-1, 0.001)); len(inputs) < o.Spec().Inputs; {
				inputs = append(inputs, Scalar(0.75))
			}
			s.Do(o, inputs...)
			weights := op.Must(s.Do(variable.ReadVariable{}, inputs[0]).Convert(tensor.Float32))
			if last := op.Values[float32](weights)[n-1]; last > 11.4 {
				t.Errorf("%v left the last weight at %g", o, last)
			}
			results = append(results, weights)
		}
		Equal(t, results[0], results[1])
	}
}

func TestVelocityDecaysToZero(t *testing.T) {
	s := NewSession(t)
	weights, velocity := s.Variable("weights", Scalar[float32](1)), s.Variable("velocity", Scalar[float32](2e-38))
	s.Do(train.Optimize{Rule: train.Momentum}, weights, velocity, Scalar[float32](0), Scalar(0.1), Scalar(0.5))
	if got := op.Value[float32](s.Do(variable.ReadVariable{}, velocity)); got != 0 {
		t.Errorf("got %g", got)
	}
}
