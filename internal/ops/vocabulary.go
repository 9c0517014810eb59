package ops

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gerun/gerun/graph"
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

func (FindKeys) Infer(in []graph.Desc) []graph.Desc { return one(in[0].As(tensor.Int64)) }

func (o FindKeys) Prepare(in []graph.Desc) (op.Kernel, []int) {
	if in[1].Value != nil && in[1].DType != tensor.Opaque {
		o.index = newKeyIndex(&pace{}, in[1].Value)
	}
	return o, nil
}

func newKeyIndex(p *pace, keys *tensor.Tensor) *keyIndex {
	if keys.DType() == tensor.String {
		return &keyIndex{texts: placesOf(p, op.Values[string](keys))}
	}
	return &keyIndex{numbers: placesOf(p, numericKeys(keys))}
}

func placesOf[K string | int64](p *pace, keys []K) map[K]int64 {
	places, cost := map[K]int64{}, lookupCost(keys)
	for i, key := range keys {
		p.spend(cost)
		places[key] = int64(i)
	}
	return places
}

// lookupCost is the most that finding one of the keys in a map takes.
func lookupCost[K string | int64](keys []K) int {
	texts, _ := any(keys).([]string)
	return searchCost + comparisonCost(texts)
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
	x, keys, p := c.In(0), c.In(1), paceOf(c)
	if sameTypes(x, keys); o.index == nil {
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

func findPlaces[K string | int64](p *pace, dst []int64, keys []K, places map[K]int64, none int64) {
	cost := lookupCost(keys)
	for i, key := range keys {
		p.spend(cost)
		place, found := places[key]
		if dst[i] = place; !found {
			dst[i] = none
		}
	}
}

// CountNGrams counts, in each row of int64 tokens, the n-grams of a vocabulary. Inputs: a row or a matrix
// of tokens, and the vocabulary's tokens: all its 1-grams, then all its 2-grams and so on.
type CountNGrams struct {
	Starts            []int // where the n-grams of each length begin in the vocabulary
	Columns           []int // where each n-gram's count goes in a row of the result
	Shortest, Longest int
	Skips             int // an n-gram's tokens may be evenly spaced, with up to this many between them
	trie              *nGramTrie
}

// nGramTrie has a node for each beginning of an n-gram. The root is node 0.
type nGramTrie struct {
	next    map[[2]int64]int64 // from a node and a token
	columns []int              // of each node, or -1
}

func (CountNGrams) Spec() graph.Spec { return graph.Spec{Name: "CountNGrams", Inputs: 2, Outputs: 1} }

func (o CountNGrams) width() int {
	if len(o.Columns) == 0 {
		return 0
	}
	return max(slices.Max(o.Columns), -1) + 1
}

func (o CountNGrams) Infer(in []graph.Desc) []graph.Desc {
	y := in[0].As(tensor.Float32)
	if y.Ranked {
		y.Shape = y.Shape[:max(y.Rank()-1, 0)]
	}
	return one(withLastAxis(y, o.width()))
}

func (o CountNGrams) Prepare(in []graph.Desc) (op.Kernel, []int) {
	if vocabulary, err := tensor.Data[int64](in[1].Value); err == nil {
		o.trie, _ = o.newTrie(vocabulary) // if it fails, the kernel will say why
	}
	return o, nil
}

func (o CountNGrams) newTrie(vocabulary []int64) (*nGramTrie, error) {
	bounds, columns := append(slices.Clone(o.Starts), len(vocabulary)), o.Columns
	if !slices.IsSorted(bounds) || bounds[0] < 0 {
		return nil, fmt.Errorf("n-grams cannot start at %v in a vocabulary of %d", o.Starts, len(vocabulary))
	}
	t := &nGramTrie{next: map[[2]int64]int64{}, columns: []int{-1}}
	for i := range o.Starts {
		for gram := range slices.Chunk(vocabulary[bounds[i]:bounds[i+1]], i+1) {
			if len(gram) != i+1 || len(columns) == 0 || columns[0] < 0 {
				return nil, errors.New("the vocabulary must hold whole n-grams, each with a column")
			}
			var node int64
			for _, token := range gram {
				edge := [2]int64{node, token}
				if node = t.next[edge]; node == 0 {
					node = int64(len(t.columns))
					t.next[edge], t.columns = node, append(t.columns, -1)
				}
			}
			t.columns[node], columns = columns[0], columns[1:]
		}
	}
	return t, nil
}

func (o CountNGrams) Run(c *op.Call) error {
	if o.trie == nil {
		o.trie = op.Must(o.newTrie(op.Values[int64](c.In(1))))
	}
	x, width := c.In(0), o.width()
	batch, length := x.Shape()[:max(x.Rank()-1, 0)], dimFromEnd(x.Shape(), 1)
	tokens, counts := op.Values[int64](x), op.Values[float32](zeroedOutput(c, 0, tensor.Float32, append(slices.Clone(batch), width)...))
	run := paceOf(c)
	c.Parallel(len(tokens)/max(length, 1), 50*length, func(lo, hi int) {
		p := run
		for row := lo; row < hi; row++ {
			o.count(&p, counts[row*width:], tokens[row*length:][:length])
		}
	})
	return nil
}

func (o CountNGrams) count(p *pace, counts []float32, tokens []int64) {
	for step := 1; step <= min(o.Skips, len(tokens))+1; step++ {
		for first := range tokens {
			p.spend(1)
			var node int64
			for n, at := 1, first; n <= o.Longest && at < len(tokens); n, at = n+1, at+step {
				p.spend(formulaCost)
				if node = o.trie.next[[2]int64{node, tokens[at]}]; node == 0 {
					break
				}
				if column := o.trie.columns[node]; column >= 0 && n >= o.Shortest && (n > 1 || step == 1) {
					counts[column]++
				}
			}
		}
	}
}
