package lists

import (
	"errors"
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// optional holds tensors, or nothing. Any other value counts as an optional that holds that value.
type optional struct {
	values state.Element
	bytes  int64
}

func (o *optional) HeldBytes() int64 { return o.bytes }

// NewOptional takes permanent tensors, which together are bound as the items of a list are.
func NewOptional(c *op.Call, values state.Element) *optional {
	o := &optional{values, state.ElementSize(values)}
	if err := kit.EnvOf(c).Limits.CheckTotal(o.bytes, "one optional"); err != nil {
		op.Check(fmt.Errorf("%d values are %w", len(values), err))
	}
	return o
}

var noValue = state.Handle(new(optional))

// heldBy returns what an optional holds, or nil.
func heldBy(t *tensor.Tensor) state.Element {
	if t.DType() == tensor.Opaque && t.Len() == 1 {
		switch object := op.Values[tensor.Object](t)[0].Value.(type) {
		case *optional:
			return object.values
		case nil:
			return nil
		}
	}
	return state.Element{t}
}

// KeepAll returns permanent versions of the tensors, which can outlive the run.
func KeepAll(c *op.Call, tensors []*tensor.Tensor) state.Element {
	kept := make(state.Element, len(tensors))
	for i, t := range tensors {
		kept[i] = c.Keep(t)
	}
	return kept
}

// OptionalOf wraps its inputs in an optional. Without inputs it gives the optional that holds nothing.
type OptionalOf struct{}

func (OptionalOf) Spec() graph.Spec {
	return graph.Spec{Name: "OptionalOf", Optional: graph.Many, Outputs: 1}
}

func (OptionalOf) Infer([]graph.Desc) []graph.Desc { return kit.One(kit.HandleDesc) }

func (OptionalOf) Run(c *op.Call) error {
	if len(c.Inputs()) == 0 {
		c.Set(0, noValue)
	} else {
		c.Set(0, state.Handle(NewOptional(c, KeepAll(c, c.Inputs()))))
	}
	return nil
}

// OptionalHas tells whether an optional holds something. Input: the optional.
type OptionalHas struct{}

func (OptionalHas) Spec() graph.Spec { return graph.Spec{Name: "OptionalHas", Inputs: 1, Outputs: 1} }

func (OptionalHas) Infer([]graph.Desc) []graph.Desc { return kit.One(graph.Describe(tensor.Bool)) }

func (OptionalHas) Run(c *op.Call) error {
	c.Set(0, kit.BoolScalar(heldBy(c.Inputs()[0]) != nil))
	return nil
}

// OptionalGet gives what an optional holds. Input: the optional.
type OptionalGet struct{ Descs []graph.Desc }

func (o OptionalGet) Spec() graph.Spec {
	return graph.Spec{Name: "OptionalGet", Inputs: 1, Outputs: len(o.Descs)}
}

func (o OptionalGet) Infer([]graph.Desc) []graph.Desc { return o.Descs }

func (o OptionalGet) Run(c *op.Call) error {
	values := heldBy(c.Inputs()[0])
	if values == nil {
		return errors.New("the optional holds no value")
	}
	return SetComponents(c, values, o.Descs)
}

// SetComponents checks an element's tensors against descs, and makes them the outputs.
func SetComponents(c *op.Call, element state.Element, descs []graph.Desc) error {
	op.Check(CheckComponents(element, descs))
	for i, t := range element {
		c.Set(i, t)
	}
	return nil
}

// CheckComponents holds an element to what Infer has promised.
func CheckComponents(element state.Element, descs []graph.Desc) error {
	if len(element) != len(descs) {
		return fmt.Errorf("the element has %d components, but the graph expects %d", len(element), len(descs))
	}
	for i, t := range element {
		if !descs[i].Admits(t) {
			return fmt.Errorf("component %d of the element is %s, but the graph expects %s", i, t, descs[i])
		}
	}
	return nil
}
