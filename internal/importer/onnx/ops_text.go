package onnx

import (
	"slices"
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/lookup"
	"github.com/gerun/gerun/internal/ops/text"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"StringConcat":     direct(elementwise.Binary{Fn: elementwise.Add}),
		"StringNormalizer": stringNormalizer,
		"StringSplit": func(n *node) []graph.Port {
			return n.As(text.SplitTextPadded{Separator: n.Text("delimiter", ""), MaxSplits: n.Integer("maxsplit", -1)})
		},
		"RegexFullMatch": func(n *node) []graph.Port {
			return n.Emit(text.RegexMatch{}, n.In(0), n.Const(tensor.Scalar(n.Text("pattern", ""))))
		},
		"TfIdfVectorizer": tfIdfVectorizer,
	})
	registerIn(domainMicrosoft, table{"Tokenizer": tokenizer})
}

func stringNormalizer(n *node) []graph.Port {
	if locale := n.Text("locale", ""); strings.HasPrefix(locale, "tr") || strings.HasPrefix(locale, "az") {
		return n.Fail("locale %q has its own rules for letter case, which are not supported", locale)
	}
	o := text.DropWords{Words: n.Texts("stopwords"), IgnoreCase: !n.Flag("is_case_sensitive", false)}
	for i := 0; o.IgnoreCase && i < len(o.Words); i++ {
		o.Words[i] = strings.ToLower(o.Words[i])
	}
	slices.Sort(o.Words)
	kept := n.Add(o, n.In(0))
	switch n.Choice("case_change_action", "NONE", "LOWER", "UPPER") {
	case "LOWER":
		return n.Emit(text.EditText{Edit: text.LowerEachCharacter}, kept)
	case "UPPER":
		return n.Emit(text.EditText{Edit: text.UpperEachCharacter}, kept)
	default:
		return []graph.Port{kept}
	}
}

func tokenizer(n *node) []graph.Port {
	if n.Given("tokenexp") == n.Given("separators") {
		return n.Fail("it needs either tokenexp or separators")
	}
	return n.As(text.Tokenize{
		Pattern: n.Text("tokenexp", ""), Separators: n.Texts("separators"),
		Shortest: n.Integer("mincharnum", 1), Pad: n.Text("pad_value", ""), Marks: n.Flag("mark", false),
	})
}

func tfIdfVectorizer(n *node) []graph.Port {
	n.Require("mode", "min_gram_length", "max_gram_length", "ngram_counts", "ngram_indexes")
	pool, tokens := n.textsOrIntegers("pool_strings", "pool_int64s"), n.In(0)
	if pool.DType() == tensor.Int64 {
		tokens = n.asInt64(tokens)
	}
	keys := n.Const(pool)
	counts := n.Add(lookup.CountNGrams{
		Starts: n.Integers("ngram_counts"), Columns: n.Integers("ngram_indexes"),
		Shortest: n.Integer("min_gram_length", 1), Longest: n.Integer("max_gram_length", 1), Skips: n.Integer("max_skip_count", 0),
	}, n.Add(lookup.FindKeys{}, tokens, keys), n.Add(lookup.FindKeys{}, keys, keys))
	mode, weights := n.Choice("mode", "TF", "IDF", "TFIDF"), n.Floats("weights")
	if mode == "IDF" {
		counts = n.withFloats(elementwise.Minimum, counts, 1)
	}
	if mode != "TF" {
		counts = n.withFloats(elementwise.Mul, counts, weights...)
	}
	return []graph.Port{counts}
}
