package text

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

// mapText sets the output to f of each string of the first input.
func mapText[T string | bool | int32 | int64](c *op.Call, f func(string) T) {
	src, dst := op.Values[string](c.In(0)), op.Values[T](c.Output(0, tensor.DTypeOf[T](), c.In(0).Shape()...))
	budget := kit.NewBudget(c)
	made, _ := any(dst).([]string)
	for i, s := range src {
		dst[i] = f(s)
		switch {
		case made == nil:
		case made[i] == s:
			made[i] = s // not a copy
		default:
			budget.Spend(1, len(made[i]))
		}
		budget.Poller.Spend(kit.TextCost(s))
	}
}

const asciiSpace = " \t\n\v\f\r"

// TextEdit is a change to a string.
type TextEdit uint8

// The edits. Base64 is the kind for URLs; decoding takes it with or without padding.
const (
	LowerASCII TextEdit = iota
	UpperASCII
	LowerUnicode
	UpperUnicode
	LowerEachCharacter // whatever its neighbours, and never into several
	UpperEachCharacter
	StripSpace
	ToBase64
	ToPaddedBase64
	FromBase64
)

// EditText changes each string of x.
type EditText struct{ Edit TextEdit }

func (EditText) Spec() graph.Spec { return graph.Spec{Name: "EditText", Inputs: 1, Outputs: 1} }

func (EditText) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].Like()) }

func (o EditText) Run(c *op.Call) error {
	mapText(c, o.Edit.function())
	return nil
}

func (e TextEdit) function() func(string) string {
	switch e {
	case LowerASCII:
		return func(s string) string { return flipLetters(s, 'A') }
	case UpperASCII:
		return func(s string) string { return flipLetters(s, 'a') }
	case LowerUnicode:
		return cases.Lower(language.Und).String
	case UpperUnicode:
		return cases.Upper(language.Und).String
	case LowerEachCharacter:
		return strings.ToLower
	case UpperEachCharacter:
		return strings.ToUpper
	case StripSpace:
		return func(s string) string { return strings.Trim(s, asciiSpace) }
	case ToBase64:
		return func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) }
	case ToPaddedBase64:
		return func(s string) string { return base64.URLEncoding.EncodeToString([]byte(s)) }
	default:
		return fromBase64
	}
}

// flipLetters changes the case of the 26 letters from first on. It works on bytes, since s need not be UTF-8.
func flipLetters(s string, first byte) string {
	flipped := []byte(s)
	for i, b := range flipped {
		if b-first < 26 {
			flipped[i] ^= 'a' - 'A'
		}
	}
	return string(flipped)
}

func fromBase64(s string) string {
	data, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(s, "=\r\n"))
	if err != nil {
		op.Check(fmt.Errorf("want web-safe base64, which has - and _ in place of + and /: %w", err))
	}
	return string(data)
}

// TextLength gives the length of each string of x, as int32.
type TextLength struct{ Characters bool } // count UTF-8 characters, not bytes

func (TextLength) Spec() graph.Spec { return graph.Spec{Name: "TextLength", Inputs: 1, Outputs: 1} }

func (TextLength) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].As(tensor.Int32)) }

func (o TextLength) Run(c *op.Call) error {
	mapText(c, func(s string) int32 { return int32(lengthOfText(s, o.Characters)) })
	return nil
}

func lengthOfText(s string, characters bool) int {
	length := len(s)
	for i := 0; characters && i < len(s); i++ {
		if !utf8.RuneStart(s[i]) {
			length--
		}
	}
	return length
}

// Substring cuts a part from each string. Inputs: x, start, length, all of one shape. A negative start counts
// from the end. A negative length takes all remaining bytes, but no characters.
type Substring struct{ Characters bool } // count UTF-8 characters, not bytes

func (Substring) Spec() graph.Spec { return graph.Spec{Name: "Substring", Inputs: 3, Outputs: 1} }

func (Substring) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].Like()) }

func (o Substring) Run(c *op.Call) error {
	x, starts, lengths := c.In(0), kit.AppendInts(nil, c.In(1)), kit.AppendInts(nil, c.In(2))
	if len(starts) != x.Len() || len(lengths) != x.Len() {
		return errors.New("want a start and a length for each string")
	}
	dst, p := op.Values[string](c.Output(0, tensor.String, x.Shape()...)), kit.NewPoller(c)
	for i, s := range op.Values[string](x) {
		p.Spend(kit.TextCost(s))
		start, length, whole := starts[i], lengths[i], lengthOfText(s, o.Characters)
		if start < -whole || start > whole {
			return kit.Misfit("position %d is out of range for string %d, whose length is %d", start, i, whole)
		}
		if start < 0 {
			start += whole
		}
		if length < 0 && !o.Characters {
			length = whole
		}
		s = s[o.offset(s, start):]
		dst[i] = s[:o.offset(s, length)]
	}
	return nil
}

// offset returns the byte that follows count units of s, or all of them.
func (o Substring) offset(s string, count int) (at int) {
	if !o.Characters {
		return min(count, len(s))
	}
	for ; count > 0 && at < len(s); count-- {
		for at++; at < len(s) && !utf8.RuneStart(s[at]); {
			at++
		}
	}
	return at
}
