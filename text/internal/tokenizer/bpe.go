package tokenizer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// merge is two tokens, which a file has as a list or with a space between them.
type merge []string

func (m *merge) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, (*[]string)(m))
	}
	var line string
	err := json.Unmarshal(data, &line)
	*m = strings.Split(line, " ")
	return err
}

type merged struct{ rank, id int32 }

type bpe struct {
	vocab                              vocabulary
	merges                             table[merged]
	bytes                              byteTokens
	prefix, suffix                     string
	unknown                            int
	dropUnknown, fuseUnknown, keepWord bool
}

func newBPE(s *modelSpec, vocab vocabulary) (model, error) {
	if s.Dropout != 0 {
		return nil, errors.New("dropout is for training, and is not supported")
	}
	b := &bpe{
		vocab: vocab, merges: newTable[merged](len(s.Merges)), bytes: newByteTokens(s, vocab),
		prefix: *cmp.Or(s.Prefix, new("")), suffix: s.Suffix,
		unknown: vocab.id(s.UnkToken), dropUnknown: s.UnkToken == nil, fuseUnknown: s.FuseUnk, keepWord: s.IgnoreMerges,
	}
	for rank, m := range s.Merges {
		if len(m) > 0 && m[0] == "#version:" {
			continue
		}
		if len(m) != 2 {
			return nil, fmt.Errorf("merge %d is not two tokens", rank+1)
		}
		left, right, both := vocab.id(&m[0]), vocab.id(&m[1]), vocab.id(new(m[0]+strings.TrimPrefix(m[1], b.prefix)))
		if min(left, right, both) == noValue {
			return nil, fmt.Errorf("the merge of %q and %q needs a token that is not in the vocabulary", m[0], m[1])
		}
		b.merges.set(left, right, merged{int32(rank), int32(both)})
	}
	return b.tokenize, nil
}

func (b *bpe) tokenize(tokens []Token, word string) ([]Token, error) {
	if b.keepWord {
		if id, ok := b.vocab[word]; ok {
			return append(tokens, Token{ID: int(id), End: len(word)}), nil
		}
	}
	before := len(tokens)
	tokens, err := b.appendCharacters(slices.Grow(tokens, utf8.RuneCountInString(word)), word)
	if err != nil {
		return nil, err
	}
	return tokens[:before+b.merge(tokens[before:])], nil
}

func (b *bpe) appendCharacters(tokens []Token, word string) ([]Token, error) {
	afterUnknown := false
	for start, r := range word {
		end := start + utf8.RuneLen(r)
		character := word[start:end]
		if start > 0 {
			character = b.prefix + character
		}
		if end == len(word) {
			character += b.suffix
		}
		id, known := b.vocab[character]
		spelled := !known && b.bytes.canSpell(character)
		switch {
		case known:
			tokens = append(tokens, Token{ID: int(id), Start: start, End: end})
		case spelled:
			for _, each := range []byte(character) {
				tokens = append(tokens, Token{ID: b.bytes[each], Start: start, End: end})
			}
		case b.dropUnknown:
		case b.unknown == noValue:
			return nil, errNoUnknown
		case b.fuseUnknown && afterUnknown:
			tokens[len(tokens)-1].End = end
		default:
			tokens = append(tokens, Token{ID: b.unknown, Start: start, End: end})
		}
		afterUnknown = !known && !spelled
	}
	return tokens, nil
}

// link holds a token's living neighbours, and what it would make with the next.
type link struct {
	previous, next int32
	merged
}

// merge applies the merges in order of rank and then of place. It moves the tokens that are left to the front, and counts them.
func (b *bpe) merge(tokens []Token) int {
	links, queue := slices.Grow(make([]link, 0, usualWord), len(tokens)), slices.Grow(make(minHeap, 0, usualWord), len(tokens))
	count := int32(len(tokens))
	consider := func(at int32) {
		links[at].rank = noValue
		if next := links[at].next; next < count {
			if m, ok := b.merges.get(tokens[at].ID, tokens[next].ID); ok {
				links[at].merged = m
				queue = queue.push(pair(int(m.rank), int(at)))
			}
		}
	}
	for at := range count {
		links = append(links, link{previous: at - 1, next: at + 1})
		consider(at)
	}
	for len(queue) > 0 {
		rank, at := int32(queue[0]>>32), int32(queue[0])
		queue = queue.pop()
		left := &links[at]
		if left.rank != rank { // it or its neighbour has merged since
			continue
		}
		right := &links[left.next]
		tokens[at].ID, tokens[at].End = int(left.id), tokens[left.next].End
		left.next, right.rank = right.next, noValue
		if left.next < count {
			links[left.next].previous = at
		}
		consider(at)
		if left.previous >= 0 {
			consider(left.previous)
		}
	}
	kept := 0
	for at := int32(0); at < count; at = links[at].next {
		tokens[kept] = tokens[at]
		kept++
	}
	return kept
}

// minHeap stands in for container/heap, which would allocate for each element.
type minHeap []uint64

func (h minHeap) push(value uint64) minHeap {
	h = append(h, value)
	for at := len(h) - 1; at > 0 && h[at] < h[(at-1)/2]; at = (at - 1) / 2 {
		h[at], h[(at-1)/2] = h[(at-1)/2], h[at]
	}
	return h
}

func (h minHeap) pop() minHeap {
	last := len(h) - 1
	h[0] = h[last]
	for at, child := 0, 1; child < last; at, child = child, 2*child+1 {
		if child+1 < last && h[child+1] < h[child] {
			child++
		}
		if h[at] <= h[child] {
			break
		}
		h[at], h[child] = h[child], h[at]
	}
	return h[:last]
}
