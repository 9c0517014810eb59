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
	if _, computes := o.(op.Op); computes {
		for _, d := range outputs {
			cost += op.Elements(d)
		}
	}
	return cost
}

// Traffic estimates the bytes that one run of any op reads and writes: each input and output once, unless it needs less.
func Traffic(o graph.Op, inputs, outputs []graph.Desc) float64 {
	if _, computes := o.(op.Op); !computes {
		return 0
	}
	switch o.Spec().Name {
	case "Reshape", "Flatten", "Squeeze", "Unsqueeze", "ExpandDims", "Identity":
		return 0 // the output shares the input's elements
	case "Shape", "Size", "Rank":
		return Bytes(outputs...)
	case "Gather", "GatherND", "GatherElements", "Slice", "StridedSlice":
		return 2*Bytes(outputs...) + Bytes(inputs[min(1, len(inputs)):]...) // of the first input, only what it picks
	}
	return Bytes(inputs...) + Bytes(outputs...)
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
