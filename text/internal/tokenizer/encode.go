package tokenizer

import (
	"fmt"

	"github.com/gerun/gerun/internal/base/limit"
)

// MostBytes bounds a text.
const MostBytes = 16 << 20

// Token is an id, with the bytes of the text that it stands for.
type Token struct{ ID, TypeID, Start, End int }

// Encode returns the tokens of one text or a pair. If most is positive, it cuts the texts to fit that many.
func (t *Tokenizer) Encode(texts []string, addSpecial bool, most int) ([]Token, error) {
	template := t.processor.single
	if len(texts) == 2 {
		template = t.processor.pair
	}
	var parts [2][]Token
	for i, text := range texts {
		var err error
		parts[i], err = t.tokenize(text)
		if err != nil {
			return nil, err
		}
	}
	specials := 0
	for _, s := range template {
		if s.special && addSpecial {
			specials++
		}
	}
	if most > 0 {
		if most < specials {
			return nil, fmt.Errorf("%d tokens leave no room for the %d special ones", most, specials)
		}
		if err := t.Truncation.cut(&parts, most-specials); err != nil {
			return nil, err
		}
	}
	tokens := make([]Token, 0, len(parts[0])+len(parts[1])+specials)
	for _, s := range template {
		if !s.special {
			for _, token := range parts[s.id] {
				token.TypeID = s.typeID
				tokens = append(tokens, token)
			}
		} else if addSpecial {
			tokens = append(tokens, Token{ID: s.id, TypeID: s.typeID})
		}
	}
	return tokens, nil
}

func (c Truncation) cut(parts *[2][]Token, room int) error {
	keep := [2]int{len(parts[0]), len(parts[1])}
	excess := keep[0] + keep[1] - room
	if excess <= 0 {
		return nil
	}
	switch c.Strategy {
	case "OnlyFirst":
		keep[0] -= excess
	case "OnlySecond":
		keep[1] -= excess
	case "LongestFirst", "":
		shorter := 0
		if keep[0] > keep[1] {
			shorter = 1
		}
		keep[shorter] = min(keep[shorter], room/2)
		keep[1-shorter] = room - keep[shorter]
	default:
		return fmt.Errorf("the truncation strategy %q is not supported", c.Strategy)
	}
	for i, part := range parts {
		switch {
		case keep[i] < 0:
			return fmt.Errorf("the truncation strategy %s cannot cut %d tokens from a text of %d", c.Strategy, excess, len(part))
		case c.Direction == "Left":
			parts[i] = part[len(part)-keep[i]:]
		default:
			parts[i] = part[:keep[i]]
		}
	}
	return nil
}

// encoder holds the work on one text.
type encoder struct {
	*Tokenizer
	tokens []Token
	// words has a list for each pre-tokenizer to reuse.
	words [][]piece
}

func (t *Tokenizer) tokenize(text string) ([]Token, error) {
	if len(text) > MostBytes {
		return nil, fmt.Errorf("%w: the text is longer than %d bytes", limit.ErrExceeded, MostBytes)
	}
	e := encoder{t, make([]Token, 0, len(text)/3), make([][]piece, len(t.preTokenizers))}
	err := t.raw.split(newPiece(text), e.addToken, func(p piece) error {
		p, err := t.normalize(p)
		if err != nil {
			return err
		}
		return t.normalized.split(p, e.addToken, func(p piece) error { return e.addWords(p, 0) })
	})
	return e.tokens, err
}

func (t *Tokenizer) normalize(p piece) (piece, error) {
	for _, normalize := range t.normalizers {
		var err error
		p, err = normalize(p)
		if err != nil {
			return piece{}, err
		}
		if len(p.text) > mostWorkingBytes {
			return piece{}, errGrowth
		}
	}
	return p, nil
}

func (e *encoder) addToken(id int, p piece) {
	e.tokens = append(e.tokens, Token{ID: id, End: len(p.text)})
	e.place(len(e.tokens)-1, p)
}

// addWords takes a piece through the pre-tokenizers from stage on, and then the model.
func (e *encoder) addWords(p piece, stage int) error {
	if len(p.text) > mostWorkingBytes {
		return errGrowth
	}
	var err error
	if stage == len(e.preTokenizers) {
		before := len(e.tokens)
		e.tokens, err = e.model(e.tokens, p.text)
		for i := before; i < len(e.tokens); i++ {
			e.place(i, p)
		}
		return err
	}
	e.words[stage], err = e.preTokenizers[stage](e.words[stage][:0], p)
	if err != nil {
		return err
	}
	for _, word := range e.words[stage] {
		if err := e.addWords(word, stage+1); err != nil {
			return err
		}
	}
	return nil
}

// place moves a token's offsets from its word to the user's text.
func (e *encoder) place(i int, word piece) {
	token := &e.tokens[i]
	spelling, from := word.text[token.Start:token.End], word.origin(token.Start, token.End)
	token.Start, token.End = int(from.start), int(from.end)
	if e.processor.trimOffsets {
		e.processor.trim(token, spelling, i == 0)
	}
}
