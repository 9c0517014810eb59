// Package nodevalues finds the first of a model's values that goes wrong.
package nodevalues

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/cli/compare"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/tensor"
)

func nodeError(v gerun.Value, err error) error {
	return &gerun.NodeError{Node: v.Node.Name, Op: v.Node.Op, Err: fmt.Errorf("value %q %w", v.Name, err)}
}

// Comparison holds the values of a run against expected ones.
type Comparison struct {
	Want      map[string]*tensor.Tensor
	Tolerance compare.Tolerance

	// Compared counts the values that Want has, and Unmatched the others.
	Compared, Unmatched int
	differing           int
	first               error
}

// Watch is for gerun.WatchValues.
func (c *Comparison) Watch(v gerun.Value) {
	want := c.Want[v.Name]
	if want == nil {
		c.Unmatched++
		return
	}
	c.Compared++
	got := v.Tensor
	if got.DType() == tensor.BFloat16 { // numpy has no such type
		got, _ = got.Convert(tensor.Float32)
	}
	if err := c.Tolerance.Check(got, want); err != nil {
		if c.differing++; c.first == nil {
			c.first = nodeError(v, fmt.Errorf("is the first that differs: %w", err))
		}
	}
}

// Err names the first node that differs. It is also an error if nothing could be compared.
func (c *Comparison) Err() error {
	switch {
	case c.first != nil:
		return fmt.Errorf("%w; in all, %d of %d differ", c.first, c.differing, c.Compared)
	case c.Compared == 0:
		return errors.New("it has none of the values that the model computed: is it from another model?")
	default:
		return nil
	}
}

// Finite looks for the first NaN, and for an infinity before it. Masks hold infinities
// on purpose, so one of those must not hide the NaN. The zero value is ready.
type Finite struct{ infinity, nan error }

// Watch is for gerun.WatchValues.
func (f *Finite) Watch(v gerun.Value) {
	if f.nan != nil {
		return
	}
	parts, perElement := realParts(v.Tensor)
	found := func(what string, at int) error {
		return nodeError(v, fmt.Errorf("is the first with %s, at element %d of %s", what, at/perElement, v.Tensor))
	}
	if at := slices.IndexFunc(parts, math.IsNaN); at >= 0 {
		f.nan = found("a NaN", at)
	} else if at := slices.IndexFunc(parts, func(x float64) bool { return math.IsInf(x, 0) }); at >= 0 && f.infinity == nil {
		f.infinity = found("an infinity", at)
	}
}

// Err names the nodes at fault, in order.
func (f *Finite) Err() error { return errors.Join(f.infinity, f.nan) }

// realParts returns a tensor's floating-point numbers, of which a complex element has two.
func realParts(t *tensor.Tensor) (parts []float64, perElement int) {
	switch {
	case t.DType().IsFloat():
		wide, _ := t.Convert(tensor.Float64) // cannot fail for a number
		return memory.As[float64](wide), 1
	case t.DType().IsComplex():
		wide, _ := t.Convert(tensor.Complex128)
		for _, z := range memory.As[complex128](wide) {
			parts = append(parts, real(z), imag(z))
		}
	}
	return parts, 2
}
