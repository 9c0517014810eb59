// Package pattern matches the regular expressions of tokenizer files, which are written for Oniguruma.
package pattern

import (
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2"

	"github.com/gerun/gerun/internal/base/limit"
)

const (
	mostBytes = 1 << 16
	// patience ends one match of a pattern that backtracks without end.
	patience = 10 * time.Second
)

// Pattern is safe for concurrent use.
type Pattern struct{ regexp *regexp2.Regexp }

// Compile reads a pattern in Oniguruma's syntax.
func Compile(source string) (*Pattern, error) {
	if len(source) > mostBytes {
		return nil, fmt.Errorf("the pattern is longer than %d bytes", mostBytes)
	}
	translated, err := translate(source)
	if err != nil {
		return nil, fmt.Errorf("pattern %q: %w", source, err)
	}
	regexp, err := regexp2.Compile(translated, regexp2.Multiline)
	if err != nil {
		return nil, err
	}
	regexp.MatchTimeout = patience
	return &Pattern{regexp}, nil
}

// Find calls found with the byte offsets of each match in text, which must be valid UTF-8.
func (p *Pattern) Find(text string, found func(start, end int)) error {
	runes := []rune(text)
	index, offset := 0, 0
	offsetOf := func(target int) int {
		for ; index < target; index++ {
			offset += utf8.RuneLen(runes[index])
		}
		return offset
	}
	lastEnd := -1
	match, err := p.regexp.FindRunesMatch(runes)
	for ; match != nil; match, err = p.regexp.FindNextMatch(match) {
		end := match.Index + match.Length
		if end != lastEnd { // Oniguruma skips an empty match that touches the one before
			found(offsetOf(match.Index), offsetOf(end))
		}
		lastEnd = end
	}
	if err != nil { // a timeout, whose own message quotes the whole text
		return fmt.Errorf("%w: the tokenizer's pattern took more than %v for one match", limit.ErrExceeded, patience)
	}
	return nil
}
