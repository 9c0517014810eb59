package indexing

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Ops that sort or match elements work on keys: integers in the same order as the elements. So one kernel serves all types.

// nanKey is the key of every NaN, which sorts last.
const nanKey = math.MaxInt64

// orderKeys returns a key for each element of x. They must not be written. Those of strings are ranks within x.
func orderKeys(c *op.Call, x *tensor.Tensor) []int64 {
	switch dtype := x.DType(); {
	case dtype == tensor.String:
		texts, keys := op.Values[string](x), kit.IndexScratch(c, x.Len())
		p := kit.NewPoller(c)
		compare := kit.PollingCompare(&p, kit.ComparisonCost(texts), cmp.Compare[string])
		sorted := slices.SortedFunc(slices.Values(texts), compare)
		for i, text := range texts {
			rank, _ := slices.BinarySearchFunc(sorted, text, compare)
			keys[i] = int64(rank)
		}
		return keys
	case dtype == tensor.Float64:
		return floatKeys(c, op.Values[float64](x))
	case dtype.IsFloat():
		return floatKeys(c, kit.AsFloat32(c, x))
	case dtype == tensor.Uint64:
		keys := kit.IndexScratch(c, x.Len())
		for i, v := range kit.Raw[int64](x) {
			keys[i] = v ^ math.MinInt64
		}
		return keys
	case !dtype.IsInteger() && dtype != tensor.Bool:
		op.Check(kit.UnsupportedType(dtype))
	}
	return op.Values[int64](kit.AsType(c, x, tensor.Int64))
}

func floatKeys[T kit.Float](c *op.Call, values []T) []int64 {
	all, p := kit.IndexScratch(c, len(values)), kit.NewPoller(c)
	for lo, hi := range p.Spans(len(values), 2) {
		keys := all[lo:hi]
		for i, v := range values[lo:hi] {
			// Sign and magnitude become two's complement, in which both zeros are one.
			pattern := int64(math.Float64bits(float64(v)))
			sign := pattern >> 63
			keys[i] = (pattern&math.MaxInt64 ^ sign) - sign
			if math.IsNaN(float64(v)) {
				keys[i] = nanKey
			}
		}
	}
	return all
}

// pairedKeys returns keys for the elements of two tensors that can be compared with each other.
func pairedKeys(c *op.Call, a, b *tensor.Tensor) (ofA, ofB []int64) {
	kit.SameTypes(a, b)
	if a.DType() != tensor.String {
		return orderKeys(c, a), orderKeys(c, b)
	}
	keys := orderKeys(c, array.JoinParts(c, []*tensor.Tensor{a, b}, 0, tensor.Shape{a.Len() + b.Len()}))
	return keys[:a.Len()], keys[a.Len():]
}

// Unique finds the distinct elements of x, or its distinct slices along an axis. No two NaNs are equal.
// Inputs: x, and optionally the axis, which may be an empty vector for none.
// Outputs: the distinct ones; for each in x, which of them it is; how often each occurs; and where each occurs first.
type Unique struct {
	Sorted bool         // in rising order, not in that of their first occurrence
	Type   tensor.DType // of the last three outputs; int64 if not set
}

func (Unique) Spec() graph.Spec {
	return graph.Spec{Name: "Unique", Inputs: 1, Optional: 1, Outputs: 4}
}

func (o Unique) Infer(in []graph.Desc) []graph.Desc {
	x, perDistinct := in[0], graph.Describe(kit.IndexTypeOr64(o.Type), -1)
	distinct, length := graph.Desc{DType: x.DType}, -1
	if axes, known := kit.OptionalKnownInts(in, 1); known && len(axes) == 0 {
		distinct, length = graph.Describe(x.DType, -1), kit.KnownCount(x)
	} else if axis, ok := kit.ConstantAxis(in[1], x.Rank()); ok {
		distinct = graph.Describe(x.DType, x.Shape...)
		distinct.Shape[axis], length = -1, x.Shape[axis]
	}
	return []graph.Desc{distinct, graph.Describe(perDistinct.DType, length), perDistinct, perDistinct}
}

func (o Unique) Run(c *op.Call) error {
	x, axis := c.In(0), 0
	if c.In(1) == nil || c.In(1).Len() == 0 {
		x = c.View(x, 0, x.Len())
	} else {
		axis = kit.AxisOf(kit.IntOf(c.In(1)), x.Rank())
	}
	outer, length, inner := kit.SplitAtAxis(x.Shape(), axis)
	keys, width := orderKeys(c, array.Regroup(c, x, []int{outer, length, inner}, []int{1, 0, 2}, []int{x.Len()})), outer*inner
	slice := func(i int64) []int64 { return keys[int(i)*width:][:width] }
	order, leader, p := kit.IndicesUpTo(c, length), kit.IndexScratch(c, length), kit.NewPoller(c)
	slices.SortFunc(order, kit.PollingCompare(&p, width, func(a, b int64) int { return cmp.Or(slices.Compare(slice(a), slice(b)), cmp.Compare(a, b)) }))
	var firsts []int64
	for n, i := range order {
		p.Spend(kit.ScatteredCost + width)
		if n == 0 || !slices.Equal(slice(i), slice(order[n-1])) || x.DType().IsFloat() && slices.Contains(slice(i), nanKey) {
			firsts = append(firsts, i)
		}
		leader[i] = firsts[len(firsts)-1]
	}
	if !o.Sorted {
		kit.SortNumbers(&p, firsts)
	}
	place, counts := order, make([]int64, len(firsts))
	for n, first := range firsts {
		p.Spend(kit.ScatteredCost)
		place[first] = int64(n)
	}
	for i, first := range leader {
		p.Spend(kit.ScatteredCost)
		leader[i] = place[first]
		counts[place[first]]++
	}
	c.Set(0, c.Apply(Gather{}, x, tensor.Vector(firsts...), tensor.Scalar(int64(axis))))
	for i, indices := range [][]int64{leader, counts, firsts} {
		op.Check(tensor.Copy(c.Output(i+1, kit.IndexTypeOr64(o.Type), len(indices)), tensor.Vector(indices...)))
	}
	return nil
}

// ListDiff gives the elements of vector x that are not in y, and their indices.
type ListDiff struct{ Type tensor.DType }

func (ListDiff) Spec() graph.Spec { return graph.Spec{Name: "ListDiff", Inputs: 2, Outputs: 2} }

func (o ListDiff) Infer(in []graph.Desc) []graph.Desc {
	return []graph.Desc{graph.Describe(in[0].DType, -1), graph.Describe(kit.IndexTypeOr64(o.Type), -1)}
}

func (o ListDiff) Run(c *op.Call) error {
	x, y := c.In(0), c.In(1)
	if x.Rank() != 1 || y.Rank() != 1 {
		return errors.New("want two vectors")
	}
	keys, unwanted := pairedKeys(c, x, y)
	unwanted, p := slices.Clone(unwanted), kit.NewPoller(c)
	kit.SortNumbers(&p, unwanted)
	var kept []int64
	for i, key := range keys {
		p.Spend(kit.SearchCost)
		if _, found := slices.BinarySearch(unwanted, key); !found || x.DType().IsFloat() && key == nanKey {
			kept = append(kept, int64(i))
		}
	}
	GatherRows(c, c.Output(0, x.DType(), len(kept)), x, kept, 1)
	return tensor.Copy(c.Output(1, kit.IndexTypeOr64(o.Type), len(kept)), tensor.Vector(kept...))
}

// SearchSorted finds where values would go in rising rows. Inputs: the rows, and as many rows of values.
type SearchSorted struct {
	After bool // a value goes after those that equal it
	Type  tensor.DType
}

func (SearchSorted) Spec() graph.Spec { return graph.Spec{Name: "SearchSorted", Inputs: 2, Outputs: 1} }

func (o SearchSorted) Infer(in []graph.Desc) []graph.Desc {
	return kit.One(in[1].As(kit.IndexTypeOr64(o.Type)))
}

func (o SearchSorted) Run(c *op.Call) error {
	sorted, values := c.In(0), c.In(1)
	if sorted.Rank() != 2 || values.Rank() != 2 || sorted.Shape()[0] != values.Shape()[0] {
		return errors.New("want two matrices with the same number of rows")
	}
	rows, keys := pairedKeys(c, sorted, values)
	result, length := c.Alloc(tensor.Int64, values.Shape()...), sorted.Shape()[1]
	places, p := op.Values[int64](result), kit.NewPoller(c)
	for i, key := range keys {
		p.Spend(kit.SearchCost)
		place := length
		if !o.After || key < math.MaxInt64 {
			if o.After {
				key++
			}
			place, _ = slices.BinarySearch(rows[i/values.Shape()[1]*length:][:length], key)
		}
		places[i] = int64(place)
	}
	c.Set(0, kit.AsType(c, result, kit.IndexTypeOr64(o.Type)))
	return nil
}
