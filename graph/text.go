package graph

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"unicode"

	"github.com/gerun/gerun/tensor"
)

// String writes one line for each node, sources first where there is no cycle:
//
//	y = Softmax{Axis: -1}(x, ^control, ~after) float32[?,10] @stream
func (g *Graph) String() string {
	nodes, err := g.Sorted()
	if err != nil {
		nodes = g.Nodes()
	}
	var text strings.Builder
	for _, n := range nodes {
		text.WriteString(n.String() + "\n")
	}
	return text.String()
}

// String writes the node's line of the graph's text form.
func (n *Node) String() string {
	var edges []string
	for _, p := range n.inputs {
		edges = append(edges, quoteOdd(p.String()))
	}
	for _, source := range n.controls {
		edges = append(edges, "^"+quoteOdd(source.name))
	}
	for _, source := range n.after {
		edges = append(edges, "~"+quoteOdd(source.name))
	}
	line := fmt.Sprintf("%s = %s%s(%s)", quoteOdd(n.name), n.Op.Spec().Name, attributes(n.Op), strings.Join(edges, ", "))
	for _, p := range n.Outs() {
		if d := p.Desc(); d.Ranked || d.DType != tensor.Unknown {
			line += " " + d.String()
		}
	}
	if n.Stream != "" {
		line += " @" + quoteOdd(n.Stream)
	}
	return line
}

// attributes writes the exported fields of an op that are not zero.
func attributes(op Op) string {
	const longest = 80
	value := reflect.Indirect(reflect.ValueOf(op))
	if _, sink := op.(NetOutput); sink || value.Kind() != reflect.Struct {
		return ""
	}
	var fields []string
	for field, v := range value.Fields() {
		if !field.IsExported() || v.IsZero() {
			continue
		}
		text := fmt.Sprint(v.Interface())
		if t, ok := v.Interface().(*tensor.Tensor); ok {
			text = t.Sample(6)
		} else if len(text) > longest {
			text = text[:longest] + "..."
		}
		if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
			text = strconv.Quote(text)
		}
		fields = append(fields, field.Name+": "+text)
	}
	if len(fields) == 0 {
		return ""
	}
	return "{" + strings.Join(fields, ", ") + "}"
}

// quoteOdd quotes a name that could pass for syntax or drive a terminal.
func quoteOdd(name string) string {
	odd := func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune(` ,()"^~@`, r) }
	if name == "" || strings.ContainsFunc(name, odd) {
		return strconv.Quote(name)
	}
	return name
}
