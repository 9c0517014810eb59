package train

import (
	"fmt"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/ops/variable"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Optimizer is a rule that moves weights against their gradient. Slots are further variables in the weights' shape.
type Optimizer uint8

// Each comment lists the slots, and after the semicolon the scalars.
const (
	GradientDescent Optimizer = iota // ; rate
	Momentum                         // velocity; rate, momentum
	KerasMomentum                    // as Momentum, but the velocity includes the rate
	Adam                             // mean, square; beta1 power, beta2 power, rate, beta1, beta2, epsilon
	AMSGrad                          // as Adam, with a third slot for the largest square
	AdaMax                           // mean, norm; beta1 power, rate, beta1, beta2, epsilon
	Adagrad                          // squares; rate, epsilon
	Adadelta                         // square, square of updates; rate, rho, epsilon
	RMSProp                          // square, velocity; rate, rho, momentum, epsilon
	CenteredRMSProp                  // as RMSProp, with the mean as the first slot
	FTRL                             // squares, linear; rate, l1, l2, shrinkage, power
	ProximalDescent                  // ; rate, l1, l2
	ProximalAdagrad                  // squares; rate, l1, l2
)

const mostSlots, mostScalars = 3, 6

var optimizers = [...]struct {
	name           string
	slots, scalars int
}{
	GradientDescent: {"GradientDescent", 0, 1}, Momentum: {"Momentum", 1, 2}, KerasMomentum: {"KerasMomentum", 1, 2},
	Adam: {"Adam", 2, 6}, AMSGrad: {"AMSGrad", 3, 6}, AdaMax: {"AdaMax", 2, 5},
	Adagrad: {"Adagrad", 1, 2}, Adadelta: {"Adadelta", 2, 3}, RMSProp: {"RMSProp", 2, 4}, CenteredRMSProp: {"CenteredRMSProp", 3, 4},
	FTRL: {"FTRL", 2, 5}, ProximalDescent: {"ProximalDescent", 0, 3}, ProximalAdagrad: {"ProximalAdagrad", 1, 3},
}

func (r Optimizer) String() string { return optimizers[r].name }

// Optimize takes one step of an optimizer. Inputs: the weights' variable, its slots, the gradient, the scalars.
type Optimize struct {
	Rule     Optimizer
	Nesterov bool // for the momentum rules and Adam
	// RateInLinear has FTRL keep its linear slot multiplied by the rate.
	RateInLinear bool
	// Sparse has the gradient hold only some rows, whose indices are a last input.
	Sparse bool
}

func (o Optimize) Spec() graph.Spec {
	rule := optimizers[o.Rule]
	spec := graph.Spec{Name: "Optimize", Inputs: 2 + rule.slots + rule.scalars, Effect: graph.SideEffect, Handles: 1 + rule.slots}
	if o.Sparse {
		spec.Inputs++
	}
	return spec
}

func (o Optimize) Run(c *op.Call) error {
	handles := o.Spec().Handles
	var room [1 + mostSlots]*state.Variable
	variables := room[:handles]
	for i := range variables {
		variables[i] = variable.VariableOf(c.In(i))
	}
	return state.Update(variables, func(values []*tensor.Tensor) {
		weights, gradient := values[0], c.In(handles)
		for _, slot := range values[1:] {
			if slot.DType() != weights.DType() || !slot.Shape().Equal(weights.Shape()) {
				op.Check(fmt.Errorf("the weights are %s, but one of the optimizer's slots is %s", weights, slot))
			}
		}
		if !kit.IsHalfWidth(weights.DType()) {
			optimizeFor(weights.DType())(c, o, values, gradient)
			return
		}
		wide := make([]*tensor.Tensor, len(values))
		for i, value := range values {
			wide[i] = kit.AsType(c, value, tensor.Float32)
		}
		optimize[float32](c, o, wide, kit.AsType(c, gradient, tensor.Float32))
		for i, value := range values {
			op.Check(tensor.Copy(value, wide[i]))
		}
	})
}

var optimizeFor = kit.ByFloatType(optimize[float32], optimize[float64])

func optimize[T kit.Float](c *op.Call, o Optimize, values []*tensor.Tensor, gradient *tensor.Tensor) {
	weights := values[0]
	whole := descent[T]{Optimize: o, weights: op.Values[T](weights), gradient: op.Values[T](gradient)}
	for i, slot := range values[1:] {
		whole.slots[i] = op.Values[T](slot)
	}
	for i := range optimizers[o.Rule].scalars {
		whole.scalars[i] = op.Value[T](kit.AsType(c, c.In(len(values)+1+i), weights.DType()))
	}
	if !o.Sparse {
		if !gradient.Shape().Equal(weights.Shape()) {
			op.Check(fmt.Errorf("the weights are %s, but their gradient is %s", weights, gradient))
		}
		c.Parallel(weights.Len(), len(values), func(lo, hi int) { whole.descend(lo, lo, hi-lo) })
		return
	}
	indices := c.In(len(c.Inputs()) - 1)
	rows := kit.CheckedIndices(c, indices, weights.Shape()[kit.AxisOf(0, weights.Rank())], false)
	row := weights.Shape()[1:]
	if want := slices.Concat(indices.Shape(), row); !gradient.Shape().Equal(want) {
		op.Check(fmt.Errorf("the gradient is %s, but these indices into %s need the shape %s", gradient, weights, want))
	}
	p := kit.NewPoller(c)
	for i, at := range rows {
		p.Spend(kit.FormulaCost + len(values)*row.Len())
		whole.descend(int(at)*row.Len(), i*row.Len(), row.Len())
	}
}
