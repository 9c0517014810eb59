package importer

import (
	"maps"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops"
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
		return n.As(ops.Cumulative{Product: product, Exclusive: n.Flag("exclusive", false), Reverse: n.Flag("reverse", false)})
	}
}

// Common returns the ops that have the same name and meaning in both formats.
func Common[N formatNode]() Table[N] {
	common := Table[N]{
		"Identity": Direct[N](graph.Identity{}),
		"Tile":     Direct[N](ops.Tile{}),
		"Einsum": func(own N) []graph.Port {
			n := own.shared()
			n.Require("equation")
			return n.As(ops.Einsum{Equation: n.Text("equation", "")})
		},
	}
	for name, fn := range map[string]ops.UnaryFn{
		"Neg": ops.Neg, "Abs": ops.Abs, "Sign": ops.Sign, "Floor": ops.Floor, "Ceil": ops.Ceil, "Round": ops.Round,
		"Reciprocal": ops.Reciprocal, "Sqrt": ops.Sqrt, "Exp": ops.Exp, "Log": ops.Log, "Erf": ops.Erf,
		"Sin": ops.Sin, "Cos": ops.Cos, "Tan": ops.Tan, "Asin": ops.Asin, "Acos": ops.Acos, "Atan": ops.Atan,
		"Sinh": ops.Sinh, "Cosh": ops.Cosh, "Tanh": ops.Tanh, "Asinh": ops.Asinh, "Acosh": ops.Acosh, "Atanh": ops.Atanh,
		"Relu": ops.Relu, "Sigmoid": ops.Sigmoid, "Softplus": ops.Softplus, "Softsign": ops.Softsign,
	} {
		common[name] = Direct[N](ops.Unary{Fn: fn})
	}
	return common
}
