package ops_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// session runs ops one after another on shared state.
type session struct {
	*testing.T
	env *runenv.Env
}

func newSession(t *testing.T) session { return session{t, runenv.NewEnv(t.Context())} }

// do returns the op's first output, if it has one.
func (s session) do(o op.Op, inputs ...*tensor.Tensor) *tensor.Tensor {
	s.Helper()
	outputs, err := op.Eval(s.env, o, inputs...)
	if err != nil {
		s.Fatal(err)
	}
	return append(outputs, nil)[0]
}

func (s session) fails(want string, o op.Op, inputs ...*tensor.Tensor) {
	s.Helper()
	if _, err := op.Eval(s.env, o, inputs...); err == nil || !strings.Contains(err.Error(), want) {
		s.Errorf("got error %v, want one with %q", err, want)
	}
}

func (s session) gives(want *tensor.Tensor, o op.Op, inputs ...*tensor.Tensor) {
	s.Helper()
	opstest.Equal(s, s.do(o, inputs...), want)
}

func (s session) variable(name string, value *tensor.Tensor) *tensor.Tensor {
	v := s.do(ops.Variable{Name: name})
	s.do(ops.AssignVariable{}, v, value)
	return v
}

func TestVariableUpdates(t *testing.T) {
	s := newSession(t)
	s.gives(scalar(false), ops.VariableIsSet{}, s.do(ops.Variable{Name: "v"}))
	v := s.variable("v", i32(shape{3, 2}, 1, 2, 3, 4, 5, 6))
	before := s.do(ops.ReadVariable{}, v)
	s.do(ops.UpdateVariable{How: ops.UpdateSub}, v, before)
	s.do(ops.ScatterVariable{How: ops.UpdateAdd}, v, i64(shape{2}, 2, 2), i32(shape{2, 2}, 1, 2, 3, 4))
	s.do(ops.ScatterVariable{How: ops.UpdateMax}, v, i32(shape{2}, 0, 2), scalar[int32](5))
	s.do(ops.ScatterVariable{ND: true}, v, i32(shape{1, 2}, 1, 0), i32(shape{1}, 7))
	s.fails("index 3 is out of range", ops.ScatterVariable{}, v, i32(shape{2}, 0, 3), scalar[int32](0))
	s.fails("need the shape [1,2]", ops.ScatterVariable{}, v, i32(shape{1}, 0), i32(shape{1}, 0))
	s.fails("division by zero", ops.ScatterVariable{How: ops.UpdateDiv}, v, i32(shape{1}, 0), i32(shape{1, 2}, 2, 0))
	s.fails("its update is int32[]", ops.UpdateVariable{}, v, scalar[int32](1))
	s.fails("want a variable", ops.ReadVariable{}, before)
	s.gives(i32(shape{3, 2}, 5, 5, 7, 0, 5, 6), ops.ReadVariable{}, v)
	opstest.Equal(t, before, i32(shape{3, 2}, 1, 2, 3, 4, 5, 6))
}

// The wanted weights are TensorFlow's, after two steps from weights of 1 and slots of 0.5, with a gradient of 0.3.
func TestOptimizers(t *testing.T) {
	for _, c := range []struct {
		op      ops.Optimize
		scalars []float32
		want    float32
	}{
		{ops.Optimize{Rule: ops.GradientDescent}, []float32{0.1}, 0.9399999},
		{ops.Optimize{Rule: ops.Momentum}, []float32{0.1, 0.9}, 0.8275},
		{ops.Optimize{Rule: ops.Momentum, Nesterov: true}, []float32{0.1, 0.9}, 0.78475},
		{ops.Optimize{Rule: ops.KerasMomentum, Nesterov: true}, []float32{0.1, 0.9}, 1.6312},
		{ops.Optimize{Rule: ops.Adam}, []float32{0.8, 0.7, 0.1, 0.9, 0.95, 0.01}, 0.629033},
		{ops.Optimize{Rule: ops.Adam, Nesterov: true}, []float32{0.8, 0.7, 0.1, 0.9, 0.95, 0.01}, 0.6424966},
		{ops.Optimize{Rule: ops.AMSGrad}, []float32{0.8, 0.7, 0.1, 0.9, 0.95, 0.01}, 0.6402525},
		{ops.Optimize{Rule: ops.AdaMax}, []float32{0.8, 0.1, 0.9, 0.95, 0.01}, 0.004341543},
		{ops.Optimize{Rule: ops.Adagrad}, []float32{0.1, 0.01}, 0.9255008},
		{ops.Optimize{Rule: ops.Adadelta}, []float32{0.1, 0.8, 0.01}, 0.9345186},
		{ops.Optimize{Rule: ops.RMSProp}, []float32{0.1, 0.8, 0.5, 0.01}, 0.5063813},
		{ops.Optimize{Rule: ops.CenteredRMSProp}, []float32{0.1, 0.8, 0.5, 0.01}, 0.4573998},
		{ops.Optimize{Rule: ops.FTRL}, []float32{0.1, 0.3, 0.2, 0.1, -0.5}, -0.04556727},
		{ops.Optimize{Rule: ops.FTRL, RateInLinear: true}, []float32{0.1, 0.3, 0.2, 0.1, -0.5}, -0.5895382},
		{ops.Optimize{Rule: ops.ProximalDescent}, []float32{0.1, 0.3, 0.2}, 0.8446751},
		{ops.Optimize{Rule: ops.ProximalAdagrad}, []float32{0.1, 0.3, 0.2}, 0.8061785},
	} {
		for _, c.op.Sparse = range []bool{false, true} {
			t.Run(fmt.Sprint(c.op), func(t *testing.T) {
				s := newSession(t)
				inputs := list{s.variable("weights", f32(shape{2}, 1, 1))}
				for len(inputs) < c.op.Spec().Handles {
					inputs = append(inputs, s.variable(fmt.Sprint("slot", len(inputs)), f32(shape{2}, 0.5, 0.5)))
				}
				gradient := len(inputs)
				inputs = append(inputs, f32(shape{2}, 0.3, 0.3))
				for _, x := range c.scalars {
					inputs = append(inputs, scalar(x))
				}
				want := f32(shape{2}, c.want, c.want)
				if c.op.Sparse {
					inputs[gradient], want = f32(shape{1}, 0.3), f32(shape{2}, 1, c.want)
					inputs = append(inputs, i32(shape{1}, 1))
				}
				s.do(c.op, inputs...)
				s.do(c.op, inputs...)
				inputs[gradient] = f32(shape{3}, 1, 1, 1)
				s.fails("gradient is float32[3]", c.op, inputs...)
				s.gives(want, ops.ReadVariable{}, inputs[0])
			})
		}
	}
}

func TestOptimizersAgreeInBothPrecisionsOverManyBlocks(t *testing.T) {
	const n = 2500
	for _, o := range []ops.Optimize{{Rule: ops.GradientDescent}, {Rule: ops.Momentum, Nesterov: true}, {Rule: ops.AMSGrad}, {Rule: ops.Adagrad}} {
		var results []*tensor.Tensor
		for _, dtype := range []tensor.DType{tensor.Float32, tensor.Float64} {
			ramp := func(first, step float64) *tensor.Tensor {
				values := make([]float64, n)
				for i := range values {
					values[i] = first + step*float64(i)
				}
				return op.Must(tensor.Vector(values...).Convert(dtype))
			}
			s := newSession(t)
			var inputs list
			for i := range o.Spec().Handles {
				inputs = append(inputs, s.variable(fmt.Sprint(i), ramp(float64(9-i), 0.001)))
			}
			for inputs = append(inputs, ramp(-1, 0.001)); len(inputs) < o.Spec().Inputs; {
				inputs = append(inputs, scalar(0.75))
			}
			s.do(o, inputs...)
			weights := op.Must(s.do(ops.ReadVariable{}, inputs[0]).Convert(tensor.Float32))
			if last := op.Values[float32](weights)[n-1]; last > 11.4 {
				t.Errorf("%v left the last weight at %g", o, last)
			}
			results = append(results, weights)
		}
		opstest.Equal(t, results[0], results[1])
	}
}

func TestAssert(t *testing.T) {
	data := i32(shape{4}, 1, 2, 3, 4)
	opstest.Run(t, []opstest.Case{
		{Name: "holds", Op: ops.Assert{}, In: list{scalar(true), data}},
		{Name: "fails", Op: ops.Assert{Show: 3}, In: list{scalar(false), scalar("too hot:"), data}, Err: "too hot: [1 2 ... 4]"},
		{Name: "control characters", Op: ops.Assert{}, In: list{scalar(false), scalar("\x1b[2J")}, Err: `"\x1b[2J"`},
	})
}

func TestVelocityDecaysToZero(t *testing.T) {
	s := newSession(t)
	weights, velocity := s.variable("weights", scalar[float32](1)), s.variable("velocity", scalar[float32](2e-38))
	s.do(ops.Optimize{Rule: ops.Momentum}, weights, velocity, scalar[float32](0), scalar(0.1), scalar(0.5))
	if got := op.Value[float32](s.do(ops.ReadVariable{}, velocity)); got != 0 {
		t.Errorf("got %g", got)
	}
}
