package tensorflow

import (
	"slices"
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/train"
)

// training says how the inputs of one of TensorFlow's optimizers differ from those of train.Optimize.
type training struct {
	rule     train.Optimizer
	gradient int // its position; a sparse op has the indices right after it
	zeroAt   int // the position, if any, of a scalar that this op lacks
}

func init() {
	family := table{}
	for name, t := range map[string]training{
		"ApplyGradientDescent":         {rule: train.GradientDescent, gradient: 2},
		"ApplyMomentum":                {rule: train.Momentum, gradient: 3},
		"SparseApplyMomentum":          {rule: train.Momentum, gradient: 3},
		"ApplyKerasMomentum":           {rule: train.KerasMomentum, gradient: 3},
		"SparseApplyKerasMomentum":     {rule: train.KerasMomentum, gradient: 3},
		"ApplyAdam":                    {rule: train.Adam, gradient: 9},
		"ApplyAdamWithAmsgrad":         {rule: train.AMSGrad, gradient: 10},
		"ApplyAdaMax":                  {rule: train.AdaMax, gradient: 8},
		"ApplyAdagrad":                 {rule: train.Adagrad, gradient: 3, zeroAt: 4},
		"SparseApplyAdagrad":           {rule: train.Adagrad, gradient: 3, zeroAt: 4},
		"ApplyAdagradV2":               {rule: train.Adagrad, gradient: 4},
		"SparseApplyAdagradV2":         {rule: train.Adagrad, gradient: 4},
		"ApplyAdadelta":                {rule: train.Adadelta, gradient: 6},
		"SparseApplyAdadelta":          {rule: train.Adadelta, gradient: 6},
		"ApplyRMSProp":                 {rule: train.RMSProp, gradient: 7},
		"SparseApplyRMSProp":           {rule: train.RMSProp, gradient: 7},
		"ApplyCenteredRMSProp":         {rule: train.CenteredRMSProp, gradient: 8},
		"SparseApplyCenteredRMSProp":   {rule: train.CenteredRMSProp, gradient: 8},
		"ApplyFtrl":                    {rule: train.FTRL, gradient: 3, zeroAt: 7},
		"SparseApplyFtrl":              {rule: train.FTRL, gradient: 3, zeroAt: 7},
		"ApplyFtrlV2":                  {rule: train.FTRL, gradient: 3},
		"SparseApplyFtrlV2":            {rule: train.FTRL, gradient: 3},
		"ApplyProximalGradientDescent": {rule: train.ProximalDescent, gradient: 4},
		"ApplyProximalAdagrad":         {rule: train.ProximalAdagrad, gradient: 5},
		"SparseApplyProximalAdagrad":   {rule: train.ProximalAdagrad, gradient: 5},

		"SparseApplyProximalGradientDescent": {rule: train.ProximalDescent, gradient: 4},
	} {
		addBothForms(family, name, t.apply)
	}
	register(family)
}

func (t training) apply(n *node) []graph.Port {
	o := train.Optimize{
		Rule: t.rule, Sparse: strings.Contains(n.def.GetOp(), "Sparse"),
		Nesterov: n.Flag("use_nesterov", false), RateInLinear: n.Flag("multiply_linear_by_lr", false),
	}
	if !n.Flag("update_slots", true) {
		return n.Fail("update_slots=false is not supported")
	}
	end := t.gradient + 1
	if o.Sparse {
		end++
	}
	in, slots := n.Inputs(), o.Spec().Handles
	if len(in) < max(end, t.zeroAt) {
		return n.Fail("it has only %d inputs", len(in))
	}
	gradient, indices := in[t.gradient:t.gradient+1], in[t.gradient+1:end]
	in = slices.Concat(in[:slots], gradient, in[slots:t.gradient], in[end:], indices)
	if t.zeroAt > 0 {
		in = slices.Insert(in, t.zeroAt, n.Int(0))
	}
	return n.Emit(o, in...)
}
