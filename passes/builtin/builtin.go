// Package builtin lets a custom pass, or a graph built by hand, make gerun's own ops and read their attributes.
//
// It describes the ops that rewrites most often need. Any other can still be told by its Spec's name, and reused in another node.
package builtin

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/internal/ops/nn"
	"github.com/gerun/gerun/internal/ops/reduce"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Description is one of the structs of this package.
type Description interface{ build() (op.Op, error) }

// New returns the op that d describes.
func New(d Description) (op.Op, error) { return d.build() }

// Describe undoes New. It returns nil for an op that no description here covers in full, such as one that has been fused with another.
func Describe(o graph.Op) Description {
	d := nearest(o)
	if d == nil {
		return nil
	}
	if same, err := d.build(); err != nil || !reflect.DeepEqual(graph.Op(same), o) {
		return nil
	}
	return d
}

func nearest(o graph.Op) Description {
	switch o := o.(type) {
	case elementwise.Unary:
		return Unary{o.Fn.String(), o.Alpha, o.Beta}
	case elementwise.Binary:
		return Binary{o.Fn.String()}
	case elementwise.Cast:
		return Cast{o.To}
	case elementwise.Select:
		return Select{}
	case linear.MatMul:
		return MatMul{o.TransposeA, o.TransposeB}
	case linear.Conv:
		return Conv{slices.Clone(o.Strides), slices.Clone(o.Dilations), slices.Clone(o.Pads), o.Padding == linear.PadSameUpper, o.Groups, o.Depthwise}
	case nn.Softmax:
		return Softmax{o.Axis, o.Log, o.Trailing}
	case nn.LayerNorm:
		return LayerNorm{o.Axis, o.Epsilon, o.RMS}
	case reduce.Reduce:
		return Reduce{o.Kind.String(), o.KeepDims, o.EmptyIsAll}
	case array.Reshape:
		return Reshape{o.CopyZeros}
	case array.Transpose:
		return Transpose{}
	case array.Concat:
		return Concat{}
	case array.Slice:
		return Slice{}
	case indexing.Gather:
		return Gather{o.BatchDims, o.NoNegative}
	default:
		return nil
	}
}

// Unary applies a function to each element of its input.
type Unary struct {
	// Name is as a plan prints it, such as "Relu", "Tanh", "Exp", "Neg" or "LeakyRelu".
	Name string
	// Alpha and Beta are the parameters of a function that has any, such as the slope of LeakyRelu.
	Alpha, Beta float32
}

func (d Unary) build() (op.Op, error) {
	fn, ok := elementwise.UnaryNamed(d.Name)
	if !ok {
		return nil, fmt.Errorf("there is no unary function %q", d.Name)
	}
	return elementwise.Unary{Fn: fn, Alpha: d.Alpha, Beta: d.Beta}, nil
}

// Binary applies a function to the elements of two inputs, which broadcast.
type Binary struct {
	// Name is as a plan prints it, such as "Add", "Mul", "Maximum" or "Less".
	Name string
}

func (d Binary) build() (op.Op, error) {
	fn, ok := elementwise.BinaryNamed(d.Name)
	if !ok {
		return nil, fmt.Errorf("there is no binary function %q", d.Name)
	}
	return elementwise.Binary{Fn: fn}, nil
}

// Cast converts its input to another element type.
type Cast struct{ To tensor.DType }

func (d Cast) build() (op.Op, error) { return elementwise.Cast{To: d.To}, nil }

// Select takes a's element where the condition holds, and b's elsewhere. Inputs, which broadcast: condition, a, b.
type Select struct{}

func (Select) build() (op.Op, error) { return elementwise.Select{}, nil }

// MatMul multiplies matrices as numpy's matmul does. Inputs: a, b, and optionally a bias.
type MatMul struct{ TransposeA, TransposeB bool }

func (d MatMul) build() (op.Op, error) {
	return linear.MatMul{TransposeA: d.TransposeA, TransposeB: d.TransposeB}, nil
}

// Conv convolves x, [batch, spatial..., in], by a filter, [kernel..., in/groups, out]. Inputs: x, filter, and optionally a bias.
// It is channels-last whatever the model's format.
type Conv struct {
	// Strides and Dilations have a number for each spatial axis, or none for ones.
	// Pads has the start of every spatial axis, and then the end of every one.
	Strides, Dilations, Pads []int
	// Same pads as TensorFlow's SAME does, in place of Pads.
	Same bool
	// Groups is zero for as many as the shapes imply.
	Groups int
	// Depthwise says that the filter is TensorFlow's [kernel..., in, multiplier].
	Depthwise bool
}

func (d Conv) build() (op.Op, error) {
	conv := linear.Conv{Groups: d.Groups, Depthwise: d.Depthwise}
	conv.Strides, conv.Dilations, conv.Pads = slices.Clone(d.Strides), slices.Clone(d.Dilations), slices.Clone(d.Pads)
	if d.Same {
		conv.Padding = linear.PadSameUpper
	}
	return conv, nil
}

// Softmax makes each line along an axis a distribution, or with Log the logarithm of one. Trailing joins the axes after Axis to it.
type Softmax struct {
	Axis          int
	Log, Trailing bool
}

func (d Softmax) build() (op.Op, error) {
	return nn.Softmax{Axis: d.Axis, Log: d.Log, Trailing: d.Trailing}, nil
}

// LayerNorm normalises over Axis and all axes after it, or with RMS divides by the root mean square.
// Inputs: x, and optionally a scale and a bias.
type LayerNorm struct {
	Axis    int
	Epsilon float32
	RMS     bool
}

func (d LayerNorm) build() (op.Op, error) {
	return nn.LayerNorm{Axis: d.Axis, Epsilon: d.Epsilon, RMS: d.RMS}, nil
}

// Reduce combines elements along some axes. Inputs: x, and optionally the axes, without which it takes all.
type Reduce struct {
	// Name is "Sum", "Mean", "Prod", "Max" or "Min".
	Name     string
	KeepDims bool
	// EmptyIsAll has an empty list of axes mean all of them, not none.
	EmptyIsAll bool
}

func (d Reduce) build() (op.Op, error) {
	for kind := range reduce.ReduceMin + 1 {
		if kind.String() == d.Name {
			return reduce.Reduce{Kind: kind, KeepDims: d.KeepDims, EmptyIsAll: d.EmptyIsAll}, nil
		}
	}
	return nil, fmt.Errorf("there is no reduction %q", d.Name)
}

// Reshape shows x under another shape, in which one -1 stands for the rest, and with CopyZeros a 0 for x's own dimension. Inputs: x, shape.
type Reshape struct{ CopyZeros bool }

func (d Reshape) build() (op.Op, error) { return array.Reshape{CopyZeros: d.CopyZeros}, nil }

// Transpose permutes dimensions. Inputs: x, and optionally the permutation, without which it reverses them.
type Transpose struct{}

func (Transpose) build() (op.Op, error) { return array.Transpose{}, nil }

// Concat joins tensors. Inputs: the tensors, and then the axis.
type Concat struct{}

func (Concat) build() (op.Op, error) { return array.Concat{}, nil }

// Slice takes ranges as Python does. Inputs: x, starts, ends, and optionally axes and steps.
type Slice struct{}

func (Slice) build() (op.Op, error) { return array.Slice{}, nil }

// Gather takes slices along an axis. Inputs: x, indices, and optionally the axis.
type Gather struct {
	// BatchDims leading dimensions are common to x and the indices.
	BatchDims int
	// NoNegative refuses negative indices, which otherwise count from the end.
	NoNegative bool
}

func (d Gather) build() (op.Op, error) {
	return indexing.Gather{BatchDims: d.BatchDims, NoNegative: d.NoNegative}, nil
}
