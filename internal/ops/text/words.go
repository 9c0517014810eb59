package text

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// DropWords removes some words from a row of strings, [n] or [1, n]. If none is left, it gives one empty string.
type DropWords struct {
	Words      []string // sorted, and in lower case if that is ignored
	IgnoreCase bool
}

func (DropWords) Spec() graph.Spec { return graph.Spec{Name: "DropWords", Inputs: 1, Outputs: 1} }

func (DropWords) Infer(in []graph.Desc) []graph.Desc {
	return kit.One(kit.DescribeRank(tensor.String, in[0].Rank()))
}

func (o DropWords) Run(c *op.Call) error {
	x := c.In(0)
	if x.Rank() != 1 && (x.Rank() != 2 || x.Shape()[0] != 1) {
		return errors.New("want strings of shape [n] or [1,n]")
	}
	p := kit.NewPoller(c)
	kept := slices.DeleteFunc(slices.Clone(op.Values[string](x)), func(word string) bool {
		p.Spend(kit.TextCost(word))
		if o.IgnoreCase {
			word = strings.ToLower(word)
		}
		_, found := slices.BinarySearch(o.Words, word)
		return found
	})
	copy(op.Values[string](c.Output(0, tensor.String, []int{1, max(len(kept), 1)}[2-x.Rank():]...)), kept)
	return nil
}

// Tokenize cuts each string of x into tokens, along a new last axis.
type Tokenize struct {
	// The tokens are the matches of Pattern or else what is left between those of each separator in turn,
	// all in RE2's syntax. An empty separator cuts between characters.
	Pattern    string
	Separators []string
	Shortest   int // in characters
	Pad        string
	Marks      bool // put the characters for start and end of text around each row
}

func (Tokenize) Spec() graph.Spec { return graph.Spec{Name: "Tokenize", Inputs: 1, Outputs: 1} }

func (Tokenize) Infer(in []graph.Desc) []graph.Desc {
	return kit.One(kit.WithLastAxis(in[0].As(tensor.String), -1))
}

func (o Tokenize) Prepare([]graph.Desc) (op.Kernel, []int) {
	if k, err := o.compile(); err == nil {
		return k, nil
	}
	return nil, nil
}

func (o Tokenize) Run(c *op.Call) error { return op.Must(o.compile()).Run(c) }

type tokenizer struct {
	Tokenize
	stages []*pattern
}

func (o Tokenize) compile() (*tokenizer, error) {
	k, patterns := &tokenizer{Tokenize: o}, o.Separators
	if o.Pattern != "" {
		patterns = []string{o.Pattern}
	}
	for _, source := range patterns {
		stage, err := compilePattern(source, true)
		if err != nil {
			return nil, err
		}
		k.stages = append(k.stages, stage)
	}
	return k, nil
}

func (k *tokenizer) Run(c *op.Call) error {
	rows, budget := make([][]string, c.In(0).Len()), kit.NewBudget(c)
	for i, s := range op.Values[string](c.In(0)) {
		budget.Poller.Spend(kit.TextCost(s))
		if !utf8.ValidString(s) {
			return fmt.Errorf("string %d is not valid UTF-8", i)
		}
		rows[i] = k.tokens(s, budget)
		if k.Marks {
			rows[i] = slices.Concat([]string{"\x02"}, rows[i], []string{"\x03"})
		}
	}
	setPaddedText(c, c.In(0).Shape(), rows, k.Pad)
	return nil
}

func (k *tokenizer) tokens(s string, budget *kit.Budget) []string {
	tokens := []string{s}
	for _, stage := range k.stages {
		var pieces []string
		keep := func(piece string) {
			if utf8.RuneCountInString(piece) >= max(k.Shortest, 1) {
				budget.Spend(1, tensor.String.Size())
				pieces = append(pieces, piece)
			}
		}
		for _, token := range tokens {
			done := 0
			for match := range stage.matches(&budget.Poller, token, false) {
				if k.Pattern != "" {
					keep(token[match[0]:match[1]])
				} else {
					keep(token[done:match[0]])
				}
				done = match[1]
			}
			if k.Pattern == "" {
				keep(token[done:])
			}
		}
		tokens = pieces
	}
	return tokens
}
