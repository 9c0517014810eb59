package tokenizer

import (
	"strings"
	"unicode/utf8"
)

// Stream decodes ids as they come, without special tokens. A token's text depends on its neighbours,
// so the stream decodes new ids behind the last that it gave out, and returns what they add.
type Stream struct {
	tokenizer *Tokenizer
	// ids are those last given out, and from pending on, those held back.
	ids     []int
	pending int
	// retry is how many ids must be held back before they are decoded again.
	retry int
}

// NewStream returns a stream of the text that follows that of before.
func (t *Tokenizer) NewStream(before []int) *Stream {
	return &Stream{tokenizer: t, ids: append([]int(nil), before...), pending: len(before)}
}

// Add returns the text that id completes, which may be none.
func (s *Stream) Add(id int) (string, error) {
	token, ok := s.tokenizer.spellings[id]
	if !ok || s.tokenizer.special[token] {
		return "", nil
	}
	s.ids = append(s.ids, id)
	held := len(s.ids) - s.pending
	// A run of byte tokens is read as a whole.
	if _, isByte := byteOfToken(token); isByte || held < s.retry {
		return "", nil
	}
	text, err := s.added()
	if err != nil {
		return "", err
	}
	if text == "" || strings.HasSuffix(text, string(utf8.RuneError)) {
		s.retry = held + held/8 // which keeps the time linear if the text never settles
		return "", nil
	}
	s.advance()
	return text, nil
}

// Flush returns the text that is held back.
func (s *Stream) Flush() (string, error) {
	if s.pending == len(s.ids) {
		return "", nil
	}
	defer s.advance()
	return s.added()
}

func (s *Stream) advance() {
	s.ids = s.ids[s.pending:]
	s.pending, s.retry = len(s.ids), 0
}

func (s *Stream) added() (string, error) {
	old, err := s.tokenizer.Decode(s.ids[:s.pending], false)
	if err != nil {
		return "", err
	}
	text, err := s.tokenizer.Decode(s.ids, false)
	for range utf8.RuneCountInString(old) {
		_, size := utf8.DecodeRuneInString(text)
		text = text[size:]
	}
	return text, err
}
