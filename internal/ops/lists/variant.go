package lists

import (
	"errors"
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Gradients flow through lists and optionals, so those can be added and zeroed, item by item.
// An object that holds nothing is a zero of any kind.

// VariantZeros gives a list or an optional like its input, with zeros for all its tensors.
type VariantZeros struct{}

func (VariantZeros) Spec() graph.Spec { return graph.Spec{Name: "VariantZeros", Inputs: 1, Outputs: 1} }

func (VariantZeros) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].Like()) }

func (VariantZeros) Run(c *op.Call) error {
	c.Set(0, zeroed(c, c.In(0)))
	return nil
}

// zeroed returns permanent zeros like x.
func zeroed(c *op.Call, x *tensor.Tensor) *tensor.Tensor { return zeroedAt(c, x, 0) }

func zeroedAt(c *op.Call, x *tensor.Tensor, depth int) *tensor.Tensor {
	checkVariantDepth(c, depth)
	zeros := op.Must(state.Zeros(kit.EnvOf(c), x.DType(), x.Shape()))
	if x.DType() != tensor.Opaque {
		return zeros
	}
	objects := op.Values[tensor.Object](zeros)
	for i, object := range op.Values[tensor.Object](x) {
		switch object := object.Value.(type) {
		case *state.List:
			objects[i].Value = object.Zeroed()
		case *optional:
			var values state.Element
			for _, value := range object.values {
				values = append(values, zeroedAt(c, value, depth+1))
			}
			objects[i].Value = NewOptional(c, values)
		}
	}
	return zeros
}

// VariantSum adds lists or optionals.
type VariantSum struct{}

func (VariantSum) Spec() graph.Spec {
	return graph.Spec{Name: "VariantSum", Inputs: 1, Optional: graph.Many, Outputs: 1}
}

func (VariantSum) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].Like()) }

func (VariantSum) Run(c *op.Call) error {
	total := c.In(0)
	for _, x := range c.Inputs()[1:] {
		total = summed(c, total, x)
	}
	c.Set(0, total)
	return nil
}

// summed returns a+b as a permanent tensor.
func summed(c *op.Call, a, b *tensor.Tensor) *tensor.Tensor { return summedAt(c, a, b, 0) }

func summedAt(c *op.Call, a, b *tensor.Tensor, depth int) *tensor.Tensor {
	checkVariantDepth(c, depth)
	if a.DType() != b.DType() || !a.Shape().Equal(b.Shape()) {
		op.Check(fmt.Errorf("cannot add %s and %s", a, b))
	}
	sum := a.Clone()
	if a.DType() != tensor.Opaque {
		indexing.UpdateAll(c, sum, b, indexing.UpdateAdd)
		return sum
	}
	objects := op.Values[tensor.Object](sum)
	for i, other := range op.Values[tensor.Object](b) {
		objects[i] = summedObjects(c, objects[i], other, depth+1)
	}
	return sum
}

func summedObjects(c *op.Call, a, b tensor.Object, depth int) tensor.Object {
	if b.Value == nil {
		return a
	}
	switch first := a.Value.(type) {
	case nil:
		return b
	case *state.List:
		if second, ok := b.Value.(*state.List); ok {
			return tensor.Object{Value: summedLists(c, first, second, depth)}
		}
	case *optional:
		if second, ok := b.Value.(*optional); ok && len(first.values) == len(second.values) {
			var values state.Element
			for i, value := range first.values {
				values = append(values, summedAt(c, value, second.values[i], depth))
			}
			return tensor.Object{Value: NewOptional(c, values)}
		}
	}
	op.Check(errors.New("only two lists or two like optionals can be added"))
	return a
}

func summedLists(c *op.Call, a, b *state.List, depth int) *state.List {
	if a.Len() != b.Len() {
		op.Check(fmt.Errorf("cannot add lists of %d and %d items", a.Len(), b.Len()))
	}
	// A loop's gradient adds one item to a long list in every turn, so walk the list that has fewer.
	if a.Filled() < b.Filled() {
		a, b = b, a
	}
	for i, item := range b.All() {
		if other := a.At(i); other != nil {
			item = summedAt(c, other, item, depth)
		}
		a = withItem(c, a, i, item)
	}
	return a
}

// checkVariantDepth keeps a walk from overflowing the stack: a loop can wrap a list in another at every turn.
func checkVariantDepth(c *op.Call, depth int) {
	if err := kit.EnvOf(c).Limits.CheckNesting(depth); err != nil {
		op.Check(fmt.Errorf("lists and optionals inside each other are %w", err))
	}
}
