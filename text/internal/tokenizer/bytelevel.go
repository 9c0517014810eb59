package tokenizer

import (
	"strings"
	"unicode"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
)

// A byte-level vocabulary spells each byte as a visible rune: itself where it is one, and otherwise the next from U+0100.
var runeOfByte, byteOfRune = func() (runes [256]rune, bytes map[rune]byte) {
	bytes = map[rune]byte{}
	spare := rune(len(runes))
	for b := range rune(len(runes)) {
		runes[b] = b
		if b == ' ' || !unicode.IsPrint(b) {
			runes[b] = spare
			spare++
		}
		bytes[runes[b]] = byte(b)
	}
	return runes, bytes
}()

func spellBytes(p piece) piece {
	size := 0
	for _, b := range []byte(p.text) {
		size += utf8.RuneLen(runeOfByte[b])
	}
	if size == len(p.text) {
		return p
	}
	b := newBuilder(size)
	for at := range len(p.text) {
		b.addRune(runeOfByte[p.text[at]], p.spans[at])
	}
	return b.piece()
}

// readBytes undoes spellBytes. A token with a rune outside the alphabet, as an added one may have, stands for itself.
func readBytes(tokens []string) ([]string, error) {
	var bytes []byte
	for _, token := range tokens {
		start := len(bytes)
		for _, r := range token {
			b, ok := byteOfRune[r]
			if !ok {
				bytes = append(bytes[:start], token...)
				break
			}
			bytes = append(bytes, b)
		}
	}
	text, err := encoding.UTF8.NewDecoder().Bytes(bytes)
	return []string{string(text)}, err
}

// findGPT2Words matches 's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+, the pattern that ByteLevel implies.
func findGPT2Words(text string, found func(start, end int)) error {
	for at := 0; at < len(text); {
		end := at + gpt2WordLength(text[at:])
		found(at, end)
		at = end
	}
	return nil
}

func gpt2WordLength(text string) int {
	if text[0] == '\'' {
		for _, ending := range []string{"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"} {
			if strings.HasPrefix(text, ending) {
				return len(ending)
			}
		}
	}
	word := strings.TrimPrefix(text, " ")
	if first, _ := utf8.DecodeRuneInString(word); word != "" && !unicode.IsSpace(first) {
		letter, number := unicode.IsLetter(first), unicode.IsNumber(first)
		return len(text) - len(strings.TrimLeftFunc(word, func(r rune) bool {
			return unicode.IsLetter(r) == letter && unicode.IsNumber(r) == number && !unicode.IsSpace(r)
		}))
	}
	spaces := leadingSpace(text)
	if _, last := utf8.DecodeLastRuneInString(text[:spaces]); last < spaces && spaces < len(text) {
		return spaces - last
	}
	return spaces
}
