package lookup

import (
	"fmt"
	"math"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// FindKeys gives the int64 place of each element of x among some keys: the last if there are several, and
// the number of keys if there is none. NaN finds NaN. Inputs: x, keys.
type FindKeys struct {
	Strict bool // an element that is no key is an error
	index  *keyIndex
}

type keyIndex struct {
	texts   map[string]int64
	numbers map[int64]int64
}

func (FindKeys) Spec() graph.Spec { return graph.Spec{Name: "FindKeys", Inputs: 2, Outputs: 1} }

func (FindKeys) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].As(tensor.Int64)) }

func (o FindKeys) Prepare(in []graph.Desc) (op.Kernel, []int) {
	if in[1].Value != nil && in[1].DType != tensor.Opaque {
		o.index = newKeyIndex(&kit.Poller{}, in[1].Value)
	}
	return o, nil
}

func newKeyIndex(p *kit.Poller, keys *tensor.Tensor) *keyIndex {
	if keys.DType() == tensor.String {
		return &keyIndex{texts: placesOf(p, op.Values[string](keys))}
	}
	return &keyIndex{numbers: placesOf(p, numericKeys(keys))}
}

func placesOf[K string | int64](p *kit.Poller, keys []K) map[K]int64 {
	places, cost := map[K]int64{}, lookupCost(keys)
	for i, key := range keys {
		p.Spend(cost)
		places[key] = int64(i)
	}
	return places
}

// lookupCost is the most that finding one of the keys in a map takes.
func lookupCost[K string | int64](keys []K) int {
	texts, _ := any(keys).([]string)
	return kit.SearchCost + kit.ComparisonCost(texts)
}

// numericKeys returns integers that are equal where t's numbers are, or are both NaN.
func numericKeys(t *tensor.Tensor) []int64 {
	if !t.DType().IsFloat() {
		return op.Values[int64](op.Must(t.Convert(tensor.Int64)))
	}
	keys := make([]int64, t.Len())
	for i, v := range op.Values[float64](op.Must(t.Convert(tensor.Float64))) {
		if math.IsNaN(v) {
			keys[i] = -1
		} else if v != 0 {
			keys[i] = int64(math.Float64bits(v))
		}
	}
	return keys
}

func (o FindKeys) Run(c *op.Call) error {
	x, keys, p := c.In(0), c.In(1), kit.NewPoller(c)
	kit.SameTypes(x, keys)
	if o.index == nil {
		o.index = newKeyIndex(&p, keys)
	}
	dst, none := op.Values[int64](c.Output(0, tensor.Int64, x.Shape()...)), int64(keys.Len())
	if x.DType() == tensor.String {
		findPlaces(&p, dst, op.Values[string](x), o.index.texts, none)
	} else {
		findPlaces(&p, dst, numericKeys(x), o.index.numbers, none)
	}
	if at := slices.Index(dst, none); o.Strict && at >= 0 {
		return fmt.Errorf("%s is not among %s", c.View(x, at).Sample(1), keys.Sample(10))
	}
	return nil
}

func findPlaces[K string | int64](p *kit.Poller, dst []int64, keys []K, places map[K]int64, none int64) {
	cost := lookupCost(keys)
	for i, key := range keys {
		p.Spend(cost)
		place, found := places[key]
		dst[i] = place
		if !found {
			dst[i] = none
		}
	}
}
