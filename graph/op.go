package graph

import (
	"errors"

	"github.com/gerun/gerun/tensor"
)

// Op is what a node does. An op is an immutable value whose fields are its attributes.
//
// The ops of this package give a graph its structure, and executors know them. All others compute, and implement op.Op.
type Op interface{ Spec() Spec }

// Spec is what passes must know about any op.
type Spec struct {
	Name string
	// Inputs is the number of data inputs required, and Optional how many more may follow, or Many.
	Inputs, Optional int
	Outputs          int
	Effect           Effect
	// Handles is the number of leading inputs that are state itself, such as a variable to assign, not its value.
	Handles int
	// Widen has float16 and bfloat16 inputs converted to float32 for the kernel, and its float32 outputs converted back.
	Widen bool
}

// Many, as Spec.Optional, allows any number of further inputs.
const Many = -1

// Effect says how an op depends on the world beyond its inputs.
type Effect uint8

const (
	// Pure ops give the same outputs for the same inputs. They may be folded and merged.
	Pure Effect = iota
	// Stateful ops read state or make something new each time. They are never folded or merged.
	Stateful
	// SideEffect ops change state, or matter even when nothing uses their outputs.
	SideEffect
)

// Const is a constant. Without control inputs it belongs to no loop or branch, and any node may read it.
type Const struct {
	Value *tensor.Tensor
	// Fresh gives each execution a copy of its own, for other nodes to fill in place.
	Fresh bool
}

// Spec implements Op.
func (o Const) Spec() Spec {
	if o.Fresh {
		return Spec{Name: "Const", Outputs: 1, Effect: Stateful}
	}
	return Spec{Name: "Const", Outputs: 1}
}

func (o Const) desc() Desc {
	d := Desc{DType: o.Value.DType(), Ranked: true, Shape: o.Value.Shape()}
	if !o.Fresh {
		d.Value = o.Value
	}
	return d
}

// Input is a tensor that the caller feeds under Name. If the node has a data input, that is its default.
type Input struct {
	Name string
	Desc Desc
}

// Spec implements Op.
func (Input) Spec() Spec { return Spec{Name: "Input", Optional: 1, Outputs: 1, Effect: Stateful} }

// Identity passes its input on.
type Identity struct {
	// Value, if set, is the model's name for the tensor, under which observers see it.
	Value string
}

// Spec implements Op.
func (Identity) Spec() Spec { return Spec{Name: "Identity", Inputs: 1, Outputs: 1} }

// Tuple gathers N independent tensors under one name. It is N Identity nodes with the same control inputs.
type Tuple struct{ N int }

// Spec implements Op.
func (o Tuple) Spec() Spec { return Spec{Name: "Tuple", Inputs: o.N, Outputs: o.N} }

// NoOp joins control edges.
type NoOp struct{}

// Spec implements Op.
func (NoOp) Spec() Spec { return Spec{Name: "NoOp"} }

// ErrUnsupported is the cause when a model needs an op that gerun does not have.
var ErrUnsupported = errors.New("unsupported op")

// Unsupported stands for a node that an importer could not map. It is an error only if the node is needed.
type Unsupported struct {
	// Err is nil when the op itself is not supported.
	Err     error
	Outputs int
}

// Spec implements Op.
func (o Unsupported) Spec() Spec {
	return Spec{Name: "Unsupported", Optional: Many, Outputs: o.Outputs, Effect: Stateful}
}

// Reason says why the node cannot run.
func (o Unsupported) Reason() error {
	if o.Err == nil {
		return ErrUnsupported
	}
	return o.Err
}

// NetOutput is a graph's one sink. Its data inputs are the outputs and its control inputs the targets, which may be dead.
type NetOutput struct{ Outputs []Output }

// Output describes one input of a NetOutput.
type Output struct {
	Name string
	Desc Desc
	// ParentIndex is, in a function, the output of the calling node that this becomes. Elsewhere it is -1.
	ParentIndex int
}

// Spec implements Op.
func (o NetOutput) Spec() Spec {
	return Spec{Name: "NetOutput", Inputs: len(o.Outputs), Effect: SideEffect}
}
