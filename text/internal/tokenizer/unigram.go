package tokenizer

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"
)

// unknownPenalty is how much less likely than the rarest token SentencePiece makes an unknown character.
const unknownPenalty = 10

type unigram struct {
	vocab        vocabulary
	keys         *trie
	scores       []float64
	bytes        byteTokens
	unknown      int
	unknownScore float64
}

// readPair reads a JSON list of two values of different types.
func readPair[A, B any](list []json.RawMessage) (first A, second B, err error) {
	if len(list) != 2 {
		return first, second, fmt.Errorf("a token and its number are %d values, not 2", len(list))
	}
	if err := json.Unmarshal(list[0], &first); err != nil {
		return first, second, err
	}
	err = json.Unmarshal(list[1], &second)
	return first, second, err
}

func newUnigram(s *modelSpec) (model, vocabulary, error) {
	var entries [][]json.RawMessage
	if err := json.Unmarshal(s.Vocab, &entries); err != nil {
		return nil, nil, err
	}
	u := &unigram{vocab: make(vocabulary, len(entries)), keys: newTrie(), unknown: noValue, unknownScore: math.Inf(1)}
	for id, entry := range entries {
		token, score, err := readPair[string, float64](entry)
		if err != nil {
			return nil, nil, fmt.Errorf("token %d: %w", id, err)
		}
		u.vocab[token] = int32(id)
		u.keys.set(token, id)
		u.scores = append(u.scores, score)
		u.unknownScore = min(u.unknownScore, score-unknownPenalty)
	}
	if s.UnkID != nil {
		if *s.UnkID < 0 || *s.UnkID >= len(entries) {
			return nil, nil, fmt.Errorf("its unk_id %d is not in the vocabulary", *s.UnkID)
		}
		u.unknown = *s.UnkID
	}
	u.bytes = newByteTokens(s, u.vocab)
	return u.tokenize, u.vocab, nil
}

// path is the likeliest way to a place in a word, by its last token. That token's length is zero until there is a way.
type path struct {
	score      float64
	id, length int32
}

// bestPaths is Viterbi's algorithm. It appends a path for each place, from the start to the end.
func (u *unigram) bestPaths(best []path, word string) []path {
	best = append(best, make([]path, len(word)+1)...)
	for start, r := range word {
		offer := func(length, id int, score float64) {
			score += best[start].score
			if end := &best[start+length]; end.length == 0 || score > end.score {
				*end = path{score, int32(id), int32(length)}
			}
		}
		known := false
		for length, id := range u.keys.prefixes(word[start:]) {
			offer(length, id, u.scores[id])
			known = known || length == utf8.RuneLen(r)
		}
		if !known {
			offer(utf8.RuneLen(r), u.unknown, u.unknownScore)
		}
	}
	return best
}

func (u *unigram) tokenize(tokens []Token, word string) ([]Token, error) {
	best, before := u.bestPaths(make([]path, 0, usualWord), word), len(tokens)
	for end := len(word); end > 0; {
		id, start := int(best[end].id), end-int(best[end].length)
		if id == noValue {
			return nil, errNoUnknown
		}
		for id == u.unknown && start > 0 && int(best[start].id) == u.unknown {
			start -= int(best[start].length)
		}
		if part := word[start:end]; id == u.unknown && u.vocab.id(&part) == noValue && u.bytes.canSpell(part) {
			for _, b := range slices.Backward([]byte(part)) {
				tokens = append(tokens, Token{ID: u.bytes[b], Start: start, End: end})
			}
		} else {
			tokens = append(tokens, Token{ID: id, Start: start, End: end})
		}
		end = start
	}
	slices.Reverse(tokens[before:])
	return tokens, nil
}
