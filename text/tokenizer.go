package text

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/text/internal/tokenizer"
)

// Tokenizer turns text into a model's ids and back.
type Tokenizer struct {
	tokenizer *tokenizer.Tokenizer
	config    tokenizerConfig
	chat      chatTemplate
}

// LoadTokenizer reads a folder's tokenizer.json, with its configuration and chat template if it has them.
// The path may also be that of the JSON file, under any name.
func LoadTokenizer(path string, options ...Option) (*Tokenizer, error) {
	f := newFolder(path, options)
	if info, err := f.stat("."); err == nil && !info.IsDir() {
		f.dir = filepath.ToSlash(filepath.Dir(path))
		return f.loadTokenizer(filepath.Base(path))
	}
	return f.loadTokenizer(tokenizerFile)
}

const tokenizerFile = "tokenizer.json"

func (f *folder) loadTokenizer(name string) (*Tokenizer, error) {
	if info, err := f.stat("."); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file: give the model's folder, which has %s", f.dir, name)
	}
	content, err := f.read(name)
	if err != nil {
		return nil, err
	}
	t := new(Tokenizer)
	t.tokenizer, err = tokenizer.Read(content)
	if err != nil {
		return nil, f.errorIn(name, err)
	}
	for _, name := range []string{"special_tokens_map.json", "tokenizer_config.json"} {
		if err := readConfig(f, name, &t.config); err != nil {
			return nil, err
		}
	}
	if padding := &t.tokenizer.Padding; padding.ID < 0 {
		padding.ID, _ = t.tokenizer.ID(string(t.config.Pad))
		if t.config.PaddingSide == "left" {
			padding.Direction = "Left"
		}
	}
	t.chat, err = f.loadChatTemplate(t.config.ChatTemplate)
	return t, err
}

// Encoding is a text as a model takes it. Each list has an element for each token.
type Encoding struct {
	IDs []int
	// TypeIDs tell the texts of a pair apart, for the models that do.
	TypeIDs []int
	// Mask is 1 for a token and 0 for padding.
	Mask []int
	// Offsets are the start and the end of each token in the bytes of its text. Both are 0 for padding and the template's tokens.
	Offsets [][2]int
}

// EncodeOption is a setting for encoding one text.
type EncodeOption func(*encodeSettings)

type encodeSettings struct {
	texts       []string
	noSpecial   bool
	most, least int
}

// Pair encodes a second text after the first, such as a passage after a question.
func Pair(second string) EncodeOption {
	return func(s *encodeSettings) { s.texts = []string{s.texts[0], second} }
}

// NoSpecialTokens leaves out the tokens that the tokenizer puts around a text, such as [CLS].
func NoSpecialTokens() EncodeOption { return func(s *encodeSettings) { s.noSpecial = true } }

// Truncate cuts the text so that it has at most n tokens, with the special ones. Zero means no limit.
// The tokenizer's file says how: by default from the end, and from the longer of a pair first.
func Truncate(n int) EncodeOption { return func(s *encodeSettings) { s.most = n } }

// Pad fills the encoding up to n tokens, with the tokenizer's padding token and on its side.
func Pad(n int) EncodeOption { return func(s *encodeSettings) { s.least = n } }

// Encode returns the tokens of a text of up to 16 MiB, uncut and unpadded unless an option says otherwise.
// Each byte that is not UTF-8 is read as U+FFFD.
func (t *Tokenizer) Encode(text string, options ...EncodeOption) (Encoding, error) {
	s := encodeSettings{texts: []string{text}}
	for _, option := range options {
		option(&s)
	}
	if s.most < 0 || s.least < 0 || s.least > tokenizer.MostBytes {
		return Encoding{}, badInput(fmt.Errorf("cannot truncate to %d tokens and pad to %d", s.most, s.least))
	}
	tokens, err := t.tokenizer.Encode(s.texts, !s.noSpecial, s.most)
	if err != nil {
		return Encoding{}, badInput(err)
	}
	padding, count := t.tokenizer.Padding, max(len(tokens), s.least)
	e := Encoding{slices.Repeat([]int{padding.ID}, count), slices.Repeat([]int{padding.TypeID}, count), make([]int, count), make([][2]int, count)}
	at := 0
	if padding.Direction == "Left" {
		at = count - len(tokens)
	}
	for _, token := range tokens {
		e.IDs[at], e.TypeIDs[at], e.Mask[at], e.Offsets[at] = token.ID, token.TypeID, 1, [2]int{token.Start, token.End}
		at++
	}
	return e, nil
}

// Decode returns the text of ids, without special tokens and ids that the vocabulary lacks.
func (t *Tokenizer) Decode(ids []int) (string, error) { return t.tokenizer.Decode(ids, false) }

// DecodeAll is Decode with the special tokens kept.
func (t *Tokenizer) DecodeAll(ids []int) (string, error) { return t.tokenizer.Decode(ids, true) }

// Token returns an id's token, as the vocabulary spells it.
func (t *Tokenizer) Token(id int) (string, bool) { return t.tokenizer.Spelling(id) }

// ID returns the id of a token, as the vocabulary spells it.
func (t *Tokenizer) ID(token string) (int, bool) { return t.tokenizer.ID(token) }

// Stream decodes ids one at a time, for one goroutine. Its parts add up to what Decode gives, and none splits a character.
type Stream struct{ stream *tokenizer.Stream }

// NewStream returns a stream of the text that follows the ids in before, such as those of a prompt.
func (t *Tokenizer) NewStream(before ...int) *Stream { return &Stream{t.tokenizer.NewStream(before)} }

// Add returns the text that id completes, which may be none yet.
func (s *Stream) Add(id int) (string, error) { return s.stream.Add(id) }

// Flush returns the text that is still held back, after the last id.
func (s *Stream) Flush() (string, error) { return s.stream.Flush() }

// inputError matches gerun.ErrInput, and keeps its own message.
type inputError struct{ error }

func (inputError) Is(target error) bool { return target == gerun.ErrInput }

func badInput(err error) error {
	if errors.Is(err, gerun.ErrLimit) {
		return err
	}
	return inputError{err}
}
