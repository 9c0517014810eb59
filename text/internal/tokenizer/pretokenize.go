package tokenizer

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/rangetable"
)

// preTokenizer appends the words of a piece that is not empty. No word is empty either.
type preTokenizer func(words []piece, p piece) ([]piece, error)

// behavior says what a split does with its delimiters.
type behavior string

const (
	removed            behavior = "Removed"
	isolated           behavior = "Isolated"
	mergedWithPrevious behavior = "MergedWithPrevious"
	mergedWithNext     behavior = "MergedWithNext"
	contiguous         behavior = "Contiguous"
)

func readBehavior(name string) (behavior, error) {
	switch b := behavior(name); b {
	case removed, isolated, mergedWithPrevious, mergedWithNext, contiguous:
		return b, nil
	}
	return "", fmt.Errorf("the behavior %q is not supported", name)
}

// joins reports whether two neighbouring stretches are one word, given whether each is a delimiter.
func (b behavior) joins(previous, next bool) bool {
	return b == mergedWithPrevious && !previous && next || b == mergedWithNext && previous && !next || b == contiguous && previous == next
}

func newPreTokenizers(s *step) ([]preTokenizer, error) {
	atSpaces := split(findRunes(unicode.IsSpace), removed, false)
	switch s.Type {
	case "WhitespaceSplit":
		return []preTokenizer{atSpaces}, nil
	case "Whitespace":
		return []preTokenizer{atSpaces, split(findRunes(isWord), contiguous, false)}, nil
	case "BertPreTokenizer":
		return []preTokenizer{atSpaces, split(findRunes(isPunctuation), isolated, false)}, nil
	case "Punctuation":
		b, err := readBehavior(cmp.Or(s.Behavior, string(isolated)))
		return []preTokenizer{split(findRunes(isPunctuation), b, false)}, err
	case "Digits":
		if s.IndividualDigits {
			return []preTokenizer{split(findRunes(unicode.IsNumber), isolated, false)}, nil
		}
		return []preTokenizer{split(findRunes(unicode.IsNumber), contiguous, false)}, nil
	case "CharDelimiterSplit":
		return []preTokenizer{split(findString(s.Delimiter), removed, false)}, oneCharacter("delimiter", s.Delimiter)
	case "Split":
		find, findErr := s.Pattern.finder()
		b, err := readBehavior(s.Behavior)
		return []preTokenizer{split(find, b, s.Invert)}, cmp.Or(findErr, err)
	case "ByteLevel":
		return byteLevel(s), nil
	case "Metaspace":
		return metaspace(s)
	case "FixedLength":
		return fixedLength(s)
	case "UnicodeScripts":
		return []preTokenizer{splitScripts}, nil
	}
	return nil, errUnknownType
}

func split(find finder, b behavior, invert bool) preTokenizer {
	return func(words []piece, p piece) ([]piece, error) {
		start, done, previous := 0, 0, false
		endWord := func() {
			if start < done && (b != removed || !previous) {
				words = append(words, p.slice(start, done))
			}
			start = done
		}
		stretch := func(end int, delimiter bool) {
			if !b.joins(previous, delimiter) {
				endWord()
			}
			done, previous = end, delimiter
		}
		err := find(p.text, func(matchStart, matchEnd int) {
			if done < matchStart {
				stretch(matchStart, invert)
			}
			stretch(matchEnd, !invert)
		})
		if done < len(p.text) {
			stretch(len(p.text), invert)
		}
		endWord()
		return words, err
	}
}

func byteLevel(s *step) []preTokenizer {
	var steps []preTokenizer
	if trueUnlessSet(s.AddPrefixSpace) {
		steps = append(steps, func(words []piece, p piece) ([]piece, error) {
			if p.text[0] != ' ' {
				p = p.prepend(" ")
			}
			return append(words, p), nil
		})
	}
	if trueUnlessSet(s.UseRegex) {
		steps = append(steps, split(findGPT2Words, isolated, false))
	}
	return append(steps, func(words []piece, p piece) ([]piece, error) { return append(words, spellBytes(p)), nil })
}

// prependScheme also reads older files, which have add_prefix_space instead.
func (s *step) prependScheme() (string, error) {
	scheme := cmp.Or(s.PrependScheme, "always")
	if scheme != "always" && scheme != "first" && scheme != "never" {
		return "", fmt.Errorf("the prepend_scheme %q is not supported", scheme)
	}
	if !trueUnlessSet(s.AddPrefixSpace) {
		scheme = "never"
	}
	return scheme, oneCharacter("replacement", s.Replacement)
}

func metaspace(s *step) ([]preTokenizer, error) {
	scheme, err := s.prependScheme()
	spaces := findString(" ")
	steps := []preTokenizer{func(words []piece, p piece) ([]piece, error) {
		if strings.Contains(p.text, " ") {
			var err error
			p, err = p.replace(spaces, s.Replacement)
			if err != nil {
				return nil, err
			}
		}
		if (scheme == "always" || scheme == "first" && p.spans[0].start == 0) && !strings.HasPrefix(p.text, s.Replacement) {
			p = p.prepend(s.Replacement)
		}
		return append(words, p), nil
	}}
	if trueUnlessSet(s.Split) {
		steps = append(steps, split(findString(s.Replacement), mergedWithNext, false))
	}
	return steps, err
}

func fixedLength(s *step) ([]preTokenizer, error) {
	length := 5
	if s.Length != nil {
		length = *s.Length
	}
	if length < 1 {
		return nil, errors.New("its length must be at least 1")
	}
	return []preTokenizer{func(words []piece, p piece) ([]piece, error) {
		start, count := 0, 0
		for at := range p.text {
			if count == length {
				words = append(words, p.slice(start, at))
				start, count = at, 0
			}
			count++
		}
		return append(words, p.slice(start, len(p.text))), nil
	}}, nil
}

// splitScripts starts a word where the script changes. Spaces go with the word before, and are lost before the first.
func splitScripts(words []piece, p piece) ([]piece, error) {
	var current *unicode.RangeTable
	start := 0
	for at, r := range p.text {
		script := scriptOf(r, current)
		if script == nil || script == current {
			continue
		}
		if current != nil {
			words = append(words, p.slice(start, at))
		}
		start, current = at, script
	}
	if current == nil {
		return words, nil
	}
	return append(words, p.slice(start, len(p.text))), nil
}

// unicode9 is the characters whose script Hugging Face knows.
var unicode9 = rangetable.Assigned("9.0.0")

// scriptOf takes all of Japanese for Han, and a space for no script.
func scriptOf(r rune, likely *unicode.RangeTable) *unicode.RangeTable {
	switch {
	case r == ' ' || !unicode.Is(unicode9, r):
		return nil
	case r == 'ー' || unicode.In(r, unicode.Hiragana, unicode.Katakana):
		return unicode.Han
	case likely != nil && unicode.Is(likely, r):
		return likely
	}
	for _, script := range unicode.Scripts {
		if unicode.Is(script, r) {
			return script
		}
	}
	return nil
}
