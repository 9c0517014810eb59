package tokenizer

import "math/bits"

// table maps pairs of numbers that are not negative to values. It is open-addressed, so that a look-up costs
// one cache miss where Go's map costs several, and look-ups are most of tokenizing.
type table[V any] struct {
	entries []entry[V]
	count   int
}

// entry is free while its key is zero.
type entry[V any] struct {
	key   uint64
	value V
}

func newTable[V any](size int) table[V] {
	return table[V]{entries: make([]entry[V], 2<<bits.Len(uint(size)))}
}

func pair(left, right int) uint64 { return uint64(left)<<32 | uint64(right) }

// find returns the key's entry, or the free one that would be.
func (t *table[V]) find(key uint64) *entry[V] {
	const goldenRatio = 0x9e3779b97f4a7c15
	mask := uint64(len(t.entries) - 1)
	at := key * goldenRatio >> bits.LeadingZeros64(mask)
	for t.entries[at].key != key && t.entries[at].key != 0 {
		at = (at + 1) & mask
	}
	return &t.entries[at]
}

func (t *table[V]) get(left, right int) (V, bool) {
	e := t.find(^pair(left, right))
	return e.value, e.key != 0
}

func (t *table[V]) set(left, right int, value V) {
	if t.count++; 2*t.count > len(t.entries) {
		old := t.entries
		t.entries = make([]entry[V], 2*len(old))
		for _, e := range old {
			if e.key != 0 {
				*t.find(e.key) = e
			}
		}
	}
	key := ^pair(left, right)
	*t.find(key) = entry[V]{key, value}
}
