package tokenizer

import (
	"encoding/binary"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// charsmap is SentencePiece's table of replacements: a double-array trie, whose leaves point at strings that end in a zero.
type charsmap struct {
	units        []uint32
	replacements string
}

func readCharsmap(blob []byte) (*charsmap, error) {
	if len(blob) == 0 {
		return &charsmap{}, nil
	}
	if len(blob) < 4 || int64(binary.LittleEndian.Uint32(blob)) > int64(len(blob)-4) {
		return nil, errors.New("its table is cut short")
	}
	size := binary.LittleEndian.Uint32(blob)
	table := &charsmap{make([]uint32, size/4), string(blob[4+size:])}
	if !utf8.ValidString(table.replacements) {
		return nil, errors.New("its replacements are not UTF-8")
	}
	_, err := binary.Decode(blob[4:], binary.LittleEndian, table.units)
	return table, err
}

func (c *charsmap) unit(at uint32) uint32 {
	if at >= uint32(len(c.units)) {
		return 0
	}
	return c.units[at]
}

// lookup returns the replacement for the shortest prefix of key that has one.
func (c *charsmap) lookup(key string) (string, bool) {
	const isValue, hasLeaf = 1 << 31, 1 << 8
	children := func(unit uint32) uint32 { return unit >> 10 << (unit & (1 << 9) >> 6) }
	at := children(c.unit(0))
	for _, label := range []byte(key) {
		at ^= uint32(label)
		unit := c.unit(at)
		if label == 0 || unit&(isValue|0xff) != uint32(label) {
			break
		}
		at ^= children(unit)
		if unit&hasLeaf != 0 {
			start := min(int(c.unit(at)&^isValue), len(c.replacements))
			replacement, _, _ := strings.Cut(c.replacements[start:], "\x00")
			return replacement, utf8.ValidString(replacement)
		}
	}
	return "", false
}

// normalize follows Hugging Face rather than SentencePiece: it replaces a short grapheme whole, and others rune by rune.
func (c *charsmap) normalize(p piece) (piece, error) {
	const longestWhole = 5
	b := newBuilder(len(p.text))
	for at := 0; at < len(p.text); {
		if len(b.text) > mostWorkingBytes {
			return piece{}, errGrowth
		}
		grapheme := p.slice(at, at+graphemeLength(p.text[at:]))
		at += len(grapheme.text)
		if replacement, ok := c.lookup(grapheme.text); ok && len(grapheme.text) <= longestWhole {
			b.addRuneForRune(replacement, grapheme)
			continue
		}
		for i, r := range grapheme.text {
			if replacement, ok := c.lookup(string(r)); ok {
				b.add(replacement, grapheme.spans[i])
			} else {
				b.addRune(r, grapheme.spans[i])
			}
		}
	}
	if len(b.spans) > 0 { // so that Metaspace sees the text's first word as first, whatever was dropped before it
		b.spans[0].start = p.spans[0].start
	}
	return b.piece(), nil
}

// addRuneForRune gives each new rune the origin of the old one in its place, or of the last.
func (b *builder) addRuneForRune(text string, old piece) {
	at := 0
	for _, r := range text {
		b.addRune(r, old.spans[min(at, len(old.text)-1)])
		_, size := utf8.DecodeRuneInString(old.text[at:])
		at += size
	}
}

func graphemeLength(text string) int {
	if len(text) > 1 && text[0] != '\r' && text[0]|text[1] < utf8.RuneSelf {
		return 1
	}
	grapheme, _, _, _ := uniseg.FirstGraphemeClusterInString(text, -1)
	return len(grapheme)
}
