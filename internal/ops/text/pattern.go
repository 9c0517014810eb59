package text

import (
	"io"
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"github.com/gerun/gerun/internal/ops/kit"
)

// pattern is a regular expression whose searches can be cancelled. Package regexp cannot be interrupted,
// but it can take its text from a reader, which can. That is slower, so short texts go the plain way.
type pattern struct {
	plain *regexp.Regexp
	// later finds a match after the text's first character, which it needs to see for ^ and \b.
	later *regexp.Regexp
	cost  int // of one byte, at worst
}

// compilePattern takes RE2's syntax. Of the matches that start first, the pattern prefers the longest or else Perl's.
func compilePattern(source string, longest bool) (*pattern, error) {
	plain, err := regexp.Compile(source)
	if err != nil {
		return nil, err
	}
	parsed, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, err
	}
	later, err := regexp.Compile("(?s:.)(" + parsed.String() + ")") // the source itself might end within \Q
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return nil, err
	}
	if longest {
		plain.Longest()
		later.Longest()
	}
	return &pattern{plain, later, kit.ScatteredCost * len(program.Inst)}, nil
}

// isShort reports whether all searches in s are over soon. There may be one to its end from each byte.
func (e *pattern) isShort(s string) bool {
	const mostBytes = 4 << 10
	return len(s) <= mostBytes && len(s)*e.cost <= kit.PollInterval
}

// matches yields the bounds of each match and its groups, as Regexp.FindAllStringSubmatchIndex does.
func (e *pattern) matches(p *kit.Poller, s string, firstOnly bool) iter.Seq[[]int] {
	if e.isShort(s) {
		p.Spend(len(s) * e.cost)
		count := -1
		if firstOnly {
			count = 1
		}
		return slices.Values(e.plain.FindAllStringSubmatchIndex(s, count))
	}
	return func(yield func([]int) bool) {
		for at, previousEnd := 0, -1; at <= len(s); {
			match := e.search(p, s, at)
			if match == nil {
				return
			}
			end := match[1]
			// An empty match right after another does not count.
			if end != previousEnd && (!yield(match) || firstOnly) {
				return
			}
			previousEnd = end
			if end > at {
				at = end
			} else {
				_, size := utf8.DecodeRuneInString(s[at:])
				at += max(size, 1)
			}
		}
	}
}

// search returns the first match from byte at on, or nil.
func (e *pattern) search(p *kit.Poller, s string, at int) []int {
	if at == 0 {
		return e.plain.FindReaderSubmatchIndex(&pollingReader{s, e.cost, p})
	}
	// The last byte of a character reads as a bad one, which is no more a letter or a line's end than that is.
	match := e.later.FindReaderSubmatchIndex(&pollingReader{s[at-1:], e.cost, p})
	if match == nil {
		return nil
	}
	for i, bound := range match {
		if bound >= 0 {
			match[i] += at - 1
		}
	}
	return match[2:]
}

type pollingReader struct {
	rest   string
	cost   int
	poller *kit.Poller
}

func (t *pollingReader) ReadRune() (rune, int, error) {
	if t.rest == "" {
		return 0, 0, io.EOF
	}
	t.poller.Spend(t.cost)
	r, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return r, size, nil
}
