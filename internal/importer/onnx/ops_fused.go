package onnx

import (
	"maps"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/linear"
)

// ONNX Runtime's optimiser saves models with these ops in them. They are taken apart here, and gerun's passes fuse them again.
func init() {
	registerIn(domainMicrosoft, table{
		"FusedMatMul":     fusedMatMul,
		"TransposeMatMul": fusedMatMul,
		"FusedGemm":       fusedGemm,
		"FusedConv":       fusedConv,
	})
}

func fusedMatMul(n *node) []graph.Port {
	operands := []graph.Port{n.In(0), n.In(1)}
	for i, name := range []string{"transBatchA", "transBatchB"} {
		if n.Flag(name, false) {
			operands[i] = n.Add(array.MoveAxis{From: 0, To: -2}, operands[i])
		}
	}
	product := n.Add(linear.MatMul{TransposeA: n.Flag("transA", false), TransposeB: n.Flag("transB", false)}, operands...)
	return []graph.Port{n.timesFactor(product, n.Float("alpha", 1))}
}

func fusedGemm(n *node) []graph.Port {
	product := gemm(n)
	if product == nil {
		return nil
	}
	return n.fusedActivation(product[0], n.Float("activation_alpha", 0), n.Float("activation_gamma", n.Float("activation_beta", 0)))
}

func fusedConv(n *node) []graph.Port {
	var parameters [2]float32
	copy(parameters[:], n.Floats("activation_params"))
	return n.fusedActivation(n.plusInput(conv(n)[0], 3), parameters[0], parameters[1])
}

func (n *node) fusedActivation(x graph.Port, alpha, beta float32) []graph.Port {
	functions := map[string]elementwise.UnaryFn{
		"Relu": elementwise.Relu, "Tanh": elementwise.Tanh, "Sigmoid": elementwise.Sigmoid, "LeakyRelu": elementwise.LeakyRelu, "HardSigmoid": elementwise.HardSigmoid,
		"Elu": elementwise.Elu, "Selu": elementwise.Selu, "Softplus": elementwise.Softplus, "Softsign": elementwise.Softsign,
		"ThresholdedRelu": elementwise.ThresholdedRelu, "HardSwish": elementwise.HardSwish,
		"ScaledTanh": elementwise.Tanh, "ParametricSoftplus": elementwise.Softplus,
	}
	switch name := n.Choice("activation", slices.AppendSeq([]string{"", "Clip"}, maps.Keys(functions))...); name {
	case "":
		return []graph.Port{x}
	case "Clip":
		return n.Emit(elementwise.Clip{}, x, n.Like(float64(alpha), x), n.Like(float64(beta), x))
	case "ScaledTanh", "ParametricSoftplus":
		return []graph.Port{n.timesFactor(n.Unary(functions[name], n.timesFactor(x, beta)), alpha)}
	default:
		return n.Emit(elementwise.Unary{Fn: functions[name], Alpha: alpha, Beta: beta}, x)
	}
}
