package classic

import (
	"fmt"
	"math/bits"

	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// stepCost is roughly the nanoseconds that a walk takes for each level.
const stepCost = 2

// forestKernel has two ways to find the leaves that rows reach. Sifting is the faster for many rows and small trees, and walking otherwise.
type forestKernel struct {
	keys  keying
	trees kernels.Trees
	votes leafVotes

	sifted    []siftedTree // may be nil
	siftSteps int          // of all sieves
	walkCost  int          // for one row
}

func newForestKernel(f Forest, features tensor.DType) *forestKernel {
	k := &forestKernel{keys: newKeying(f, features != tensor.Float32), votes: newLeafVotes(f)}
	roots, branches := make([]int32, len(f.Roots)), rangesOf(f, &k.keys)
	for i, root := range f.Roots {
		roots[i] = int32(root)
	}
	k.trees = kernels.NewTrees(roots, branches, len(f.Leaves), len(k.keys.features))
	var depth int
	k.sifted, depth = siftedTrees(roots, branches, &k.votes)
	for i := range k.sifted {
		k.siftSteps += k.sifted[i].sieve.Steps()
	}
	k.walkCost = stepCost * (depth + len(roots))
	if k.sifted == nil {
		k.walkCost = stepCost * len(roots) * bits.Len(uint(len(branches)))
	}
	return k
}

// siftCost is for up to a block of rows.
func (k *forestKernel) siftCost(rows int) int { return k.siftSteps * kernels.SieveStepCost(rows) }

func (k *forestKernel) sifts(rows int) bool {
	rows = min(rows, kernels.SieveRows)
	return k.sifted != nil && k.siftCost(rows) < rows*k.walkCost
}

func (k *forestKernel) Run(c *op.Call) error {
	x, least := c.In(0), 0
	if columns := len(k.keys.features); columns > 0 {
		least = k.keys.features[columns-1] + 1
	}
	if x.Rank() != 2 || x.Shape()[1] < least {
		return fmt.Errorf("want rows of at least %d features", least)
	}
	rows, features := x.Shape()[0], featureRows{width: x.Shape()[1]}
	if k.keys.ranked {
		features.wide = kit.AsFloat64(c, x)
	} else {
		features.narrow = op.Values[float32](x)
	}
	y := c.Alloc(tensor.Float64, rows, k.votes.targets)
	if k.sifts(rows) {
		k.sift(c, op.Values[float64](y), features, rows)
	} else {
		k.walk(c, op.Values[float64](y), features, rows)
	}
	c.Set(0, kit.AsType(c, y, scoreTypeOf(x.DType())))
	return nil
}
