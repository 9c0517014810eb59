package feed

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

// MakeUp returns the given feeds, and a made-up tensor for each other input that the plan needs or that has a shape
// in shapes. A dimension that is still free becomes 1. The values are the same every time: floats are spread
// over [0, 1) and bytes over their range, other integers are 1, booleans false and strings empty.
//
// The warnings say where made-up shapes or values may make a measurement mislead.
func MakeUp(p *streams.Plan, given gerun.Feeds, shapes map[string]tensor.Shape, limits limit.Limits) (feeds gerun.Feeds, warnings []string, err error) {
	feeds = gerun.Feeds{}
	maps.Copy(feeds, given)
	var names, shapeless []string
	for i, input := range p.Inputs {
		names = append(names, input.Name)
		shape, stated := shapes[input.Name]
		switch fed := given[input.Name] != nil; {
		case fed && stated:
			return nil, nil, fmt.Errorf("%w: %q is given both a value and a shape", gerun.ErrInput, input.Name)
		case fed, input.Optional && !stated:
			continue
		case !stated && !input.Desc.Ranked:
			shapeless = append(shapeless, input.Name)
			continue
		case !stated:
			shape = guessShape(input.Desc)
			if len(shape) > 0 && slices.Contains(input.Desc.Shape[1:], -1) {
				warnings = append(warnings, fmt.Sprintf("input %q is %s, and its free dimensions are taken as 1; choose them with --shape", input.Name, input.Desc))
			}
		}
		feeds[input.Name], err = patterned(input.Desc, shape, limits.OrDefault())
		if err != nil {
			return nil, nil, fmt.Errorf("input %q: %w", input.Name, err)
		}
		if node := branchDecidedBy(plan.Of(p.Executable), i); node != nil {
			warnings = append(warnings, fmt.Sprintf(
				"the made-up values of input %q steer a branch or a loop at node %q, so real ones may take another time", input.Name, node.Origins[0].Name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(shapes)) {
		if !slices.Contains(names, name) {
			return nil, nil, fmt.Errorf("%w: a shape is given for %q, which is not one of the inputs %q", gerun.ErrInput, name, names)
		}
	}
	if len(shapeless) > 0 {
		return nil, nil, fmt.Errorf("%w: the model gives no shape for %q; feed each with --input, or give --shape NAME=1,3 (NAME= for a scalar)", gerun.ErrInput, shapeless)
	}
	return feeds, warnings, nil
}

func guessShape(desc graph.Desc) tensor.Shape {
	shape := slices.Clone(desc.Shape)
	for i, size := range shape {
		if size < 0 {
			shape[i] = 1
		}
	}
	return shape
}

func patterned(desc graph.Desc, shape tensor.Shape, limits limit.Limits) (*tensor.Tensor, error) {
	dtype := desc.DType
	if !dtype.IsPlain() && dtype != tensor.String {
		return nil, fmt.Errorf("%w: no value can be made up for %s", gerun.ErrInput, desc)
	}
	count, err := shape.Count()
	if err != nil {
		return nil, err
	}
	if err := limits.CheckTensor(count, dtype.Size()); err != nil {
		return nil, err
	}
	t, err := tensor.New(dtype, shape...)
	if err != nil {
		return nil, err
	}
	if !desc.Admits(t) {
		return nil, fmt.Errorf("%w: shape %s does not fit %s", gerun.ErrInput, shape, desc)
	}
	if dtype == tensor.String || dtype == tensor.Bool {
		return t, nil
	}
	pattern, err := patternOf(dtype)
	if err != nil {
		return nil, err
	}
	for rest := t.Bytes(); len(rest) > 0; {
		rest = rest[copy(rest, pattern.Bytes()):]
	}
	return t, nil
}

// patternOf returns values to repeat. Their number is prime, so that rows differ.
func patternOf(dtype tensor.DType) (*tensor.Tensor, error) {
	random := rand.New(rand.NewPCG(1, 2))
	values := make([]float32, 4093)
	for i := range values {
		switch {
		case dtype == tensor.Uint8:
			values[i] = float32(random.IntN(256))
		case dtype.IsInteger():
			values[i] = 1
		default:
			values[i] = float32(random.IntN(256)) / 256 // exact in every float type
		}
	}
	return tensor.Vector(values...).Convert(dtype)
}
