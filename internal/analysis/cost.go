package analysis

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/op"
)

// Cost estimates the floating-point operations of one run of any op. Unknown dimensions count as one.
func Cost(o graph.Op, inputs, outputs []graph.Desc) float64 {
	if coster, ok := o.(op.Coster); ok {
		return coster.Cost(inputs, outputs)
	}
	cost := 0.0
	if _, computes := o.(op.Op); computes && accessOf(o) != views {
		for _, d := range outputs {
			cost += op.Elements(d)
		}
	}
	return cost
}

// Work is Cost and Traffic before a run. Both are zero if the op cannot make sense of its inputs: its kernel will say so.
func Work(o graph.Op, inputs, outputs []graph.Desc) (flops, bytes float64) {
	defer func() { _ = recover() }()
	return Cost(o, inputs, outputs), Traffic(o, inputs, outputs)
}

// mover is an op that reads some input more than once.
type mover interface {
	Traffic(inputs, outputs []graph.Desc) float64
}

// Traffic estimates the bytes that one run of any op reads and writes: each input and output once, unless it needs more or less.
func Traffic(o graph.Op, inputs, outputs []graph.Desc) float64 {
	if m, ok := o.(mover); ok {
		return m.Traffic(inputs, outputs)
	}
	if _, computes := o.(op.Op); !computes {
		return 0
	}
	switch accessOf(o) {
	case views:
		return 0
	case measures:
		return Bytes(outputs...)
	case picks:
		return 2*Bytes(outputs...) + Bytes(inputs[min(1, len(inputs)):]...)
	default:
		return Bytes(inputs...) + Bytes(outputs...)
	}
}

// access is how much of its first input an op touches.
type access uint8

const (
	readsAll access = iota
	views           // none: the output shares its elements
	measures        // only its shape
	picks           // only the elements that go to the output
)

func accessOf(o graph.Op) access {
	switch o.Spec().Name {
	case "Reshape", "Flatten", "Squeeze", "ExpandDims", "EnsureShape", "Variable", "ReadVariable":
		return views
	case "Shape", "Size", "Rank":
		return measures
	case "Gather", "GatherND", "GatherElements", "Slice", "SliceBySize", "StridedSlice":
		return picks
	default:
		return readsAll
	}
}

// Bytes estimates the size of tensors. Unknown dimensions count as one, and strings and handles as nothing.
func Bytes(descs ...graph.Desc) (bytes float64) {
	for _, d := range descs {
		if d.DType.IsPlain() {
			bytes += op.Elements(d) * float64(d.DType.Size())
		}
	}
	return bytes
}
