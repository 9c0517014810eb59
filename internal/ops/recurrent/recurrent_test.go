package recurrent_test

import (
	"bytes"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gerun/gerun/internal/ops/recurrent"
	"github.com/gerun/gerun/internal/runner/runenv"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func TestRecurrentLayersMatchTheirFormulas(t *testing.T) {
	const steps, batch, inputs, hidden = 4, 3, 2, 5
	named := func(names ...string) (activations []recurrent.GateActivation) {
		for _, name := range names {
			activations = append(activations, recurrent.GateActivation{Name: name, Alpha: 0.25, Beta: 0.5})
		}
		return activations
	}
	var cases []Case
	for _, r := range []recurrent.Recurrence{{}, {Direction: recurrent.Backward, Clip: 0.5}, {Direction: recurrent.Bidirectional, BatchFirst: true}} {
		directions := 1 + int(r.Direction/recurrent.Bidirectional)
		x, state := Eighths(steps, batch, inputs), Eighths(directions, batch, hidden)
		if r.BatchFirst {
			x, state = Eighths(batch, steps, inputs), Eighths(batch, directions, hidden)
		}
		add := func(o op.Op, gates int, more ...*tensor.Tensor) {
			in := Tensors{x, Eighths(directions, gates*hidden, inputs), Eighths(directions, gates*hidden, hidden)}
			all := slices.Concat(in, Tensors{Eighths(directions, 2*gates*hidden), I32(Shape{batch}, 2, 0, steps), state}, more)
			cases = append(cases, AgainstFloat64(t, o.Spec().Name, o, in...), AgainstFloat64(t, o.Spec().Name+" with all inputs", o, all...))
		}
		add(recurrent.RNN{Recurrence: r}, 1)
		for _, flag := range []bool{false, true} {
			add(recurrent.GRU{Recurrence: r, LinearBeforeReset: flag}, 3)
			add(recurrent.LSTM{Recurrence: r, InputForget: flag}, 4, state, Eighths(directions, 3*hidden))
		}
		r.Activations = named("HardSigmoid", "Elu", "Softsign", "Softplus", "ScaledTanh", "Affine")[:3*directions]
		add(recurrent.LSTM{Recurrence: r}, 4)
	}
	Run(t, cases)
}

// fourCores runs each chunk on a goroutine of its own.
type fourCores struct{}

func (fourCores) Count() int { return 4 }

func (fourCores) Split(n, grain int, _ *atomic.Bool, body func(lo, hi int)) {
	var chunks sync.WaitGroup
	for lo := 0; lo < n; lo += grain {
		chunks.Go(func() { body(lo, min(lo+grain, n)) })
	}
	chunks.Wait()
}

func TestStrandsGiveWhatOneCoreDoes(t *testing.T) {
	const steps, batch, inputs, hidden = 50, 5, 3, 64
	env := runenv.NewEnv(t.Context())
	env.Cores = fourCores{}
	for _, r := range []recurrent.Recurrence{{}, {Direction: recurrent.Backward, BatchFirst: true}, {Direction: recurrent.Bidirectional}} {
		directions := 1 + int(r.Direction/recurrent.Bidirectional)
		x, state := Eighths(steps, batch, inputs), Eighths(directions, batch, hidden)
		if r.BatchFirst {
			x, state = Eighths(batch, steps, inputs), Eighths(batch, directions, hidden)
		}
		for gates, o := range map[int]op.Op{3: recurrent.GRU{Recurrence: r}, 4: recurrent.LSTM{Recurrence: r}} {
			in := Tensors{
				x, Eighths(directions, gates*hidden, inputs), Eighths(directions, gates*hidden, hidden),
				Eighths(directions, 2*gates*hidden), I32(Shape{batch}, 7, steps, steps, 0, 20), state,
			}
			same := func(a, b *tensor.Tensor) bool { return bytes.Equal(a.Bytes(), b.Bytes()) }
			if !slices.EqualFunc(op.Must(op.Eval(env, o, in...)), op.Must(op.Eval(t.Context(), o, in...)), same) {
				t.Errorf("%s with %+v gives other results on four cores", o.Spec().Name, r)
			}
		}
	}
}

func TestRecurrentLayersKeepFloat64sPrecision(t *testing.T) {
	unit := T(Shape{1, 1, 1}, 1.0)
	y := op.Must(op.Eval(t.Context(), recurrent.RNN{}, T(Shape{2, 1, 1}, 0.1, 0.2), unit, unit))[1]
	if got, want := op.Value[float64](y), math.Tanh(0.2+math.Tanh(0.1)); math.Abs(got-want) > 1e-15 {
		t.Errorf("got %v, want %v", got, want)
	}
}
