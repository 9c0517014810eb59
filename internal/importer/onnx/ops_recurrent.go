package onnx

import (
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/recurrent"
)

func init() {
	register(table{
		"RNN": func(n *node) []graph.Port { return n.As(recurrent.RNN{Recurrence: recurrence(n)}) },
		"GRU": func(n *node) []graph.Port {
			return n.As(recurrent.GRU{Recurrence: recurrence(n), LinearBeforeReset: n.Flag("linear_before_reset", false)})
		},
		"LSTM": func(n *node) []graph.Port {
			return n.As(recurrent.LSTM{Recurrence: recurrence(n), InputForget: n.Flag("input_forget", false)})
		},
	})
}

func recurrence(n *node) recurrent.Recurrence {
	n.Ignore("output_sequence") // before opset 7, it says whether the first output is wanted
	r := recurrent.Recurrence{
		BatchFirst: n.Flag("layout", false), Hidden: n.Integer("hidden_size", 0), Clip: n.Float("clip", 0),
		Activations: gateActivations(n),
	}
	switch n.Choice("direction", "forward", "reverse", "bidirectional") {
	case "reverse":
		r.Direction = recurrent.Backward
	case "bidirectional":
		r.Direction = recurrent.Bidirectional
	}
	if n.Given("clip") && !(r.Clip > 0) {
		n.Fail("clip is %v, which is not positive", r.Clip)
	}
	// RNN's default lists two activations whatever the direction, and some exporters write it out.
	if n.def.GetOpType() == "RNN" && r.Direction != recurrent.Bidirectional && len(r.Activations) == 2 {
		r.Activations = r.Activations[:1]
	}
	return r
}

// knownGateActivations gives each activation's defaults, and how many of alpha and beta it takes.
var knownGateActivations = map[string]struct {
	recurrent.GateActivation
	parameters int
}{
	"relu":            {recurrent.GateActivation{Name: "Relu"}, 0},
	"tanh":            {recurrent.GateActivation{Name: "Tanh"}, 0},
	"sigmoid":         {recurrent.GateActivation{Name: "Sigmoid"}, 0},
	"softsign":        {recurrent.GateActivation{Name: "Softsign"}, 0},
	"softplus":        {recurrent.GateActivation{Name: "Softplus"}, 0},
	"leakyrelu":       {recurrent.GateActivation{Name: "LeakyRelu", Alpha: 0.01}, 1},
	"thresholdedrelu": {recurrent.GateActivation{Name: "ThresholdedRelu", Alpha: 1}, 1},
	"elu":             {recurrent.GateActivation{Name: "Elu", Alpha: 1}, 1},
	"affine":          {recurrent.GateActivation{Name: "Affine", Alpha: 1}, 2},
	"scaledtanh":      {recurrent.GateActivation{Name: "ScaledTanh", Alpha: 1, Beta: 1}, 2},
	"hardsigmoid":     {recurrent.GateActivation{Name: "HardSigmoid", Alpha: 0.2, Beta: 0.5}, 2},
}

// gateActivations hands out the alphas and betas in order, to the activations that take them.
func gateActivations(n *node) []recurrent.GateActivation {
	var activations []recurrent.GateActivation
	alphas, betas := n.Floats("activation_alpha"), n.Floats("activation_beta")
	for _, name := range n.Texts("activations") {
		known, ok := knownGateActivations[strings.ToLower(name)]
		if !ok {
			n.Fail("activation %q is not supported", name)
		}
		if known.parameters > 0 && len(alphas) > 0 {
			known.Alpha, alphas = alphas[0], alphas[1:]
		}
		if known.parameters > 1 && len(betas) > 0 {
			known.Beta, betas = betas[0], betas[1:]
		}
		activations = append(activations, known.GateActivation)
	}
	return activations
}
