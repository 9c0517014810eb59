package text

import (
	"errors"
	"unicode"
	"unicode/utf8"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// BadCharacters says what becomes of text that is not valid Unicode.
type BadCharacters struct {
	Refuse, Drop bool
	Replacement  rune // unless refused or dropped
	Controls     bool // control characters count as bad too
}

func (b BadCharacters) replace() (r rune, keep bool) {
	if b.Refuse {
		op.Check(errors.New("the text is not valid Unicode"))
	}
	return b.Replacement, !b.Drop
}

// DecodeUTF8 gives the splits that divide the code points by string, the int32 code points, and the offset in bytes of each.
type DecodeUTF8 struct {
	Bad    BadCharacters
	Splits tensor.DType
}

func (DecodeUTF8) Spec() graph.Spec { return graph.Spec{Name: "DecodeUTF8", Inputs: 1, Outputs: 3} }

func (o DecodeUTF8) Infer([]graph.Desc) []graph.Desc {
	return []graph.Desc{graph.Describe(o.Splits, -1), graph.Describe(tensor.Int32, -1), graph.Describe(tensor.Int64, -1)}
}

func (o DecodeUTF8) Run(c *op.Call) error {
	var points []rune
	var offsets []int64
	splits, budget := []int{0}, kit.NewBudget(c)
	for _, s := range op.Values[string](c.In(0)) {
		budget.Spend(len(s), tensor.Int64.Size())
		for at := 0; at < len(s); {
			budget.Poller.Spend(kit.ScatteredCost)
			r, size, valid := nextCharacter(s[at:])
			keep := true
			if !valid || o.Bad.Controls && r < ' ' {
				r, keep = o.Bad.replace()
			}
			if keep {
				points, offsets = append(points, r), append(offsets, int64(at))
			}
			at += size
		}
		splits = append(splits, len(points))
	}
	kit.SetIndices(c, 0, o.Splits, splits, len(splits))
	c.Set(1, tensor.Vector(points...))
	c.Set(2, tensor.Vector(offsets...))
	return nil
}

// nextCharacter takes a sequence that is cut short as one bad character, as Unicode recommends. Go takes each byte as one.
func nextCharacter(s string) (r rune, size int, valid bool) {
	r, size = utf8.DecodeRuneInString(s)
	if r != utf8.RuneError || size > 1 {
		return r, size, true
	}
	for size < len(s) && !utf8.FullRuneInString(s[:size+1]) {
		size++
	}
	return r, size, false
}

// EncodeUTF8 makes a string of each row of code points. Inputs: int32 code points, row splits.
type EncodeUTF8 struct{ Bad BadCharacters }

func (EncodeUTF8) Spec() graph.Spec { return graph.Spec{Name: "EncodeUTF8", Inputs: 2, Outputs: 1} }

func (EncodeUTF8) Infer([]graph.Desc) []graph.Desc { return kit.One(graph.Describe(tensor.String, -1)) }

func (o EncodeUTF8) Run(c *op.Call) error {
	points := op.Values[int32](c.In(0))
	splits := kit.RowSplitsOf(c.In(1), len(points))
	dst := op.Values[string](c.Output(0, tensor.String, len(splits)-1))
	p := kit.NewPoller(c)
	for row := range dst {
		var text []byte
		for _, r := range points[splits[row]:splits[row+1]] {
			p.Spend(kit.FormulaCost)
			keep := true
			if !utf8.ValidRune(r) || unicode.Is(unicode.Noncharacter_Code_Point, r) {
				r, keep = o.Bad.replace()
			}
			if keep {
				text = utf8.AppendRune(text, r)
			}
		}
		dst[row] = string(text)
	}
	return nil
}
