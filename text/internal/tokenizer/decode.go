package tokenizer

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// decoder turns tokens into the parts of a text. It may write to its argument.
type decoder func(tokens []string) ([]string, error)

func newDecoders(s *step) ([]decoder, error) {
	switch s.Type {
	case "ByteLevel":
		return []decoder{readBytes}, nil
	case "ByteFallback":
		return []decoder{joinByteTokens}, nil
	case "Fuse":
		return []decoder{func(tokens []string) ([]string, error) { return []string{strings.Join(tokens, "")}, nil }}, nil
	case "Replace":
		find, err := s.Pattern.finder()
		return []decoder{replaceInTokens(find, s.Content)}, err
	case "Strip":
		return []decoder{eachToken(s.strip)}, oneCharacter("content", s.Content)
	case "WordPiece":
		return []decoder{eachToken(s.joinWordPiece)}, nil
	case "Metaspace":
		scheme, err := s.prependScheme()
		return []decoder{eachToken(func(token string, first, _ bool) string {
			return spaceFor(s.Replacement, token, first && scheme != "never")
		})}, err
	case "BPEDecoder":
		return []decoder{eachToken(func(token string, _, last bool) string { return spaceFor(s.Suffix, token, last) })}, nil
	case "CTC":
		return []decoder{s.collapseCTC}, nil
	}
	return nil, errUnknownType
}

func eachToken(change func(token string, first, last bool) string) decoder {
	return func(tokens []string) ([]string, error) {
		for i, token := range tokens {
			tokens[i] = change(token, i == 0, i == len(tokens)-1)
		}
		return tokens, nil
	}
}

// spaceFor turns a mark into a space, or at the edge of the text into nothing.
func spaceFor(mark, token string, atEdge bool) string {
	if atEdge {
		return strings.ReplaceAll(token, mark, "")
	}
	return strings.ReplaceAll(token, mark, " ")
}

func replaceInTokens(find finder, content string) decoder {
	return func(tokens []string) ([]string, error) {
		for i, token := range tokens {
			replaced, err := newPiece(token).replace(find, content)
			if err != nil {
				return nil, err
			}
			tokens[i] = replaced.text
		}
		return tokens, nil
	}
}

func (s *step) strip(token string, _, _ bool) string {
	for range min(s.Start, len(token)) {
		token = strings.TrimPrefix(token, s.Content)
	}
	for range min(s.Stop, len(token)) {
		token = strings.TrimSuffix(token, s.Content)
	}
	return token
}

func (s *step) joinWordPiece(token string, first, _ bool) string {
	if !first {
		rest, continues := strings.CutPrefix(token, s.Prefix)
		token = rest
		if !continues {
			token = " " + rest
		}
	}
	if trueUnlessSet(s.Cleanup) {
		return cleanUp(token)
	}
	return token
}

// cleanUp closes the gaps before English punctuation and contractions.
func cleanUp(token string) string {
	for _, change := range [][2]string{
		{" .", "."}, {" ?", "?"}, {" !", "!"}, {" ,", ","}, {" ' ", "'"}, {" n't", "n't"}, {" 'm", "'m"},
		{" do not", " don't"}, {" 's", "'s"}, {" 've", "'ve"}, {" 're", "'re"},
	} {
		token = strings.ReplaceAll(token, change[0], change[1])
	}
	return token
}

func (s *step) collapseCTC(tokens []string) ([]string, error) {
	tokens = slices.Compact(tokens)
	for i, token := range tokens {
		tokens[i] = strings.ReplaceAll(token, s.PadToken, "")
		if trueUnlessSet(s.Cleanup) {
			tokens[i] = strings.ReplaceAll(cleanUp(tokens[i]), s.WordDelimiter, " ")
		}
	}
	return slices.DeleteFunc(tokens, func(token string) bool { return token == "" }), nil
}

// byteOfToken reads a token such as <0x0A>.
func byteOfToken(token string) (byte, bool) {
	if len(token) != len("<0x00>") || !strings.HasPrefix(token, "<0x") || token[5] != '>' {
		return 0, false
	}
	value, err := strconv.ParseUint(token[3:5], 16, 8)
	return byte(value), err == nil
}

// joinByteTokens reads each run of byte tokens as UTF-8. If a run is not, each of its bytes is U+FFFD.
func joinByteTokens(tokens []string) ([]string, error) {
	var parts []string
	var run []byte
	endRun := func() {
		if !utf8.Valid(run) {
			parts = append(parts, slices.Repeat([]string{string(utf8.RuneError)}, len(run))...)
		} else if len(run) > 0 {
			parts = append(parts, string(run))
		}
		run = run[:0]
	}
	for _, token := range tokens {
		if b, ok := byteOfToken(token); ok {
			run = append(run, b)
			continue
		}
		endRun()
		parts = append(parts, token)
	}
	endRun()
	return parts, nil
}

// Decode returns the text of ids. It skips those that are not in the vocabulary.
func (t *Tokenizer) Decode(ids []int, keepSpecial bool) (string, error) {
	tokens := make([]string, 0, len(ids))
	for _, id := range ids {
		if token, ok := t.spellings[id]; ok && (keepSpecial || !t.special[token]) {
			tokens = append(tokens, token)
		}
	}
	if t.decoders == nil {
		return strings.Join(tokens, " "), nil
	}
	for _, decode := range t.decoders {
		var err error
		tokens, err = decode(tokens)
		if err != nil {
			return "", err
		}
	}
	return strings.Join(tokens, ""), nil
}
