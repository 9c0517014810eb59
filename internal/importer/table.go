package importer

import (
	"maps"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/internal/ops/reduce"
)

// formatNode is a format's own kind of node, which embeds a *Node.
type formatNode interface{ shared() *Node }

func (n *Node) shared() *Node { return n }

// A Mapping adds the nodes for one op of a format, and returns that op's outputs in order.
type Mapping[N any] func(n N) []graph.Port

// Table maps the op names of a format.
type Table[N any] map[string]Mapping[N]

// Add adds a family of ops, none of which the table may have.
func (t Table[N]) Add(family Table[N]) {
	for name, m := range family {
		if t[name] != nil {
			panic("two mappings for " + name)
		}
		t[name] = m
	}
}

// Names lists the ops in order.
func (t Table[N]) Names() []string { return slices.Sorted(maps.Keys(t)) }

// Direct maps onto an op that takes the same inputs and needs no attributes. It ignores the attributes named.
func Direct[N formatNode](o graph.Op, ignored ...string) Mapping[N] {
	return func(n N) []graph.Port {
		n.shared().Ignore(ignored...)
		return n.shared().As(o)
	}
}

// Cumulative maps a running sum or product.
func Cumulative[N formatNode](product bool) Mapping[N] {
	return func(own N) []graph.Port {
		n := own.shared()
		return n.As(reduce.Cumulative{Product: product, Exclusive: n.Flag("exclusive", false), Reverse: n.Flag("reverse", false)})
	}
}

// Common returns the ops that have the same name and meaning in both formats.
func Common[N formatNode]() Table[N] {
	common := Table[N]{
		"Identity": Direct[N](graph.Identity{}),
		"Tile":     Direct[N](array.Tile{}),
		"Einsum": func(own N) []graph.Port {
			n := own.shared()
			n.Require("equation")
			return n.As(linear.Einsum{Equation: n.Text("equation", "")})
		},
	}
	for name, fn := range map[string]elementwise.UnaryFn{
		"Neg": elementwise.Neg, "Abs": elementwise.Abs, "Sign": elementwise.Sign, "Floor": elementwise.Floor, "Ceil": elementwise.Ceil, "Round": elementwise.Round,
		"Reciprocal": elementwise.Reciprocal, "Sqrt": elementwise.Sqrt, "Exp": elementwise.Exp, "Log": elementwise.Log, "Erf": elementwise.Erf,
		"Sin": elementwise.Sin, "Cos": elementwise.Cos, "Tan": elementwise.Tan, "Asin": elementwise.Asin, "Acos": elementwise.Acos, "Atan": elementwise.Atan,
		"Sinh": elementwise.Sinh, "Cosh": elementwise.Cosh, "Tanh": elementwise.Tanh, "Asinh": elementwise.Asinh, "Acosh": elementwise.Acosh, "Atanh": elementwise.Atanh,
		"Relu": elementwise.Relu, "Sigmoid": elementwise.Sigmoid, "Softplus": elementwise.Softplus, "Softsign": elementwise.Softsign,
	} {
		common[name] = Direct[N](elementwise.Unary{Fn: fn})
	}
	return common
}
