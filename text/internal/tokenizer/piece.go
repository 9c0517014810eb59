package tokenizer

import (
	"fmt"
	"unicode/utf8"

	"github.com/gerun/gerun/internal/base/limit"
)

// span is a range of bytes in the user's text.
type span struct{ start, end int32 }

// piece is valid UTF-8 that knows where in the user's text each of its bytes came from.
type piece struct {
	text  string
	spans []span
}

// newPiece reads each invalid byte as U+FFFD.
func newPiece(text string) piece {
	b := newBuilder(len(text))
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRuneInString(text[at:])
		b.addRune(r, span{int32(at), int32(at + size)})
		at += size
	}
	return b.piece()
}

func (p piece) slice(start, end int) piece { return piece{p.text[start:end], p.spans[start:end]} }

// origin is where a range of a piece that is not empty came from. An empty range goes with the byte before it.
func (p piece) origin(start, end int) span {
	if start == end {
		return p.spans[max(start-1, 0)]
	}
	return span{p.spans[start].start, p.spans[end-1].end}
}

func (p piece) prepend(prefix string) piece {
	if p.text == "" {
		return p
	}
	b := newBuilder(len(prefix) + len(p.text))
	b.add(prefix, p.spans[0])
	b.keep(p)
	return b.piece()
}

// mapRunes replaces each rune, and drops those for which change is negative.
func (p piece) mapRunes(change func(rune) rune) piece {
	b := newBuilder(len(p.text))
	for at, r := range p.text {
		if changed := change(r); changed >= 0 {
			b.addRune(changed, p.spans[at])
		}
	}
	return b.piece()
}

// replace puts content in the place of each match. As in Hugging Face, it comes from the match's last character.
func (p piece) replace(find finder, content string) (piece, error) {
	if p.text == "" {
		return p, nil
	}
	b, done := newBuilder(len(p.text)), 0
	err := find(p.text, func(start, end int) {
		if len(b.text) <= mostWorkingBytes {
			b.keep(p.slice(done, start))
			b.add(content, p.origin(end, end))
			done = end
		}
	})
	b.keep(p.slice(done, len(p.text)))
	if len(b.text) > mostWorkingBytes {
		return piece{}, errGrowth
	}
	return b.piece(), err
}

// mostWorkingBytes bounds a text between two steps, each of which may multiply its length.
const mostWorkingBytes = 4 * MostBytes

var errGrowth = fmt.Errorf("%w: the tokenizer makes the text longer than %d bytes", limit.ErrExceeded, mostWorkingBytes)

type builder struct {
	text  []byte
	spans []span
}

func newBuilder(size int) builder { return builder{make([]byte, 0, size), make([]span, 0, size)} }

func (b *builder) keep(p piece) {
	b.text, b.spans = append(b.text, p.text...), append(b.spans, p.spans...)
}

func (b *builder) add(text string, from span) {
	b.text = append(b.text, text...)
	b.align(from)
}

func (b *builder) addRune(r rune, from span) {
	b.text = utf8.AppendRune(b.text, r)
	b.align(from)
}

func (b *builder) align(from span) {
	for len(b.spans) < len(b.text) {
		b.spans = append(b.spans, from)
	}
}

func (b *builder) piece() piece { return piece{string(b.text), b.spans} }
