package control

import (
	"errors"
	"strconv"
	"strings"
	"unicode"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Assert fails unless its first input is true, and then shows the others.
type Assert struct {
	Show int // the most elements to show of each, or all if negative
}

func (Assert) Spec() graph.Spec {
	return graph.Spec{Name: "Assert", Inputs: 1, Optional: graph.Many, Effect: graph.SideEffect}
}

func (o Assert) Run(c *op.Call) error {
	if op.Value[bool](c.In(0)) {
		return nil
	}
	words := []string{"assertion failed:"}
	for _, t := range c.Inputs()[1:] {
		words = append(words, o.show(t))
	}
	return errors.New(strings.Join(words, " "))
}

func (o Assert) show(t *tensor.Tensor) string {
	const mostElements, longestMessage = 100, 2000
	if t.DType() == tensor.String && t.Rank() == 0 {
		message := op.Value[string](t)
		message = strings.ToValidUTF8(message[:min(len(message), longestMessage)], "?")
		if strings.ContainsFunc(message, func(r rune) bool { return !unicode.IsPrint(r) }) {
			return strconv.Quote(message)
		}
		return message
	}
	if o.Show < 0 {
		return t.Sample(mostElements)
	}
	return t.Sample(min(o.Show, mostElements))
}
