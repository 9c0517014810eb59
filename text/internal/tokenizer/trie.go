package tokenizer

import "iter"

// trie finds the keys that a text starts with. Node 0 is the root, and no edge leads to it.
type trie struct {
	first  [256]int32
	edges  map[uint64]int32
	values []int32
}

const noValue = -1

func newTrie() *trie { return &trie{edges: map[uint64]int32{}, values: []int32{noValue}} }

func edge(node int32, label byte) uint64 { return uint64(node)<<8 | uint64(label) }

func (t *trie) child(node int32, label byte) int32 {
	if node == 0 {
		return t.first[label]
	}
	return t.edges[edge(node, label)]
}

func (t *trie) set(key string, value int) {
	var node int32
	for _, label := range []byte(key) {
		next := t.child(node, label)
		if next == 0 {
			next = int32(len(t.values))
			t.values = append(t.values, noValue)
			if node == 0 {
				t.first[label] = next
			} else {
				t.edges[edge(node, label)] = next
			}
		}
		node = next
	}
	t.values[node] = int32(value)
}

// prefixes yields the length and the value of each key that text starts with, shortest first. An empty key is never found.
func (t *trie) prefixes(text string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		var node int32
		for at := range len(text) {
			node = t.child(node, text[at])
			if node == 0 || t.values[node] != noValue && !yield(at+1, int(t.values[node])) {
				return
			}
		}
	}
}

// longest returns a length of zero if text starts with no key.
func (t *trie) longest(text string) (length, value int) {
	for l, v := range t.prefixes(text) {
		length, value = l, v
	}
	return length, value
}
