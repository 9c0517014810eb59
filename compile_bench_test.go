package gerun_test

import (
	"fmt"
	"testing"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/variable"
	"github.com/gerun/gerun/tensor"
)

// growth adds a few nodes to a graph whose result so far is y, and returns the new result.
type growth func(g *graph.Graph, x, y graph.Port) graph.Port

func node(g *graph.Graph, o graph.Op, inputs ...graph.Port) graph.Port {
	return g.Add("n", o, inputs...).Out(0)
}

func fresh(g *graph.Graph) graph.Port {
	return node(g, graph.Const{Value: tensor.Scalar(float32(g.Len()))})
}

var growths = map[string]growth{
	"chain": func(g *graph.Graph, _, y graph.Port) graph.Port {
		return node(g, elementwise.Unary{Fn: elementwise.Tanh}, node(g, elementwise.Binary{Fn: elementwise.Mul}, node(g, graph.Identity{}, y), fresh(g)))
	},
	"fan": func(g *graph.Graph, x, y graph.Port) graph.Port {
		return node(g, elementwise.Binary{Fn: elementwise.Add}, y, node(g, elementwise.Binary{Fn: elementwise.Mul}, x, fresh(g)))
	},
	"conditionals": func(g *graph.Graph, x, y graph.Port) graph.Port {
		sides := node(g, graph.Switch{}, y, node(g, elementwise.Binary{Fn: elementwise.Less}, x, fresh(g))).Node
		return node(g, graph.Merge{}, sides.Out(0), node(g, elementwise.Unary{Fn: elementwise.Neg}, sides.Out(1)))
	},
	"one predicate": func(g *graph.Graph, _, y graph.Port) graph.Port {
		sides := node(g, graph.Switch{}, y, g.Node("p").Out(0)).Node
		return node(g, graph.Merge{}, sides.Out(0), node(g, elementwise.Unary{Fn: elementwise.Neg}, sides.Out(1)))
	},
	"equal targets": func(g *graph.Graph, x, y graph.Port) graph.Port {
		g.Node("train").AddControl(node(g, elementwise.Unary{Fn: elementwise.Neg}, x).Node)
		return y
	},
	"rewritten targets": func(g *graph.Graph, x, y graph.Port) graph.Port {
		two := node(g, graph.Const{Value: tensor.Scalar[float32](2)})
		g.Node("train").AddControl(node(g, elementwise.Binary{Fn: elementwise.Pow}, node(g, elementwise.Binary{Fn: elementwise.Add}, x, fresh(g)), two).Node)
		return y
	},
	"variables": func(g *graph.Graph, x, y graph.Port) graph.Port {
		v := node(g, variable.Variable{Name: fmt.Sprint("v", g.Len()), Ref: true})
		g.Node("train").AddControl(g.Add("n", variable.AssignVariable{}, v, x))
		return node(g, elementwise.Binary{Fn: elementwise.Add}, y, v)
	},
}

// BenchmarkCompile shows how compile time grows with the graph: the time for each node should stay level.
func BenchmarkCompile(b *testing.B) {
	for name, grow := range growths {
		for _, nodes := range []int{10_000, 100_000} {
			b.Run(fmt.Sprint(name, "/", nodes), func(b *testing.B) {
				g := graph.New()
				g.Add("train", graph.NoOp{})
				g.Add("p", graph.Input{Name: "p"})
				x := node(g, graph.Input{Name: "x", Desc: graph.Describe(tensor.Float32)})
				y := x
				for g.Len() < nodes {
					y = grow(g, x, y)
				}
				model := gerun.FromGraph(g)
				for b.Loop() {
					program, err := model.Compile(b.Context(), gerun.Outputs(y.String()), gerun.Targets("train"))
					if err != nil {
						b.Fatal(err)
					}
					program.Close()
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*nodes), "µs/node")
			})
		}
	}
}
