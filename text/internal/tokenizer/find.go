package tokenizer

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/rangetable"

	"github.com/gerun/gerun/text/internal/pattern"
)

// finder calls found with each match in a text, in order.
type finder func(text string, found func(start, end int)) error

// patternSpec has one of its two fields.
type patternSpec struct{ String, Regex *string }

func (s patternSpec) finder() (finder, error) {
	switch {
	case s.String != nil && *s.String != "":
		return findString(*s.String), nil
	case s.String != nil:
		return findRegex("")
	case s.Regex != nil:
		return findRegex(*s.Regex)
	}
	return nil, errors.New("it has no pattern")
}

func findRegex(source string) (finder, error) {
	compiled, err := pattern.Compile(source)
	if err != nil {
		return nil, err
	}
	return compiled.Find, nil
}

func findString(wanted string) finder {
	return func(text string, found func(start, end int)) error {
		for at := 0; ; at += len(wanted) {
			gap := strings.Index(text[at:], wanted)
			if gap < 0 {
				return nil
			}
			at += gap
			found(at, at+len(wanted))
		}
	}
}

func findRunes(wanted func(rune) bool) finder {
	return func(text string, found func(start, end int)) error {
		for at, r := range text {
			if wanted(r) {
				found(at, at+utf8.RuneLen(r))
			}
		}
		return nil
	}
}

// isWord is Unicode's \w.
func isWord(r rune) bool {
	return unicode.IsLetter(r) || unicode.In(r, unicode.Nd, unicode.Pc, unicode.M, unicode.Nl, unicode.Other_Alphabetic, unicode.Join_Control)
}

// isPunctuation takes in ASCII's symbols, as BERT does.
func isPunctuation(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsPunct(r) || unicode.IsSymbol(r)
	}
	return unicode.IsPunct(r) && unicode.Is(unicode8, r)
}

// unicode8 is the characters whose category Hugging Face knows, when it looks for punctuation, controls or BERT's accents.
var unicode8 = rangetable.Assigned("8.0.0")
