package tensorflow

import (
	"unicode/utf8"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/tensorflow/tfpb"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"StringLower":  changeCase(ops.LowerASCII, ops.LowerUnicode),
		"StringUpper":  changeCase(ops.UpperASCII, ops.UpperUnicode),
		"StringStrip":  direct(ops.EditText{Edit: ops.StripSpace}),
		"DecodeBase64": direct(ops.EditText{Edit: ops.FromBase64}),
		"EncodeBase64": encodeBase64,
		"StringLength": func(n *node) []graph.Port { return n.as(ops.TextLength{Characters: countsCharacters(n)}) },
		"Substr": func(n *node) []graph.Port {
			return n.Emit(ops.Substring{Characters: countsCharacters(n)}, broadcastTogether(n, n.In(0), n.In(1), n.In(2))...)
		},
		"StringJoin": func(n *node) []graph.Port { return n.as(ops.JoinText{Separator: n.text("separator", "")}) },
		"ReduceJoin": func(n *node) []graph.Port {
			return n.as(ops.ReduceText{Separator: n.text("separator", ""), KeepDims: n.flag("keep_dims", false)})
		},
		"StringSplit": func(n *node) []graph.Port {
			return n.as(ops.SplitText{AnyByte: true, SkipEmpty: n.flag("skip_empty", true)})
		},
		"StringSplitV2": func(n *node) []graph.Port { return n.as(ops.SplitText{MaxSplits: n.integer("maxsplit", -1)}) },
		"StringNGrams":  stringNGrams,

		"RegexFullMatch":       direct(ops.RegexMatch{}),
		"StaticRegexFullMatch": func(n *node) []graph.Port { return n.Emit(ops.RegexMatch{}, n.In(0), textConstant(n, "pattern")) },
		"RegexReplace":         func(n *node) []graph.Port { return n.as(regexReplace(n)) },
		"StaticRegexReplace": func(n *node) []graph.Port {
			return n.Emit(regexReplace(n), n.In(0), textConstant(n, "pattern"), textConstant(n, "rewrite"))
		},

		"AsString":                 asString,
		"StringToNumber":           func(n *node) []graph.Port { return n.as(ops.ParseNumbers{DType: n.dtype("out_type", tensor.Float32)}) },
		"StringToHashBucket":       hashBuckets(ops.MurmurHash),
		"StringToHashBucketFast":   hashBuckets(ops.FarmHash),
		"StringToHashBucketStrong": hashBuckets(ops.SipHash),

		"UnicodeDecode":            func(n *node) []graph.Port { return unicodeDecode(n)[:2] },
		"UnicodeDecodeWithOffsets": unicodeDecode,
		"UnicodeEncode": func(n *node) []graph.Port {
			n.ignore("Tsplits")
			n.choice("output_encoding", "UTF-8")
			return n.as(ops.EncodeUTF8{Bad: badCharacters(n)})
		},
	})
}

func textConstant(n *node, name string) graph.Port {
	n.require(name)
	return n.Const(tensor.Scalar(n.text(name, "")))
}

func changeCase(ascii, unicode ops.TextEdit) mapping {
	return func(n *node) []graph.Port {
		if n.choice("encoding", "", "utf-8") == "" {
			return n.as(ops.EditText{Edit: ascii})
		}
		return n.as(ops.EditText{Edit: unicode})
	}
}

func encodeBase64(n *node) []graph.Port {
	if n.flag("pad", false) {
		return n.as(ops.EditText{Edit: ops.ToPaddedBase64})
	}
	return n.as(ops.EditText{Edit: ops.ToBase64})
}

func countsCharacters(n *node) bool { return n.choice("unit", "BYTE", "UTF8_CHAR") != "BYTE" }

func stringNGrams(n *node) []graph.Port {
	n.ignore("Tsplits")
	return n.as(ops.NGrams{
		Widths: n.integers("ngram_widths"), Separator: n.text("separator", ""),
		LeftPad: n.text("left_pad", ""), RightPad: n.text("right_pad", ""), Padding: n.integer("pad_width", 0),
		KeepShort: n.flag("preserve_short_sequences", false),
	})
}

func regexReplace(n *node) ops.RegexReplace {
	return ops.RegexReplace{FirstOnly: !n.flag("replace_global", true)}
}

func asString(n *node) []graph.Port {
	o := ops.FormatText{Flag: n.choice("fill", "", " ", "+", "-", "0"), Width: n.integer("width", -1), Precision: n.integer("precision", -1), Verb: 'f'}
	if n.flag("scientific", false) {
		o.Verb = 'e'
	}
	if n.flag("shortest", false) {
		o.Verb = 'g'
	}
	return n.as(o)
}

func hashBuckets(hash ops.TextHash) mapping {
	const murmurSeed = 0xDECAFCAFFE
	return func(n *node) []graph.Port {
		n.require("num_buckets")
		o := ops.HashBuckets{Hash: hash, Buckets: wideInteger(n, "num_buckets"), Key: [2]uint64{murmurSeed}}
		if hash == ops.SipHash {
			key := n.list("key").GetI()
			if len(key) != 2 {
				return n.Fail("the key must be two integers")
			}
			o.Key = [2]uint64{uint64(key[0]), uint64(key[1])}
		}
		return n.as(o)
	}
}

// wideInteger reads an attribute that needs 64 bits on every machine.
func wideInteger(n *node, name string) int64 {
	if v, ok := attribute[tfpb.AttrValue_I](n, name); ok {
		return v.I
	}
	return 0
}

func unicodeDecode(n *node) []graph.Port {
	n.choice("input_encoding", "UTF-8", "utf-8", "UTF8", "utf8")
	return n.as(ops.DecodeUTF8{Bad: badCharacters(n), Splits: n.dtype("Tsplits", tensor.Int64)})
}

func badCharacters(n *node) ops.BadCharacters {
	policy := n.choice("errors", "replace", "ignore", "strict")
	return ops.BadCharacters{
		Refuse: policy == "strict", Drop: policy == "ignore",
		Replacement: rune(n.integer("replacement_char", utf8.RuneError)), Controls: n.flag("replace_control_characters", false),
	}
}
