package state

import (
	"fmt"
	"iter"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/tensor"
)

const (
	branchBits = 3
	branches   = 1 << branchBits
)

// List is an immutable list of permanent tensors, some of which may be unset. It is a tree, so that
// a changed list shares all but one path with the original, and unset stretches take no memory.
type List struct {
	// Item is what holds for every item.
	Item   graph.Desc
	length int
	height int // of the root above the leaves
	root   *tree
	// like, if set, lends its shapes to the unset items. It has no like of its own.
	like *List
}

type tree struct {
	below [branches]*tree
	items [branches]*tensor.Tensor
	count int   // of the items that are set, here and below
	bytes int64 // that those take
}

func (t *tree) filled() int {
	if t == nil {
		return 0
	}
	return t.count
}

func (t *tree) size() int64 {
	if t == nil {
		return 0
	}
	return t.bytes
}

func (t *tree) recount() *tree {
	t.count, t.bytes = 0, 0
	for at, item := range t.items {
		t.bytes += t.below[at].size() + sizeOf(item)
		t.count += t.below[at].filled()
		if item != nil {
			t.count++
		}
	}
	return t
}

// NewList returns a list of unset items.
func NewList(item graph.Desc, length int) *List { return &List{Item: item, length: length} }

// Len is the number of items, set or not.
func (l *List) Len() int { return l.length }

// Filled is the number of items that are set.
func (l *List) Filled() int { return l.root.filled() }

// HeldBytes is about the memory that the items take.
func (l *List) HeldBytes() int64 {
	if l.like != nil {
		return max(l.root.size(), l.like.root.size())
	}
	return l.root.size()
}

func (l *List) holds(i int) bool { return i>>(branchBits*(l.height+1)) == 0 }

func branch(i, height int) int { return i >> (branchBits * height) % branches }

// At returns item i, or nil if it is unset.
func (l *List) At(i int) *tensor.Tensor {
	if !l.holds(i) {
		return nil
	}
	t := l.root
	for height := l.height; height > 0 && t != nil; height-- {
		t = t.below[branch(i, height)]
	}
	if t == nil {
		return nil
	}
	return t.items[branch(i, 0)]
}

// With returns the list with another item at i, which is not negative. The list grows to reach it.
// Its items together may take no more bytes than one tensor.
func (l *List) With(limits limit.Limits, i int, item *tensor.Tensor) (*List, error) {
	if !l.Item.Admits(item) {
		return nil, fmt.Errorf("a list of %s cannot hold %s", l.Item, item)
	}
	changed := *l
	changed.put(i, item)
	if err := limits.CheckTotal(changed.HeldBytes(), "one list"); err != nil {
		return nil, fmt.Errorf("%d items are %w", changed.Filled(), err)
	}
	return &changed, nil
}

func (l *List) put(i int, item *tensor.Tensor) {
	for ; !l.holds(i); l.height++ {
		if l.root != nil {
			l.root = &tree{below: [branches]*tree{l.root}, count: l.root.count, bytes: l.root.bytes}
		}
	}
	l.root = l.root.with(l.height, i, item)
	l.length = max(l.length, i+1)
}

func (t *tree) with(height, i int, item *tensor.Tensor) *tree {
	var changed tree
	if t != nil {
		changed = *t
	}
	if at := branch(i, height); height == 0 {
		changed.items[at] = item
	} else {
		changed.below[at] = changed.below[at].with(height-1, i, item)
	}
	return changed.recount()
}

// Resize returns the list cut short, or lengthened with unset items.
func (l *List) Resize(length int) *List {
	changed := *l
	changed.length = length
	if length < l.length && l.holds(length) {
		changed.root = l.root.before(l.height, length)
	}
	if l.like != nil && length < l.like.length {
		changed.like = l.like.Resize(length)
	}
	return &changed
}

// before returns the tree without the items from end on.
func (t *tree) before(height, end int) *tree {
	if t == nil {
		return nil
	}
	var cut tree
	at := branch(end, height)
	copy(cut.items[:at], t.items[:])
	copy(cut.below[:at], t.below[:])
	if height > 0 {
		cut.below[at] = t.below[at].before(height-1, end)
	}
	return cut.recount()
}

// All yields the items that are set, with their indices, in order.
func (l *List) All() iter.Seq2[int, *tensor.Tensor] {
	return func(yield func(int, *tensor.Tensor) bool) { l.root.visit(l.height, 0, yield) }
}

func (t *tree) visit(height, prefix int, yield func(int, *tensor.Tensor) bool) bool {
	if t == nil {
		return true
	}
	for at := range branches {
		i := prefix<<branchBits + at
		if item := t.items[at]; item != nil && !yield(i, item) || !t.below[at].visit(height-1, i, yield) {
			return false
		}
	}
	return true
}

// Zeroed returns a list of unset items that stand for zeros in the shapes of l's items.
func (l *List) Zeroed() *List {
	if l.Filled() == 0 {
		return l
	}
	like := l
	if l.like != nil { // one list for both, or a loop could grow a chain of them
		like = new(*l.like)
		for i, item := range l.All() {
			like.put(i, item)
		}
	}
	return &List{Item: l.Item, length: l.length, like: like}
}

// Model returns item i, or for an unset one a tensor of its type and shape, or nil if neither is known.
func (l *List) Model(i int) *tensor.Tensor {
	for ; l != nil; l = l.like {
		if item := l.At(i); item != nil {
			return item
		}
	}
	return nil
}
