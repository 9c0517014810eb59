package classic

import (
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// mostSiftedNodes is the size of a tree that is surely walked faster than it is sifted.
const mostSiftedNodes = 1024

// siftedTree is a tree whose leaves are found by a sieve, which numbers them with each node's false side first.
type siftedTree struct {
	sieve  kernels.Sieve
	leaves []int32 // the forest's number for each
	// If all that the leaves do is add to one target, as in boosting, these are their weights.
	weights []float64
	target  int
}

// sifter lays out a tree for a sieve. A node that has several parents is repeated for each.
type sifter struct {
	nodes  []kernels.TreeBranch
	room   int // for more nodes
	words  [][]kernels.SieveTest
	leaves []int32
	depths int // of all leaves
}

// siftedTrees returns nil if a tree is too large. It also returns the sum of the trees' mean depths.
func siftedTrees(roots []int32, nodes []kernels.TreeBranch, votes *leafVotes) (trees []siftedTree, depth int) {
	room := 4 * len(nodes) // so that repeated nodes cannot take much more memory than the model
	for _, root := range roots {
		s := sifter{nodes: nodes, room: min(room, mostSiftedNodes)}
		if !s.add(root, 0) {
			return nil, 0
		}
		tree := siftedTree{sieve: kernels.NewSieve(s.words), leaves: s.leaves}
		tree.weights, tree.target = soleWeights(s.leaves, votes)
		trees, room, depth = append(trees, tree), room-(len(s.leaves)-1), depth+s.depths/len(s.leaves)
	}
	return trees, depth
}

// add lays out all that is under a link, and reports whether there was room.
func (s *sifter) add(link int32, depth int) bool {
	const wordLeaves = kernels.SieveWordLeaves
	first := len(s.leaves)
	if link < 0 {
		if first%wordLeaves == 0 {
			s.words = append(s.words, nil)
		}
		s.leaves, s.depths = append(s.leaves, ^link), s.depths+depth
		return true
	}
	n := s.nodes[link]
	if s.room--; s.room < 0 || !s.add(n.Next[0], depth+1) {
		return false
	}
	for word := first / wordLeaves; word < len(s.words); word++ {
		lo, hi := max(first-word*wordLeaves, 0), min(len(s.leaves)-word*wordLeaves, wordLeaves)
		s.words[word] = append(s.words[word], kernels.SieveTest{Column: n.Column, Shift: n.Shift, Limit: n.Limit, Drops: uint32(uint64(1)<<hi - 1<<lo)})
	}
	return s.add(n.Next[1], depth+1)
}

// soleWeights returns nil unless each leaf adds at most one weight, and all to the same target.
func soleWeights(leaves []int32, votes *leafVotes) (weights []float64, target int) {
	weights, target = make([]float64, len(leaves)), -1
	for i, leaf := range leaves {
		for j, vote := range votes.of(leaf) {
			if j > 0 || target >= 0 && vote.Target != target {
				return nil, 0
			}
			weights[i], target = vote.Weight, vote.Target
		}
	}
	if target < 0 || !votes.adds() {
		return nil, 0
	}
	return weights, target
}

func (k *forestKernel) sift(c *op.Call, scores []float64, x featureRows, rows int) {
	const block = kernels.SieveRows
	blocks, size, targets, run := (rows+block-1)/block, len(k.keys.features)*block, k.votes.targets, kit.NewPoller(c)
	room := op.Values[int32](c.Alloc(tensor.Int32, blocks, size))
	c.Parallel(blocks, k.siftCost(block)+size, func(lo, hi int) {
		p, keys := run, room[lo*size:][:size]
		for first := lo * block; first < min(hi*block, rows); first += block {
			count := min(block, rows-first)
			for column := range k.keys.features {
				k.keys.fillColumn(keys[column*block:][:count], x, first, column)
			}
			k.siftRows(&p, scores[first*targets:][:count*targets], keys, count)
		}
	})
}

// siftRows scores up to kernels.SieveRows rows, whose keys are [columns][kernels.SieveRows].
func (k *forestKernel) siftRows(p *kit.Poller, scores []float64, keys []int32, rows int) {
	var leaves [kernels.SieveRows]int32
	k.votes.begin(scores)
	for i := range k.sifted {
		tree := &k.sifted[i]
		tree.sieve.Sift(&leaves, keys, rows)
		p.Spend(tree.sieve.Steps() * kernels.SieveStepCost(rows))
		if tree.weights != nil {
			kernels.AddPicked(scores[tree.target:], k.votes.targets, tree.weights, leaves[:rows])
			continue
		}
		for row, leaf := range leaves[:rows] {
			leaves[row] = tree.leaves[leaf]
		}
		p.Spend(k.votes.count(scores, leaves[:rows]))
	}
	k.votes.end(scores)
}
