package tensorflow

import (
	"unicode/utf8"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"StringLower":  changeCase(ops.LowerASCII, ops.LowerUnicode),
		"StringUpper":  changeCase(ops.UpperASCII, ops.UpperUnicode),
		"StringStrip":  direct(ops.EditText{Edit: ops.StripSpace}),
		"DecodeBase64": direct(ops.EditText{Edit: ops.FromBase64}),
		"EncodeBase64": encodeBase64,
		"StringLength": func(n *node) []graph.Port { return n.As(ops.TextLength{Characters: countsCharacters(n)}) },
		"Substr": func(n *node) []graph.Port {
			return n.Emit(ops.Substring{Characters: countsCharacters(n)}, broadcastTogether(n, n.In(0), n.In(1), n.In(2))...)
		},
		"StringJoin": func(n *node) []graph.Port { return n.As(ops.JoinText{Separator: n.Text("separator", "")}) },
		"ReduceJoin": func(n *node) []graph.Port {
			return n.As(ops.ReduceText{Separator: n.Text("separator", ""), KeepDims: n.Flag("keep_dims", false)})
		},
		"StringSplit": func(n *node) []graph.Port {
			return n.As(ops.SplitText{AnyByte: true, SkipEmpty: n.Flag("skip_empty", true)})
		},
		"StringSplitV2": func(n *node) []graph.Port { return n.As(ops.SplitText{MaxSplits: n.Integer("maxsplit", -1)}) },
		"StringNGrams":  stringNGrams,

		"RegexFullMatch":       direct(ops.RegexMatch{}),
		"StaticRegexFullMatch": func(n *node) []graph.Port { return n.Emit(ops.RegexMatch{}, n.In(0), textConstant(n, "pattern")) },
		"RegexReplace":         func(n *node) []graph.Port { return n.As(regexReplace(n)) },
		"StaticRegexReplace": func(n *node) []graph.Port {
			return n.Emit(regexReplace(n), n.In(0), textConstant(n, "pattern"), textConstant(n, "rewrite"))
		},

		"AsString":                 asString,
		"StringToNumber":           func(n *node) []graph.Port { return n.As(ops.ParseNumbers{DType: n.dtype("out_type", tensor.Float32)}) },
		"StringToHashBucket":       hashBuckets(ops.MurmurHash),
		"StringToHashBucketFast":   hashBuckets(ops.FarmHash),
		"StringToHashBucketStrong": hashBuckets(ops.SipHash),

		"UnicodeDecode":            func(n *node) []graph.Port { return unicodeDecode(n)[:2] },
		"UnicodeDecodeWithOffsets": unicodeDecode,
		"UnicodeEncode": func(n *node) []graph.Port {
			n.Ignore("Tsplits")
			n.Choice("output_encoding", "UTF-8")
			return n.As(ops.EncodeUTF8{Bad: badCharacters(n)})
		},
	})
}

func textConstant(n *node, name string) graph.Port {
	n.Require(name)
	return n.Const(tensor.Scalar(n.Text(name, "")))
}

func changeCase(ascii, unicode ops.TextEdit) mapping {
	return func(n *node) []graph.Port {
		if n.Choice("encoding", "", "utf-8") == "" {
			return n.As(ops.EditText{Edit: ascii})
		}
		return n.As(ops.EditText{Edit: unicode})
	}
}

func encodeBase64(n *node) []graph.Port {
	if n.Flag("pad", false) {
		return n.As(ops.EditText{Edit: ops.ToPaddedBase64})
	}
	return n.As(ops.EditText{Edit: ops.ToBase64})
}

func countsCharacters(n *node) bool { return n.Choice("unit", "BYTE", "UTF8_CHAR") != "BYTE" }

func stringNGrams(n *node) []graph.Port {
	n.Ignore("Tsplits")
	return n.As(ops.NGrams{
		Widths: n.Integers("ngram_widths"), Separator: n.Text("separator", ""),
		LeftPad: n.Text("left_pad", ""), RightPad: n.Text("right_pad", ""), Padding: n.Integer("pad_width", 0),
		KeepShort: n.Flag("preserve_short_sequences", false),
	})
}

func regexReplace(n *node) ops.RegexReplace {
	return ops.RegexReplace{FirstOnly: !n.Flag("replace_global", true)}
}

func asString(n *node) []graph.Port {
	o := ops.FormatText{Flag: n.Choice("fill", "", " ", "+", "-", "0"), Width: n.Integer("width", -1), Precision: n.Integer("precision", -1), Verb: 'f'}
	if n.Flag("scientific", false) {
		o.Verb = 'e'
	}
	if n.Flag("shortest", false) {
		o.Verb = 'g'
	}
	return n.As(o)
}

func hashBuckets(hash ops.TextHash) mapping {
	const murmurSeed = 0xDECAFCAFFE
	return func(n *node) []graph.Port {
		n.Require("num_buckets")
		o := ops.HashBuckets{Hash: hash, Buckets: n.Int64("num_buckets", 0), Key: [2]uint64{murmurSeed}}
		if hash == ops.SipHash {
			key := n.Int64s("key")
			if len(key) != 2 {
				return n.Fail("the key must be two integers")
			}
			o.Key = [2]uint64{uint64(key[0]), uint64(key[1])}
		}
		return n.As(o)
	}
}

func unicodeDecode(n *node) []graph.Port {
	n.Choice("input_encoding", "UTF-8", "utf-8", "UTF8", "utf8")
	return n.As(ops.DecodeUTF8{Bad: badCharacters(n), Splits: n.dtype("Tsplits", tensor.Int64)})
}

func badCharacters(n *node) ops.BadCharacters {
	policy := n.Choice("errors", "replace", "ignore", "strict")
	return ops.BadCharacters{
		Refuse: policy == "strict", Drop: policy == "ignore",
		Replacement: rune(n.Integer("replacement_char", utf8.RuneError)), Controls: n.Flag("replace_control_characters", false),
	}
}
