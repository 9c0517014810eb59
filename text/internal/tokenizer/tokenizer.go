// Package tokenizer reads Hugging Face's tokenizer.json, and encodes and decodes as its tokenizers library does.
package tokenizer

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/gerun/gerun/internal/base/textfile"
)

// Tokenizer never changes once read, and is safe for concurrent use.
type Tokenizer struct {
	// raw tokens are found in the text as given, and normalized ones after the normalizers.
	raw, normalized addedTokens
	normalizers     []normalizer
	preTokenizers   []preTokenizer
	model           model
	processor       processor
	decoders        []decoder

	vocab     vocabulary
	spellings map[int]string
	special   map[string]bool

	Truncation Truncation
	Padding    Padding
}

// Truncation is how the file says to cut a text.
type Truncation struct {
	Direction, Strategy string
	MaxLength           int `json:"max_length"`
}

// Padding is how the file says to fill an encoding.
type Padding struct {
	Direction string
	ID        int `json:"pad_id"`
	TypeID    int `json:"pad_type_id"`
}

type file struct {
	AddedTokens   []addedToken `json:"added_tokens"`
	Normalizer    *step
	PreTokenizer  *step `json:"pre_tokenizer"`
	PostProcessor *step `json:"post_processor"`
	Decoder       *step
	Model         *modelSpec
	Truncation    Truncation
	Padding       *Padding
}

// Read parses a tokenizer.json. Its padding's ID is negative if the file has no padding.
func Read(content []byte) (*Tokenizer, error) {
	var f file
	if err := json.Unmarshal(content, &f); err != nil {
		return nil, textfile.WithLine(err, content)
	}
	if f.Model == nil {
		return nil, errors.New("it has no model, so it is not a tokenizer")
	}
	t := &Tokenizer{Truncation: f.Truncation, Padding: Padding{ID: noValue}}
	if f.Padding != nil {
		t.Padding = *f.Padding
	}
	var err error
	t.model, t.vocab, err = newModel(f.Model)
	if err != nil {
		return nil, fmt.Errorf("model %q: %w", f.Model.kind(), err)
	}
	if err := t.readSteps(&f); err != nil {
		return nil, err
	}
	t.spellings = make(map[int]string, len(t.vocab)+len(f.AddedTokens))
	for token, id := range t.vocab {
		t.spellings[int(id)] = max(token, t.spellings[int(id)]) // the same each time, should two share an id
	}
	return t, t.addTokens(f.AddedTokens)
}

func (t *Tokenizer) readSteps(f *file) error {
	var errs [5]error
	var processors []processor
	t.normalizers, errs[0] = compile("normalizer", f.Normalizer, func(s *step) []step { return s.Normalizers }, newNormalizers)
	t.preTokenizers, errs[1] = compile("pre-tokenizer", f.PreTokenizer, func(s *step) []step { return s.Pretokenizers }, newPreTokenizers)
	t.decoders, errs[2] = compile("decoder", f.Decoder, func(s *step) []step { return s.Decoders }, newDecoders)
	processors, errs[3] = compile("post-processor", f.PostProcessor, func(s *step) []step { return s.Processors }, newProcessors)
	t.processor, errs[4] = combine(processors)
	if f.Decoder != nil && t.decoders == nil {
		t.decoders = []decoder{} // an empty sequence puts no spaces between tokens
	}
	return errors.Join(errs[:]...)
}

// addTokens numbers new tokens in order after the vocabulary. Hugging Face does too, whatever ids the file states.
func (t *Tokenizer) addTokens(tokens []addedToken) error {
	t.raw.keys, t.normalized.keys, t.special = newTrie(), newTrie(), map[string]bool{}
	next, seen := len(t.vocab), map[string]bool{"": true}
	for _, token := range tokens {
		if seen[token.Content] {
			continue
		}
		seen[token.Content] = true
		token.ID = t.vocab.id(&token.Content)
		if token.ID == noValue {
			token.ID = next
		}
		next = max(next, token.ID+1)
		t.spellings[token.ID], t.special[token.Content] = token.Content, token.Special
		if !token.Normalized {
			t.raw.add(token.Content, token)
			continue
		}
		key, err := t.normalize(newPiece(token.Content))
		if err != nil {
			return err
		}
		t.normalized.add(key.text, token)
	}
	return nil
}

// ID returns a token's id.
func (t *Tokenizer) ID(token string) (int, bool) {
	for _, added := range [][]addedToken{t.raw.tokens, t.normalized.tokens} {
		for _, each := range added {
			if each.Content == token {
				return each.ID, true
			}
		}
	}
	id, ok := t.vocab[token]
	return int(id), ok
}

// Spelling returns an id's token, as the vocabulary has it.
func (t *Tokenizer) Spelling(id int) (string, bool) {
	token, ok := t.spellings[id]
	return token, ok
}
