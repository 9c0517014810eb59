package tokenizer

import "iter"

// trie finds the keys that a text starts with.
type trie struct {
	first [256]node
	edges table[node]
	nodes int32
}

// node is numbered from 1. Its value is noValue unless a key ends there.
type node struct{ number, value int32 }

const noValue = -1

func newTrie() *trie { return &trie{edges: newTable[node](0)} }

// child returns the zero node if there is none. That node also stands for the root.
func (t *trie) child(parent node, label byte) node {
	if parent.number == 0 {
		return t.first[label]
	}
	child, _ := t.edges.get(int(parent.number), int(label))
	return child
}

func (t *trie) set(key string, value int) {
	var parent node
	for at, label := range []byte(key) {
		old := t.child(parent, label)
		child := old
		if child.number == 0 {
			t.nodes++
			child = node{t.nodes, noValue}
		}
		if at == len(key)-1 {
			child.value = int32(value)
		}
		if parent.number == 0 {
			t.first[label] = child
		} else if child != old {
			t.edges.set(int(parent.number), int(label), child)
		}
		parent = child
	}
}

// prefixes yields the length and the value of each key that text starts with, shortest first. An empty key is never found.
func (t *trie) prefixes(text string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		var n node
		for at := range len(text) {
			n = t.child(n, text[at])
			if n.number == 0 || n.value != noValue && !yield(at+1, int(n.value)) {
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
