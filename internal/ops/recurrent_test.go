package ops_test

import (
	"math"
	"slices"
	"testing"

	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func TestRecurrentLayersMatchTheirFormulas(t *testing.T) {
	const steps, batch, inputs, hidden = 4, 3, 2, 5
	named := func(names ...string) (activations []ops.GateActivation) {
		for _, name := range names {
			activations = append(activations, ops.GateActivation{Name: name, Alpha: 0.25, Beta: 0.5})
		}
		return activations
	}
	var cases []opstest.Case
	for _, r := range []ops.Recurrence{{}, {Direction: ops.Backward, Clip: 0.5}, {Direction: ops.Bidirectional, BatchFirst: true}} {
		directions := 1 + int(r.Direction/ops.Bidirectional)
		x, state := eighths(steps, batch, inputs), eighths(directions, batch, hidden)
		if r.BatchFirst {
			x, state = eighths(batch, steps, inputs), eighths(batch, directions, hidden)
		}
		add := func(o op.Op, gates int, more ...*tensor.Tensor) {
			in := list{x, eighths(directions, gates*hidden, inputs), eighths(directions, gates*hidden, hidden)}
			all := slices.Concat(in, list{eighths(directions, 2*gates*hidden), i32(shape{batch}, 2, 0, steps), state}, more)
			cases = append(cases, againstFloat64(t, o.Spec().Name, o, in...), againstFloat64(t, o.Spec().Name+" with all inputs", o, all...))
		}
		add(ops.RNN{Recurrence: r}, 1)
		for _, flag := range []bool{false, true} {
			add(ops.GRU{Recurrence: r, LinearBeforeReset: flag}, 3)
			add(ops.LSTM{Recurrence: r, InputForget: flag}, 4, state, eighths(directions, 3*hidden))
		}
		r.Activations = named("HardSigmoid", "Elu", "Softsign", "Softplus", "ScaledTanh", "Affine")[:3*directions]
		add(ops.LSTM{Recurrence: r}, 4)
	}
	opstest.Run(t, cases)
}

func TestRecurrentLayersKeepFloat64sPrecision(t *testing.T) {
	unit := opstest.T(shape{1, 1, 1}, 1.0)
	y := op.Must(op.Eval(t.Context(), ops.RNN{}, opstest.T(shape{2, 1, 1}, 0.1, 0.2), unit, unit))[1]
	if got, want := op.Value[float64](y), math.Tanh(0.2+math.Tanh(0.1)); math.Abs(got-want) > 1e-15 {
		t.Errorf("got %v, want %v", got, want)
	}
}
