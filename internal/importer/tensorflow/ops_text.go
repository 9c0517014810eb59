package tensorflow

import (
	"unicode/utf8"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/text"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"StringLower":  changeCase(text.LowerASCII, text.LowerUnicode),
		"StringUpper":  changeCase(text.UpperASCII, text.UpperUnicode),
		"StringStrip":  direct(text.EditText{Edit: text.StripSpace}),
		"DecodeBase64": direct(text.EditText{Edit: text.FromBase64}),
		"EncodeBase64": encodeBase64,
		"StringLength": func(n *node) []graph.Port { return n.As(text.TextLength{Characters: countsCharacters(n)}) },
		"Substr": func(n *node) []graph.Port {
			return n.Emit(text.Substring{Characters: countsCharacters(n)}, broadcastTogether(n, n.In(0), n.In(1), n.In(2))...)
		},
		"StringJoin": func(n *node) []graph.Port { return n.As(text.JoinText{Separator: n.Text("separator", "")}) },
		"ReduceJoin": func(n *node) []graph.Port {
			return n.As(text.ReduceText{Separator: n.Text("separator", ""), KeepDims: n.Flag("keep_dims", false)})
		},
		"StringSplit": func(n *node) []graph.Port {
			return n.As(text.SplitText{AnyByte: true, SkipEmpty: n.Flag("skip_empty", true)})
		},
		"StringSplitV2": func(n *node) []graph.Port { return n.As(text.SplitText{MaxSplits: n.Integer("maxsplit", -1)}) },
		"StringNGrams":  stringNGrams,

		"RegexFullMatch":       direct(text.RegexMatch{}),
		"StaticRegexFullMatch": func(n *node) []graph.Port { return n.Emit(text.RegexMatch{}, n.In(0), textConstant(n, "pattern")) },
		"RegexReplace":         func(n *node) []graph.Port { return n.As(regexReplace(n)) },
		"StaticRegexReplace": func(n *node) []graph.Port {
			return n.Emit(regexReplace(n), n.In(0), textConstant(n, "pattern"), textConstant(n, "rewrite"))
		},

		"AsString":                 asString,
		"StringToNumber":           func(n *node) []graph.Port { return n.As(text.ParseNumbers{DType: n.dtype("out_type", tensor.Float32)}) },
		"StringToHashBucket":       hashBuckets(text.MurmurHash),
		"StringToHashBucketFast":   hashBuckets(text.FarmHash),
		"StringToHashBucketStrong": hashBuckets(text.SipHash),

		"UnicodeDecode":            func(n *node) []graph.Port { return unicodeDecode(n)[:2] },
		"UnicodeDecodeWithOffsets": unicodeDecode,
		"UnicodeEncode": func(n *node) []graph.Port {
			n.Ignore("Tsplits")
			n.Choice("output_encoding", "UTF-8")
			return n.As(text.EncodeUTF8{Bad: badCharacters(n)})
		},
	})
}

func textConstant(n *node, name string) graph.Port {
	n.Require(name)
	return n.Const(tensor.Scalar(n.Text(name, "")))
}

func changeCase(ascii, unicode text.TextEdit) mapping {
	return func(n *node) []graph.Port {
		if n.Choice("encoding", "", "utf-8") == "" {
			return n.As(text.EditText{Edit: ascii})
		}
		return n.As(text.EditText{Edit: unicode})
	}
}

func encodeBase64(n *node) []graph.Port {
	if n.Flag("pad", false) {
		return n.As(text.EditText{Edit: text.ToPaddedBase64})
	}
	return n.As(text.EditText{Edit: text.ToBase64})
}

func countsCharacters(n *node) bool { return n.Choice("unit", "BYTE", "UTF8_CHAR") != "BYTE" }

func stringNGrams(n *node) []graph.Port {
	n.Ignore("Tsplits")
	return n.As(text.NGrams{
		Widths: n.Integers("ngram_widths"), Separator: n.Text("separator", ""),
		LeftPad: n.Text("left_pad", ""), RightPad: n.Text("right_pad", ""), Padding: n.Integer("pad_width", 0),
		KeepShort: n.Flag("preserve_short_sequences", false),
	})
}

func regexReplace(n *node) text.RegexReplace {
	return text.RegexReplace{FirstOnly: !n.Flag("replace_global", true)}
}

func asString(n *node) []graph.Port {
	o := text.FormatText{Flag: n.Choice("fill", "", " ", "+", "-", "0"), Width: n.Integer("width", -1), Precision: n.Integer("precision", -1), Verb: 'f'}
	if n.Flag("scientific", false) {
		o.Verb = 'e'
	}
	if n.Flag("shortest", false) {
		o.Verb = 'g'
	}
	return n.As(o)
}

func hashBuckets(hash text.TextHash) mapping {
	const murmurSeed = 0xDECAFCAFFE
	return func(n *node) []graph.Port {
		n.Require("num_buckets")
		o := text.HashBuckets{Hash: hash, Buckets: n.Int64("num_buckets", 0), Key: [2]uint64{murmurSeed}}
		if hash == text.SipHash {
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
	return n.As(text.DecodeUTF8{Bad: badCharacters(n), Splits: n.dtype("Tsplits", tensor.Int64)})
}

func badCharacters(n *node) text.BadCharacters {
	policy := n.Choice("errors", "replace", "ignore", "strict")
	return text.BadCharacters{
		Refuse: policy == "strict", Drop: policy == "ignore",
		Replacement: rune(n.Integer("replacement_char", utf8.RuneError)), Controls: n.Flag("replace_control_characters", false),
	}
}
