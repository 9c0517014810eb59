package ops_test

import (
	"math"
	"testing"

	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func words(values ...string) *tensor.Tensor { return tensor.Vector(values...) }
func longs(values ...int64) *tensor.Tensor  { return tensor.Vector(values...) }

func TestEditText(t *testing.T) {
	edit := func(name string, e ops.TextEdit, from, to string) opstest.Case {
		return opstest.Case{Name: name, Op: ops.EditText{Edit: e}, In: list{scalar(from)}, Want: list{scalar(to)}}
	}
	opstest.Run(t, []opstest.Case{
		edit("lower ASCII", ops.LowerASCII, "AZ[É\xff", "az[É\xff"),
		edit("upper ASCII", ops.UpperASCII, "az{é", "AZ{é"),
		edit("final sigma", ops.LowerUnicode, "ΟΔΟΣ", "οδος"),
		edit("sharp s", ops.UpperUnicode, "straße", "STRASSE"),
		edit("each character", ops.UpperEachCharacter, "ßé", "ßÉ"),
		edit("strip", ops.StripSpace, "\t a b\r\n", "a b"),
		edit("to base64", ops.ToBase64, "\xfb\xff", "-_8"),
		edit("from padded base64", ops.FromBase64, "-_8=", "\xfb\xff"),
		{Name: "other base64", Op: ops.EditText{Edit: ops.FromBase64}, In: list{scalar("+/8=")}, Err: "web-safe"},
		{Name: "length", Op: ops.TextLength{Characters: true}, In: list{words("aé", "")}, Want: list{i32(shape{2}, 2, 0)}},
		{Name: "bytes", Op: ops.Substring{}, In: list{words("abc", "abc"), longs(-2, 3), longs(-1, 1)}, Want: list{words("bc", "")}},
		{Name: "characters", Op: ops.Substring{Characters: true}, In: list{words("éèa"), longs(1), longs(1)}, Want: list{words("è")}},
		{Name: "past the end", Op: ops.Substring{}, In: list{words("abc"), longs(4), longs(1)}, Err: "position 4"},
	})
}

func TestJoinAndSplitText(t *testing.T) {
	square := opstest.T(shape{2, 2}, "a", "b", "c", "d")
	opstest.Run(t, []opstest.Case{
		{Name: "join", Op: ops.JoinText{Separator: "-"}, In: list{scalar("x"), words("a", "b")}, Want: list{words("x-a", "x-b")}},
		{Name: "join unequal", Op: ops.JoinText{}, In: list{words("a"), words("a", "b")}, Err: "one shape"},
		{Name: "reduce in order", Op: ops.ReduceText{}, In: list{square, longs(0, 1)}, Want: list{scalar("acbd")}},
		{Name: "reduce rows", Op: ops.ReduceText{KeepDims: true}, In: list{square, longs(-1)}, Want: list{opstest.T(shape{2, 1}, "ab", "cd")}},
		{
			Name: "padded n-grams", Op: ops.NGrams{Widths: []int{3}, Separator: "_", LeftPad: "<", RightPad: ">", Padding: -1},
			In: list{words("a"), longs(0, 1, 1)}, Want: list{words("<_<_a", "<_a_>", "a_>_>", "<_<_>", "<_>_>"), longs(0, 3, 5)},
		},
		{
			Name: "short n-grams", Op: ops.NGrams{Widths: []int{3}, KeepShort: true},
			In: list{words("a", "b"), longs(0, 0, 2)}, Want: list{words("ab"), longs(0, 0, 1)},
		},
		{Name: "huge n-grams", Op: ops.NGrams{Widths: []int{1 << 20}, Padding: -1}, In: list{words("a"), longs(0, 1)}, Err: "past the limit"},
		{
			Name: "white space", Op: ops.SplitText{MaxSplits: 1}, In: list{words("", " a  b c "), scalar("")},
			Want: list{i64(shape{2, 2}, 1, 0, 1, 1), words("a", "b c "), longs(2, 2)},
		},
		{
			Name: "any byte", Op: ops.SplitText{AnyByte: true}, In: list{words("a;,"), scalar(",;")},
			Want: list{i64(shape{3, 2}, 0, 0, 0, 1, 0, 2), words("a", "", ""), longs(1, 3)},
		},
		{
			Name: "into bytes", Op: ops.SplitText{AnyByte: true}, In: list{words("é"), scalar("")},
			Want: list{i64(shape{2, 2}, 0, 0, 0, 1), words("\xc3", "\xa9"), longs(1, 2)},
		},
	})
}

func TestRegularExpressions(t *testing.T) {
	replacing := func(pattern, rewrite string) list { return list{scalar("abcb"), scalar(pattern), scalar(rewrite)} }
	opstest.Run(t, []opstest.Case{
		{Name: "whole", Op: ops.RegexMatch{}, In: list{words("ab", "abc"), scalar("a|ab")}, Want: list{tensor.Vector(true, false)}},
		{Name: "bad pattern", Op: ops.RegexMatch{}, In: list{words("a"), scalar("(")}, Err: "missing closing"},
		{Name: "groups", Op: ops.RegexReplace{}, In: replacing("(b)", `\1x\\$1`), Want: list{scalar(`abx\$1cbx\$1`)}},
		{Name: "first", Op: ops.RegexReplace{FirstOnly: true}, In: replacing("b", ""), Want: list{scalar("acb")}},
		{Name: "no such group", Op: ops.RegexReplace{}, In: replacing("b", `\1`), Err: "backslash"},
	})
}

// The buckets are TensorFlow's.
func TestHashBuckets(t *testing.T) {
	const buckets = 1000003
	in := list{words("", "a", "hello world, long one")}
	opstest.Run(t, []opstest.Case{
		{Name: "farm", Op: ops.HashBuckets{Buckets: buckets}, In: in, Want: list{longs(377723, 291400, 570726)}},
		{Name: "sip", Op: ops.HashBuckets{Hash: ops.SipHash, Key: [2]uint64{1, 2}, Buckets: buckets}, In: in, Want: list{longs(383377, 332029, 14018)}},
		{
			Name: "murmur", Op: ops.HashBuckets{Hash: ops.MurmurHash, Key: [2]uint64{0xDECAFCAFFE}, Buckets: buckets},
			In: in, Want: list{longs(598820, 789371, 990261)},
		},
		{Name: "no buckets", Op: ops.HashBuckets{}, In: in, Err: "0 buckets"},
	})
}

func TestNumbersAsText(t *testing.T) {
	opstest.Run(t, []opstest.Case{
		{Name: "shortest", Op: ops.FormatText{Precision: -1, Verb: 'g'}, In: list{tensor.Vector(1234567.0, 1e5)}, Want: list{words("1.23457e+06", "100000")}},
		{
			Name: "zeros", Op: ops.FormatText{Flag: "0", Width: 5, Precision: 1, Verb: 'f'},
			In: list{tensor.Vector(-1.5, math.Inf(1))}, Want: list{words("-01.5", "  inf")},
		},
		{Name: "left", Op: ops.FormatText{Flag: "-", Width: 3}, In: list{longs(4)}, Want: list{words("4  ")}},
		{
			Name: "floats", Op: ops.ParseNumbers{DType: tensor.Float32}, In: list{words(" 1.5\n", "0x10", "1e50")},
			Want: list{f32(shape{3}, 1.5, 16, float32(math.Inf(1)))},
		},
		{Name: "separated digits", Op: ops.ParseNumbers{DType: tensor.Float64}, In: list{words("1_0")}, Err: `"1_0" is not a valid float64`},
		{Name: "too large", Op: ops.ParseNumbers{DType: tensor.Int32}, In: list{words("3000000000")}, Err: "not a valid int32"},
	})
}

func TestUnicode(t *testing.T) {
	opstest.Run(t, []opstest.Case{
		{
			Name: "decode", Op: ops.DecodeUTF8{Bad: ops.BadCharacters{Replacement: '?'}, Splits: tensor.Int32}, In: list{words("é\xe2\x82b", "")},
			Want: list{i32(shape{3}, 0, 3, 3), i32(shape{3}, 'é', '?', 'b'), longs(0, 2, 4)},
		},
		{Name: "strict", Op: ops.DecodeUTF8{Bad: ops.BadCharacters{Refuse: true}}, In: list{words("\xff")}, Err: "not valid Unicode"},
		{
			Name: "encode", Op: ops.EncodeUTF8{Bad: ops.BadCharacters{Drop: true}},
			In: list{i32(shape{3}, 'é', 0xd800, 'b'), longs(0, 2, 3)}, Want: list{words("é", "b")},
		},
	})
}
