package text_test

import (
	"math"
	"testing"

	"github.com/gerun/gerun/internal/ops/text"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestEditText(t *testing.T) {
	edit := func(name string, e text.TextEdit, from, to string) Case {
		return Case{Name: name, Op: text.EditText{Edit: e}, In: Tensors{Scalar(from)}, Want: Tensors{Scalar(to)}}
	}
	Run(t, []Case{
		edit("lower ASCII", text.LowerASCII, "AZ[É\xff", "az[É\xff"),
		edit("upper ASCII", text.UpperASCII, "az{é", "AZ{é"),
		edit("final sigma", text.LowerUnicode, "ΟΔΟΣ", "οδος"),
		edit("sharp s", text.UpperUnicode, "straße", "STRASSE"),
		edit("each character", text.UpperEachCharacter, "ßé", "ßÉ"),
		edit("strip", text.StripSpace, "\t a b\r\n", "a b"),
		edit("to base64", text.ToBase64, "\xfb\xff", "-_8"),
		edit("from padded base64", text.FromBase64, "-_8=", "\xfb\xff"),
		{Name: "other base64", Op: text.EditText{Edit: text.FromBase64}, In: Tensors{Scalar("+/8=")}, Err: "web-safe"},
		{Name: "length", Op: text.TextLength{Characters: true}, In: Tensors{Strings("aé", "")}, Want: Tensors{I32(Shape{2}, 2, 0)}},
		{Name: "bytes", Op: text.Substring{}, In: Tensors{Strings("abc", "abc"), Int64s(-2, 3), Int64s(-1, 1)}, Want: Tensors{Strings("bc", "")}},
		{Name: "characters", Op: text.Substring{Characters: true}, In: Tensors{Strings("éèa"), Int64s(1), Int64s(1)}, Want: Tensors{Strings("è")}},
		{Name: "past the end", Op: text.Substring{}, In: Tensors{Strings("abc"), Int64s(4), Int64s(1)}, Err: "position 4"},
	})
}

func TestJoinAndSplitText(t *testing.T) {
	square := T(Shape{2, 2}, "a", "b", "c", "d")
	Run(t, []Case{
		{Name: "join", Op: text.JoinText{Separator: "-"}, In: Tensors{Scalar("x"), Strings("a", "b")}, Want: Tensors{Strings("x-a", "x-b")}},
		{Name: "join unequal", Op: text.JoinText{}, In: Tensors{Strings("a"), Strings("a", "b")}, Err: "one shape"},
		{Name: "reduce in order", Op: text.ReduceText{}, In: Tensors{square, Int64s(0, 1)}, Want: Tensors{Scalar("acbd")}},
		{Name: "reduce rows", Op: text.ReduceText{KeepDims: true}, In: Tensors{square, Int64s(-1)}, Want: Tensors{T(Shape{2, 1}, "ab", "cd")}},
		{
			Name: "padded n-grams", Op: text.NGrams{Widths: []int{3}, Separator: "_", LeftPad: "<", RightPad: ">", Padding: -1},
			In: Tensors{Strings("a"), Int64s(0, 1, 1)}, Want: Tensors{Strings("<_<_a", "<_a_>", "a_>_>", "<_<_>", "<_>_>"), Int64s(0, 3, 5)},
		},
		{
			Name: "short n-grams", Op: text.NGrams{Widths: []int{3}, KeepShort: true},
			In: Tensors{Strings("a", "b"), Int64s(0, 0, 2)}, Want: Tensors{Strings("ab"), Int64s(0, 0, 1)},
		},
		{Name: "huge n-grams", Op: text.NGrams{Widths: []int{1 << 20}, Padding: -1}, In: Tensors{Strings("a"), Int64s(0, 1)}, Err: "past the limit"},
		{
			Name: "white space", Op: text.SplitText{MaxSplits: 1}, In: Tensors{Strings("", " a  b c "), Scalar("")},
			Want: Tensors{I64(Shape{2, 2}, 1, 0, 1, 1), Strings("a", "b c "), Int64s(2, 2)},
		},
		{
			Name: "any byte", Op: text.SplitText{AnyByte: true}, In: Tensors{Strings("a;,"), Scalar(",;")},
			Want: Tensors{I64(Shape{3, 2}, 0, 0, 0, 1, 0, 2), Strings("a", "", ""), Int64s(1, 3)},
		},
		{
			Name: "into bytes", Op: text.SplitText{AnyByte: true}, In: Tensors{Strings("é"), Scalar("")},
			Want: Tensors{I64(Shape{2, 2}, 0, 0, 0, 1), Strings("\xc3", "\xa9"), Int64s(1, 2)},
		},
	})
}

func TestRegularExpressions(t *testing.T) {
	replacing := func(pattern, rewrite string) Tensors {
		return Tensors{Scalar("abcb"), Scalar(pattern), Scalar(rewrite)}
	}
	Run(t, []Case{
		{Name: "whole", Op: text.RegexMatch{}, In: Tensors{Strings("ab", "abc"), Scalar("a|ab")}, Want: Tensors{tensor.Vector(true, false)}},
		{Name: "bad pattern", Op: text.RegexMatch{}, In: Tensors{Strings("a"), Scalar("(")}, Err: "missing closing"},
		{Name: "groups", Op: text.RegexReplace{}, In: replacing("(b)", `\1x\\$1`), Want: Tensors{Scalar(`abx\$1cbx\$1`)}},
		{Name: "first", Op: text.RegexReplace{FirstOnly: true}, In: replacing("b", ""), Want: Tensors{Scalar("acb")}},
		{Name: "no such group", Op: text.RegexReplace{}, In: replacing("b", `\1`), Err: "backslash"},
	})
}

// The buckets are TensorFlow's.
func TestHashBuckets(t *testing.T) {
	const buckets = 1000003
	in := Tensors{Strings("", "a", "hello world, long one")}
	Run(t, []Case{
		{Name: "farm", Op: text.HashBuckets{Buckets: buckets}, In: in, Want: Tensors{Int64s(377723, 291400, 570726)}},
		{Name: "sip", Op: text.HashBuckets{Hash: text.SipHash, Key: [2]uint64{1, 2}, Buckets: buckets}, In: in, Want: Tensors{Int64s(383377, 332029, 14018)}},
		{
			Name: "murmur", Op: text.HashBuckets{Hash: text.MurmurHash, Key: [2]uint64{0xDECAFCAFFE}, Buckets: buckets},
			In: in, Want: Tensors{Int64s(598820, 789371, 990261)},
		},
		{Name: "no buckets", Op: text.HashBuckets{}, In: in, Err: "0 buckets"},
	})
}

func TestNumbersAsText(t *testing.T) {
	Run(t, []Case{
		{Name: "shortest", Op: text.FormatText{Precision: -1, Verb: 'g'}, In: Tensors{tensor.Vector(1234567.0, 1e5)}, Want: Tensors{Strings("1.23457e+06", "100000")}},
		{
			Name: "zeros", Op: text.FormatText{Flag: "0", Width: 5, Precision: 1, Verb: 'f'},
			In: Tensors{tensor.Vector(-1.5, math.Inf(1))}, Want: Tensors{Strings("-01.5", "  inf")},
		},
		{Name: "left", Op: text.FormatText{Flag: "-", Width: 3}, In: Tensors{Int64s(4)}, Want: Tensors{Strings("4  ")}},
		{
			Name: "floats", Op: text.ParseNumbers{DType: tensor.Float32}, In: Tensors{Strings(" 1.5\n", "0x10", "1e50")},
			Want: Tensors{F32(Shape{3}, 1.5, 16, float32(math.Inf(1)))},
		},
		{Name: "separated digits", Op: text.ParseNumbers{DType: tensor.Float64}, In: Tensors{Strings("1_0")}, Err: `"1_0" is not a valid float64`},
		{Name: "too large", Op: text.ParseNumbers{DType: tensor.Int32}, In: Tensors{Strings("3000000000")}, Err: "not a valid int32"},
	})
}

func TestUnicode(t *testing.T) {
	Run(t, []Case{
		{
			Name: "decode", Op: text.DecodeUTF8{Bad: text.BadCharacters{Replacement: '?'}, Splits: tensor.Int32}, In: Tensors{Strings("é\xe2\x82b", "")},
			Want: Tensors{I32(Shape{3}, 0, 3, 3), I32(Shape{3}, 'é', '?', 'b'), Int64s(0, 2, 4)},
		},
		{Name: "strict", Op: text.DecodeUTF8{Bad: text.BadCharacters{Refuse: true}}, In: Tensors{Strings("\xff")}, Err: "not valid Unicode"},
		{
			Name: "encode", Op: text.EncodeUTF8{Bad: text.BadCharacters{Drop: true}},
			In: Tensors{I32(Shape{3}, 'é', 0xd800, 'b'), Int64s(0, 2, 3)}, Want: Tensors{Strings("é", "b")},
		},
	})
}

func TestTemplate(t *testing.T) {
	RunAndSpoil(t,
		Gives("nested", text.Template{Pieces: []string{"x=", "!"}, Ends: 1}, Tensors{F32(Shape{2, 3}, 0.1, 2, 3, 1e6, 5, 16777216)},
			tensor.Scalar("x=[[0.1 ... 3]\n [1e+06 ... 16777216]]!")),
		Gives("others", text.Template{Pieces: []string{"", " ", " ", ""}, Ends: -1}, Tensors{tensor.Scalar("it's\x01"), tensor.Vector(true, false), F32(Shape{0, 2})},
			tensor.Scalar(`"it\'s\001" [1 0] []`)))
}
