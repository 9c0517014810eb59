package tokenizer

import (
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"
)

// step is a normalizer, pre-tokenizer, post-processor or decoder as the file has it. Its type says which fields count.
type step struct {
	Type string

	Normalizers, Pretokenizers, Processors, Decoders []step

	Pattern patternSpec
	Content string

	CleanText          *bool `json:"clean_text"`
	HandleChineseChars *bool `json:"handle_chinese_chars"`
	StripAccents       *bool `json:"strip_accents"`
	Lowercase          *bool
	StripLeft          bool `json:"strip_left"`
	StripRight         bool `json:"strip_right"`
	Prepend            string
	Charsmap           []byte `json:"precompiled_charsmap"`

	Behavior         string
	Invert           bool
	AddPrefixSpace   *bool  `json:"add_prefix_space"`
	UseRegex         *bool  `json:"use_regex"`
	PrependScheme    string `json:"prepend_scheme"`
	Replacement      string
	Split            *bool
	Delimiter        string
	IndividualDigits bool `json:"individual_digits"`
	Length           *int

	TrimOffsets   *bool `json:"trim_offsets"`
	Cls, Sep      []json.RawMessage
	Single, Pair  []templateItem
	SpecialTokens map[string]struct{ IDs []uint32 } `json:"special_tokens"`

	Prefix, Suffix string
	Cleanup        *bool
	Start, Stop    int
	PadToken       string `json:"pad_token"`
	WordDelimiter  string `json:"word_delimiter_token"`
}

var errUnknownType = errors.New("this type is not supported")

func trueUnlessSet(flag *bool) bool { return flag == nil || *flag }

func oneCharacter(field, value string) error {
	if utf8.RuneCountInString(value) != 1 {
		return fmt.Errorf("its %s must be one character, not %q", field, value)
	}
	return nil
}

// compile flattens a step and the sequences within it into a list. A nil step is an empty list.
func compile[T any](role string, s *step, children func(*step) []step, build func(*step) ([]T, error)) ([]T, error) {
	if s == nil {
		return nil, nil
	}
	if s.Type != "Sequence" {
		built, err := build(s)
		if err != nil {
			return nil, fmt.Errorf("%s %q: %w", role, s.Type, err)
		}
		return built, nil
	}
	var all []T
	for _, child := range children(s) {
		built, err := compile(role, &child, children, build)
		if err != nil {
			return nil, err
		}
		all = append(all, built...)
	}
	return all, nil
}
