package tokenizer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// model appends the tokens of a word, with offsets in that word.
type model func(tokens []Token, word string) ([]Token, error)

// usualWord is the length up to which a model's scratch space stays on the stack.
const usualWord = 32

type modelSpec struct {
	Type         string
	Vocab        json.RawMessage
	Merges       []merge
	UnkToken     *string `json:"unk_token"`
	UnkID        *int    `json:"unk_id"`
	Prefix       *string `json:"continuing_subword_prefix"`
	Suffix       string  `json:"end_of_word_suffix"`
	LongestWord  *int    `json:"max_input_chars_per_word"`
	FuseUnk      bool    `json:"fuse_unk"`
	ByteFallback bool    `json:"byte_fallback"`
	IgnoreMerges bool    `json:"ignore_merges"`
	Dropout      float64
}

// kind tells the type by the fields in older files, which do not state it.
func (s *modelSpec) kind() string {
	switch {
	case s.Type != "":
		return s.Type
	case s.Merges != nil:
		return "BPE"
	case s.LongestWord != nil:
		return "WordPiece"
	case len(s.Vocab) > 0 && s.Vocab[0] == '[':
		return "Unigram"
	}
	return "WordLevel"
}

// vocabulary gives each token's id.
type vocabulary map[string]int32

var errNoUnknown = errors.New("the text has a part that is not in the vocabulary, and the vocabulary has no unknown token")

func newModel(s *modelSpec) (model, vocabulary, error) {
	if len(s.Vocab) == 0 {
		return nil, nil, errors.New("it has no vocab")
	}
	if s.kind() == "Unigram" {
		return newUnigram(s)
	}
	build, ok := map[string]func(*modelSpec, vocabulary) (model, error){"BPE": newBPE, "WordPiece": newWordPiece, "WordLevel": newWordLevel}[s.kind()]
	if !ok {
		return nil, nil, errUnknownType
	}
	vocab := vocabulary{}
	if err := json.Unmarshal(s.Vocab, &vocab); err != nil {
		return nil, nil, err
	}
	for token, id := range vocab {
		if id < 0 {
			return nil, nil, fmt.Errorf("the token %q has a negative id", token)
		}
	}
	m, err := build(s, vocab)
	return m, vocab, err
}

// id returns noValue for a token that is nil or not in the vocabulary.
func (v vocabulary) id(token *string) int {
	if token != nil {
		if id, ok := v[*token]; ok {
			return int(id)
		}
	}
	return noValue
}

// byteTokens holds the id of each token such as <0x0A>. A nil one has none.
type byteTokens []int

func newByteTokens(s *modelSpec, vocab vocabulary) byteTokens {
	if !s.ByteFallback {
		return nil
	}
	ids := make(byteTokens, 256)
	for b := range ids {
		ids[b] = vocab.id(new(fmt.Sprintf("<0x%02X>", b)))
	}
	return ids
}

func (ids byteTokens) canSpell(text string) bool {
	for _, b := range []byte(text) {
		if ids == nil || ids[b] == noValue {
			return false
		}
	}
	return true
}

func appendUnknown(tokens []Token, id, start, end int) ([]Token, error) {
	if id == noValue {
		return nil, errNoUnknown
	}
	return append(tokens, Token{ID: id, Start: start, End: end}), nil
}

func newWordLevel(s *modelSpec, vocab vocabulary) (model, error) {
	unknown := vocab.id(s.UnkToken)
	return func(tokens []Token, word string) ([]Token, error) {
		if id, ok := vocab[word]; ok {
			return append(tokens, Token{ID: int(id), End: len(word)}), nil
		}
		return appendUnknown(tokens, unknown, 0, len(word))
	}, nil
}

func newWordPiece(s *modelSpec, vocab vocabulary) (model, error) {
	unknown, prefix, longestWord := vocab.id(s.UnkToken), *cmp.Or(s.Prefix, new("##")), *cmp.Or(s.LongestWord, new(100))
	starts, continuations := newTrie(), newTrie()
	for token, id := range vocab {
		starts.set(token, int(id))
		if rest, ok := strings.CutPrefix(token, prefix); ok {
			continuations.set(rest, int(id))
		}
	}
	return func(tokens []Token, word string) ([]Token, error) {
		if utf8.RuneCountInString(word) > longestWord {
			return appendUnknown(tokens, unknown, 0, len(word))
		}
		before := len(tokens)
		for at, keys := 0, starts; at < len(word); keys = continuations {
			length, id := keys.longest(word[at:])
			if length == 0 {
				return appendUnknown(tokens[:before], unknown, 0, len(word))
			}
			tokens = append(tokens, Token{ID: id, Start: at, End: at + length})
			at += length
		}
		return tokens, nil
	}, nil
}
