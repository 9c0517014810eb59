package kernels

import "slices"

const (
	// walkGroup is how many walks go down their trees side by side. One alone would spend its time waiting for each node to load.
	walkGroup = 8
	// walkLevels is how far a group goes in one call.
	walkLevels = 64
)

// TreeBranch is true for the rows whose key in a column, less Shift and wrapping around, is below Limit.
type TreeBranch struct {
	Column, Shift, Limit int32
	// Next is where to go if false, and if true: the index of a branch or, with its bits flipped, of a leaf.
	Next [2]int32
}

// Trees are decision trees, laid out for walks that compute each turn, since the processor could not predict a jump.
type Trees struct {
	roots []int32
	// A link leads to branches[leaves+link]. A leaf is a branch that leads to itself, on which a finished walk can idle.
	branches        []TreeBranch
	leaves, columns int
}

// NewTrees takes trees whose branches form no cycle.
func NewTrees(roots []int32, branches []TreeBranch, leaves, columns int) Trees {
	t := Trees{roots: roots, branches: make([]TreeBranch, leaves, leaves+len(branches)), leaves: leaves, columns: columns}
	for i := range leaves {
		t.branches[i].Next = [2]int32{int32(i - leaves), int32(i - leaves)}
	}
	t.branches = append(t.branches, branches...)
	strays := func(link int32) bool { return int(link) >= len(branches) || int(^link) >= leaves }
	bad := func(b TreeBranch) bool {
		return b.Column < 0 || int(b.Column) >= columns || strays(b.Next[0]) || strays(b.Next[1])
	}
	if slices.ContainsFunc(roots, strays) || slices.ContainsFunc(branches, bad) {
		panic("kernels: a tree refers to a node or a column that does not exist")
	}
	return t
}

// walks are some rows' ways down some trees.
type walks struct {
	at   [walkGroup]int32
	keys [walkGroup]int // where each row's start
}

// Walk finds the leaves, [trees][rows], that rows reach in the trees from first on. The keys are [rows][columns].
// It calls poll now and then in a very deep tree.
func (t *Trees) Walk(leaves []int32, first int, keys []int32, rows int, poll func()) {
	keys = keys[:rows*t.columns]
	w := walks{at: [walkGroup]int32{^0, ^0, ^0, ^0, ^0, ^0, ^0, ^0}}
	for tree, row := first, 0; len(leaves) > 0; {
		count := min(len(leaves), walkGroup) // the others idle on a leaf
		for i := range count {
			w.at[i], w.keys[i] = t.roots[tree], row*t.columns
			if row++; row == rows {
				tree, row = tree+1, 0
			}
		}
		for len(keys) > 0 && !t.descend(&w, keys) {
			poll()
		}
		for i, link := range w.at[:count] {
			leaves[i] = ^link
		}
		leaves = leaves[count:]
	}
}

// descendInGo takes the walks some levels down, and reports whether all have ended.
func (t *Trees) descendInGo(w *walks, keys []int32) bool {
	for range walkLevels {
		ended := int32(-1)
		for i := range w.at {
			b, side := &t.branches[t.leaves+int(w.at[i])], 0
			if keys[w.keys[i]+int(b.Column)]-b.Shift < b.Limit {
				side = 1
			}
			w.at[i] = b.Next[side]
			ended &= w.at[i]
		}
		if ended < 0 {
			return true
		}
	}
	return false
}
