package tokenizer

import "unicode/utf8"

// addedToken is found in the text before the model sees it.
type addedToken struct {
	ID                                  int `json:"-"`
	Content                             string
	SingleWord                          bool `json:"single_word"`
	Lstrip, Rstrip, Normalized, Special bool
}

type addedTokens struct {
	keys   *trie
	tokens []addedToken
}

func (a *addedTokens) add(key string, token addedToken) {
	a.keys.set(key, len(a.tokens))
	a.tokens = append(a.tokens, token)
}

// split calls found for each added token in p, the leftmost and longest first, and between for the text around them.
func (a *addedTokens) split(p piece, found func(id int, p piece), between func(piece) error) error {
	done := 0
	for at := 0; len(a.tokens) > 0 && at < len(p.text); {
		length, index := a.keys.longest(p.text[at:])
		start, end := at, at+length
		at += max(length, 1)
		if length == 0 {
			continue
		}
		token := a.tokens[index]
		if token.SingleWord && touchesWord(p.text, start, end) {
			continue
		}
		if token.Lstrip && done < start {
			start -= trailingSpace(p.text[done:start])
		}
		end = max(end, done)
		if token.Rstrip {
			end += leadingSpace(p.text[end:])
		}
		if done < start {
			if err := between(p.slice(done, start)); err != nil {
				return err
			}
		}
		found(token.ID, p.slice(start, end))
		done = end
	}
	if done == len(p.text) {
		return nil
	}
	return between(p.slice(done, len(p.text)))
}

func touchesWord(text string, start, end int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:start])
	after, _ := utf8.DecodeRuneInString(text[end:])
	return isWord(before) || isWord(after)
}
