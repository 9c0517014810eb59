package tokenizer

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

type normalizer func(piece) (piece, error)

var forms = map[string]norm.Form{"NFC": norm.NFC, "NFD": norm.NFD, "NFKC": norm.NFKC, "NFKD": norm.NFKD}

func newNormalizers(s *step) ([]normalizer, error) {
	switch s.Type {
	case "NFC", "NFD", "NFKC", "NFKD":
		return []normalizer{unicodeForm(forms[s.Type])}, nil
	case "BertNormalizer":
		return bertNormalizers(s), nil
	case "Lowercase":
		return []normalizer{lowercase}, nil
	case "StripAccents":
		return []normalizer{dropMarks(unicode.IsMark)}, nil
	case "Nmt":
		return []normalizer{mapRunes(cleanNMT)}, nil
	case "Strip":
		return []normalizer{stripSpace(s.StripLeft, s.StripRight)}, nil
	case "Prepend":
		return []normalizer{func(p piece) (piece, error) { return p.prepend(s.Prepend), nil }}, nil
	case "ByteLevel":
		return []normalizer{func(p piece) (piece, error) { return spellBytes(p), nil }}, nil
	case "Replace":
		find, err := s.Pattern.finder()
		return []normalizer{func(p piece) (piece, error) { return p.replace(find, s.Content) }}, err
	case "Precompiled":
		table, err := readCharsmap(s.Charsmap)
		return []normalizer{table.normalize}, err
	}
	return nil, errUnknownType
}

func bertNormalizers(s *step) []normalizer {
	var steps []normalizer
	if trueUnlessSet(s.CleanText) {
		steps = append(steps, mapRunes(cleanBERT))
	}
	if trueUnlessSet(s.HandleChineseChars) {
		steps = append(steps, spaceIdeographs)
	}
	lower := trueUnlessSet(s.Lowercase)
	if s.StripAccents == nil && lower || s.StripAccents != nil && *s.StripAccents {
		steps = append(steps, unicodeForm(norm.NFD), dropMarks(isBERTAccent))
	}
	if lower {
		steps = append(steps, lowercase)
	}
	return steps
}

func mapRunes(change func(rune) rune) normalizer {
	return func(p piece) (piece, error) { return p.mapRunes(change), nil }
}

func isBERTAccent(r rune) bool { return unicode.Is(unicode.Mn, r) && unicode.Is(unicode8, r) }

func dropMarks(isMark func(rune) bool) normalizer {
	return mapRunes(func(r rune) rune {
		if r >= utf8.RuneSelf && isMark(r) {
			return -1
		}
		return r
	})
}

func cleanBERT(r rune) rune {
	switch {
	case ' ' <= r && r <= '~':
		return r
	case r == '\t' || r == '\n' || r == '\r':
		return ' '
	case r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co) && unicode.Is(unicode8, r):
		return -1
	case unicode.IsSpace(r):
		return ' '
	}
	return r
}

func cleanNMT(r rune) rune {
	switch {
	case strings.ContainsRune("\t\n\f\r\u1680\u200b\u200c\u200d\u200e\u200f\u2028\u2029\u2581\ufeff\ufffd", r):
		return ' '
	case 0 < r && r < ' ' || r == 0x7f || r == 0x8f || r == 0x9f:
		return -1
	}
	return r
}

// ideographs are the blocks that BERT's tokenizer takes for Chinese.
var ideographs = &unicode.RangeTable{
	R16: []unicode.Range16{{Lo: 0x3400, Hi: 0x4dbf, Stride: 1}, {Lo: 0x4e00, Hi: 0x9fff, Stride: 1}, {Lo: 0xf900, Hi: 0xfaff, Stride: 1}},
	R32: []unicode.Range32{
		{Lo: 0x20000, Hi: 0x2a6df, Stride: 1}, {Lo: 0x2a700, Hi: 0x2b81f, Stride: 1},
		{Lo: 0x2b920, Hi: 0x2ceaf, Stride: 1}, {Lo: 0x2f800, Hi: 0x2fa1f, Stride: 1},
	},
}

func spaceIdeographs(p piece) (piece, error) {
	b := newBuilder(len(p.text))
	for at, r := range p.text {
		if r >= utf8.RuneSelf && unicode.Is(ideographs, r) {
			b.add(" "+string(r)+" ", p.spans[at])
		} else {
			b.addRune(r, p.spans[at])
		}
	}
	return b.piece(), nil
}

// lowercase heeds no context, so a final sigma is like any other.
func lowercase(p piece) (piece, error) {
	b := newBuilder(len(p.text))
	for at, r := range p.text {
		if r == 'İ' { // the one letter whose lower case is two runes
			b.add("i\u0307", p.spans[at])
		} else {
			b.addRune(unicode.ToLower(r), p.spans[at])
		}
	}
	return b.piece(), nil
}

func stripSpace(left, right bool) normalizer {
	return func(p piece) (piece, error) {
		if left {
			p = p.slice(leadingSpace(p.text), len(p.text))
		}
		if right {
			p = p.slice(0, len(p.text)-trailingSpace(p.text))
		}
		return p, nil
	}
}

func leadingSpace(text string) int {
	return len(text) - len(strings.TrimLeftFunc(text, unicode.IsSpace))
}

func trailingSpace(text string) int {
	return len(text) - len(strings.TrimRightFunc(text, unicode.IsSpace))
}

// unicodeForm works a segment at a time, to know where each came from.
func unicodeForm(form norm.Form) normalizer {
	return func(p piece) (piece, error) {
		if form.QuickSpanString(p.text) == len(p.text) {
			return p, nil
		}
		b := newBuilder(len(p.text))
		for at := 0; at < len(p.text); {
			end := at + form.NextBoundaryInString(p.text[at:], true)
			if changed := form.String(p.text[at:end]); changed != p.text[at:end] {
				b.addNormalized(changed, p.slice(at, end), form)
			} else {
				b.keep(p.slice(at, end))
			}
			at = end
		}
		return b.piece(), nil
	}
}

// addNormalized appends a segment's normal form. Each rune comes from where the first part of its decomposition did.
func (b *builder) addNormalized(normal string, segment piece, form norm.Form) {
	decompose := norm.NFD
	if form == norm.NFKC || form == norm.NFKD {
		decompose = norm.NFKD
	}
	parts := func(r rune) int { return utf8.RuneCountInString(decompose.String(string(r))) }
	var origins []span
	for at, r := range segment.text {
		for range parts(r) {
			origins = append(origins, segment.spans[at])
		}
	}
	next := 0
	for _, r := range normal {
		b.addRune(r, origins[min(next, len(origins)-1)])
		next += parts(r)
	}
}
