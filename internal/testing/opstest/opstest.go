// Package opstest runs table tests of ops, the way a device would and in the ways that it might.
package opstest

import (
	"math"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/runner"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Tensors is a list of inputs or outputs.
type Tensors = []*tensor.Tensor

// Case is one row of a table test. It states either the outputs or a part of the error.
type Case struct {
	Name string
	Op   op.Op
	In   Tensors
	Want Tensors
	Err  string
}

// T returns a tensor of the given shape, and panics if the values do not fill it.
func T[E tensor.Element](shape []int, values ...E) *tensor.Tensor {
	t, err := tensor.Wrap(values, shape...)
	if err != nil {
		panic(err)
	}
	return t
}

// Run checks each case on dirty memory: with inputs that must survive, with inputs that may be overwritten,
// and after Prepare. It also checks that Infer agrees with the outputs, and that no buffer leaks.
func Run(t *testing.T, cases []Case) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			c.check(t, c.Op, c.In, 0)
			c.check(t, c.Op, c.In, math.MaxUint64)
			if c.Err == "" {
				c.checkPrepared(t)
				c.checkInfer(t)
			}
		})
	}
}

func (c Case) check(t *testing.T, kernel op.Kernel, originals Tensors, spent uint64) {
	t.Helper()
	pool := &memory.Pool{Poison: true}
	cache := memory.NewCache(pool, limit.Default)
	env := runenv.NewEnv(t.Context())
	env.Cores = backwards{}
	inputs := make(Tensors, len(originals))
	for i, original := range originals {
		inputs[i] = original
		if original.DType().IsPlain() && !memory.IsHollow(original) {
			inputs[i] = op.Must(cache.Alloc(original.DType(), original.Shape()))
			copy(inputs[i].Bytes(), original.Bytes())
		}
	}
	outputs := make(Tensors, c.Op.Spec().Outputs)
	err := c.Op.Spec().CheckInputs(len(inputs))
	if err == nil {
		err = runner.New(cache).Run(env, kernel, c.Op.Spec().Widen, inputs, outputs, spent)
	}
	if c.Err != "" {
		if err == nil || !strings.Contains(err.Error(), c.Err) || strings.Contains(err.Error(), "panicked") {
			t.Fatalf("got error %v, want one with %q", err, c.Err)
		}
		return
	}
	if err != nil || len(outputs) != len(c.Want) {
		t.Fatalf("got %d outputs and error %v, want %d outputs", len(outputs), err, len(c.Want))
	}
	for i, output := range outputs {
		Equal(t, output, c.Want[i])
		cache.Release(output)
	}
	for i, input := range inputs {
		if spent == 0 && input != originals[i] && string(input.Bytes()) != string(originals[i].Bytes()) {
			t.Errorf("input %d was overwritten", i)
		}
		cache.Release(input)
	}
	if cache.Flush(); pool.Usage().InUse != 0 {
		t.Errorf("%d bytes leaked", pool.Usage().InUse)
	}
}

// descs describes the inputs; as constants from the given one on.
func (c Case) descs(firstConstant int) []graph.Desc {
	descs := make([]graph.Desc, len(c.In))
	for i, t := range c.In {
		descs[i] = graph.Describe(t.DType(), t.Shape()...)
		if i >= firstConstant || t == op.Absent {
			descs[i].Value = t
		}
	}
	return descs
}

func (c Case) checkPrepared(t *testing.T) {
	t.Helper()
	preparer, ok := c.Op.(op.Preparer)
	if !ok {
		return
	}
	if kernel, absorbed := preparer.Prepare(c.descs(1)); kernel != nil {
		inputs := append(Tensors{}, c.In...)
		for _, i := range absorbed {
			inputs[i] = memory.Hollow(inputs[i])
		}
		c.check(t, kernel, inputs, 0)
	}
}

func (c Case) checkInfer(t *testing.T) {
	t.Helper()
	inferrer, ok := c.Op.(op.Inferrer)
	if !ok {
		return
	}
	onlyRanks := c.descs(len(c.In))
	for _, d := range onlyRanks {
		for i := range d.Shape {
			d.Shape[i] = -1
		}
	}
	for _, known := range [][]graph.Desc{c.descs(0), c.descs(len(c.In)), onlyRanks, make([]graph.Desc, len(c.In))} {
		for i, d := range inferrer.Infer(known) {
			if !d.Admits(c.Want[i]) {
				t.Errorf("from %v, inferred %s for output %d, which is %s", known, d, i, c.Want[i])
			}
		}
	}
}

// Equal fails the test unless got is want: exactly, or for floating-point types within a rounding error.
func Equal(t testing.TB, got, want *tensor.Tensor) {
	t.Helper()
	if got == nil {
		t.Errorf("got no tensor, want %s", want)
	} else if got.DType() != want.DType() || !got.Shape().Equal(want.Shape()) || !sameValues(got, want) {
		t.Errorf("got %s %s, want %s %s", got, got.Sample(24), want, want.Sample(24))
	}
}

func sameValues(got, want *tensor.Tensor) bool {
	if want.DType() == tensor.String {
		return strings.Join(op.Values[string](got), "\x00") == strings.Join(op.Values[string](want), "\x00")
	}
	if !want.DType().IsFloat() && !want.DType().IsComplex() {
		return string(got.Bytes()) == string(want.Bytes())
	}
	wants := op.Values[complex128](op.Must(want.Convert(tensor.Complex128)))
	for i, g := range op.Values[complex128](op.Must(got.Convert(tensor.Complex128))) {
		if !near(real(g), real(wants[i])) || !near(imag(g), imag(wants[i])) {
			return false
		}
	}
	return true
}

func near(got, want float64) bool {
	if math.IsNaN(want) || math.IsInf(want, 0) {
		return got == want || math.IsNaN(got) && math.IsNaN(want)
	}
	return math.Abs(got-want) <= 1e-5+1e-4*math.Abs(want)
}

// backwards stands for two cores. It runs the chunks last to first, since their order must not matter.
type backwards struct{}

func (backwards) Count() int { return 2 }

func (backwards) Split(n, grain int, _ *atomic.Bool, body func(lo, hi int)) {
	for lo := (n - 1) / grain * grain; lo >= 0; lo -= grain {
		body(lo, min(lo+grain, n))
	}
}
