package lookup

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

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
	return kit.One(kit.WithLastAxis(y, o.width()))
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
				node = t.next[edge]
				if node == 0 {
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
	batch, length := x.Shape()[:max(x.Rank()-1, 0)], kit.DimFromEnd(x.Shape(), 1)
	tokens, counts := op.Values[int64](x), op.Values[float32](kit.ZeroedOutput(c, 0, tensor.Float32, append(slices.Clone(batch), width)...))
	run := kit.NewPoller(c)
	c.Parallel(len(tokens)/max(length, 1), 50*length, func(lo, hi int) {
		p := run
		for row := lo; row < hi; row++ {
			o.count(&p, counts[row*width:], tokens[row*length:][:length])
		}
	})
	return nil
}

func (o CountNGrams) count(p *kit.Poller, counts []float32, tokens []int64) {
	for step := 1; step <= min(o.Skips, len(tokens))+1; step++ {
		for first := range tokens {
			p.Spend(1)
			var node int64
			for n, at := 1, first; n <= o.Longest && at < len(tokens); n, at = n+1, at+step {
				p.Spend(kit.FormulaCost)
				node = o.trie.next[[2]int64{node, tokens[at]}]
				if node == 0 {
					break
				}
				if column := o.trie.columns[node]; column >= 0 && n >= o.Shortest && (n > 1 || step == 1) {
					counts[column]++
				}
			}
		}
	}
}
