package tokenizer

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// templateItem has one of its two fields.
type templateItem struct {
	Sequence, SpecialToken *struct {
		ID     string
		TypeID int `json:"type_id"`
	}
}

// slot is a place in a template: for a special token, or else for the first or the second text.
type slot struct {
	special bool
	// id is the token's, or the text's index.
	id, typeID int
}

// processor is a post-processor: templates for one text and for two, or a rule for offsets, or both.
type processor struct {
	single, pair                []slot
	trimOffsets, addPrefixSpace bool
}

func newProcessors(s *step) ([]processor, error) {
	switch s.Type {
	case "ByteLevel":
		return []processor{{trimOffsets: trueUnlessSet(s.TrimOffsets), addPrefixSpace: trueUnlessSet(s.AddPrefixSpace)}}, nil
	case "BertProcessing", "RobertaProcessing":
		_, clsID, clsErr := readPair[string, uint32](s.Cls)
		_, sepID, sepErr := readPair[string, uint32](s.Sep)
		cls, sep := slot{true, int(clsID), 0}, slot{true, int(sepID), 0}
		p := processor{single: []slot{cls, {}, sep}, pair: []slot{cls, {}, sep, {id: 1, typeID: 1}, {true, sep.id, 1}}}
		if s.Type == "RobertaProcessing" {
			p.pair = []slot{cls, {}, sep, sep, {id: 1}, sep}
			p.trimOffsets, p.addPrefixSpace = trueUnlessSet(s.TrimOffsets), trueUnlessSet(s.AddPrefixSpace)
		}
		return []processor{p}, cmp.Or(clsErr, sepErr)
	case "TemplateProcessing":
		single, singleErr := s.template(s.Single, "A")
		pair, pairErr := s.template(s.Pair, "AB")
		return []processor{{single: single, pair: pair}}, cmp.Or(singleErr, pairErr)
	}
	return nil, errUnknownType
}

// template reads items, in which each text goes by a letter of names.
func (s *step) template(items []templateItem, names string) ([]slot, error) {
	slots := []slot{}
	for _, item := range items {
		switch {
		case item.Sequence != nil && len(item.Sequence.ID) == 1 && strings.Contains(names, item.Sequence.ID):
			slots = append(slots, slot{false, strings.Index(names, item.Sequence.ID), item.Sequence.TypeID})
		case item.SpecialToken != nil:
			token, ok := s.SpecialTokens[item.SpecialToken.ID]
			if !ok {
				return nil, fmt.Errorf("its special token %q is not defined", item.SpecialToken.ID)
			}
			for _, id := range token.IDs {
				slots = append(slots, slot{true, int(id), item.SpecialToken.TypeID})
			}
		default:
			return nil, errors.New("an item is neither a special token nor one of the texts")
		}
	}
	return slots, nil
}

// combine makes one processor of a sequence. Without a template, two texts follow each other.
func combine(processors []processor) (processor, error) {
	var all processor
	for _, p := range processors {
		if p.single != nil && all.single != nil {
			return all, errors.New("post-processor: more than one template is not supported")
		}
		if p.single != nil {
			all.single, all.pair = p.single, p.pair
		}
		if p.trimOffsets {
			all.trimOffsets, all.addPrefixSpace = true, p.addPrefixSpace
		}
	}
	if all.single == nil {
		all.single, all.pair = []slot{{}}, []slot{{}, {id: 1, typeID: 1}}
	}
	return all, nil
}

// trim takes the spaces that a token is spelled with out of its offsets.
func (p *processor) trim(token *Token, spelling string, first bool) {
	isSpace := func(r rune) bool { return r == runeOfByte[' '] || unicode.IsSpace(r) }
	count := utf8.RuneCountInString(spelling)
	leading := count - utf8.RuneCountInString(strings.TrimLeftFunc(spelling, isSpace))
	trailing := count - utf8.RuneCountInString(strings.TrimRightFunc(spelling, isSpace))
	if leading == 1 && p.addPrefixSpace && (first || token.Start == 0) {
		leading = 0 // that space may not be in the text
	}
	token.Start = min(token.Start+leading, token.End)
	if token.End >= trailing {
		token.End = max(token.End-trailing, token.Start)
	}
}
