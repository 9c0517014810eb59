package fuse_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/interp"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/internal/ops/nn"
	"github.com/gerun/gerun/internal/ops/reduce"
	"github.com/gerun/gerun/internal/ops/vision"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/internal/testing/seed"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/passes"
	"github.com/gerun/gerun/passes/internal/fuse"
	"github.com/gerun/gerun/passes/internal/passtest"
	"github.com/gerun/gerun/passes/internal/rewrite"
	"github.com/gerun/gerun/tensor"
)

// sketch builds a graph from expressions, on random data.
type sketch struct {
	graph  *graph.Graph
	feeds  interp.Feeds
	random *rand.Rand
}

type port = graph.Port

func (s *sketch) do(o graph.Op, inputs ...port) port { return s.graph.Add("n", o, inputs...).Out(0) }

func (s *sketch) noise(shape ...int) *tensor.Tensor {
	t := op.Must(tensor.New(tensor.Float32, shape...))
	for i := range t.Len() {
		op.Values[float32](t)[i] = float32(s.random.NormFloat64())
	}
	return t
}

// input has a free first dimension.
func (s *sketch) input(shape ...int) port {
	n := s.graph.Add("x", graph.NoOp{})
	n.Op = graph.Input{Name: n.Name(), Desc: graph.Describe(tensor.Float32, append([]int{-1}, shape[1:]...)...)}
	s.feeds[n.Name()] = s.noise(shape...)
	return n.Out(0)
}

func (s *sketch) weights(shape ...int) port { return s.do(graph.Const{Value: s.noise(shape...)}) }
func (s *sketch) number(value float32) port { return s.do(graph.Const{Value: tensor.Scalar(value)}) }
func (s *sketch) ints(values ...int64) port {
	return s.do(graph.Const{Value: tensor.Vector(values...)})
}
func (s *sketch) add(a, b port) port                    { return s.do(elementwise.Binary{Fn: elementwise.Add}, a, b) }
func (s *sketch) sub(a, b port) port                    { return s.do(elementwise.Binary{Fn: elementwise.Sub}, a, b) }
func (s *sketch) mul(a, b port) port                    { return s.do(elementwise.Binary{Fn: elementwise.Mul}, a, b) }
func (s *sketch) div(a, b port) port                    { return s.do(elementwise.Binary{Fn: elementwise.Div}, a, b) }
func (s *sketch) first(x port) port                     { return s.do(array.MoveAxis{From: -1, To: 1}, x) }
func (s *sketch) last(x port) port                      { return s.do(array.MoveAxis{From: 1, To: -1}, x) }
func (s *sketch) of(f elementwise.UnaryFn, x port) port { return s.do(elementwise.Unary{Fn: f}, x) }
func (s *sketch) mean(x port) port {
	return s.do(reduce.Reduce{Kind: reduce.ReduceMean, KeepDims: true}, x, s.ints(-1))
}
func (s *sketch) permute(x port, perm ...int64) port {
	return s.do(array.Transpose{}, x, s.ints(perm...))
}

// expectRewrite checks that the passes leave the given ops, in order, and that the result stays the same.
func expectRewrite(t *testing.T, want string, build func(*sketch) port) {
	t.Helper()
	s := &sketch{graph.New(), interp.Feeds{}, seed.Rand()}
	y := build(s).String()
	before, err := interp.Run(t.Context(), s.graph, s.feeds, y)
	if err != nil {
		t.Fatal(err)
	}
	if err := passes.Run(t.Context(), s.graph, passes.Config{Outputs: []string{y}, Disabled: []string{"ChainConvolutions"}, Observe: passtest.Verify}); err != nil {
		t.Fatal(err)
	}
	after, err := interp.Run(t.Context(), s.graph, s.feeds)
	if err != nil {
		t.Fatal(err)
	}
	opstest.Equal(t, after[0], before[0])
	var left []string
	for _, n := range op.Must(s.graph.Sorted()) {
		if rewrite.IsPureOp(n) {
			left = append(left, n.Op.Spec().Name)
		}
	}
	if got := strings.Join(left, " "); got != want {
		t.Errorf("got %q, want %q, in\n%s", got, want, s.graph)
	}
}

type rewriteCases = map[string]struct {
	want  string
	build func(*sketch) port
}

func expectRewrites(t *testing.T, cases rewriteCases) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { expectRewrite(t, c.want, c.build) })
	}
}

func TestTransposesSinkUntilTheyCancel(t *testing.T) {
	between := func(want string, f func(s *sketch, x port) port) {
		t.Run(want, func(t *testing.T) {
			expectRewrite(t, want, func(s *sketch) port { return s.last(f(s, s.first(s.input(2, 4, 5, 6)))) })
		})
	}
	between("Relu", func(s *sketch, x port) port { return s.of(elementwise.Relu, x) })
	between("Mul", func(s *sketch, x port) port { return s.mul(s.weights(6, 1, 1), x) })
	between("Neg Concat", func(s *sketch, x port) port { return s.do(array.Concat{}, x, s.of(elementwise.Neg, x), s.ints(-3)) })
	between("Split", func(s *sketch, x port) port { return s.do(array.Split{N: 2}, x, s.ints(1)).Node.Out(1) })
	between("Slice", func(s *sketch, x port) port { return s.do(array.Slice{}, x, s.ints(0, 1), s.ints(1, 3)) })
	between("Pad", func(s *sketch, x port) port { return s.do(array.Pad{}, x, s.ints(0, 1, 2, 0, 0, 0, 1, 3)) })
	between("Reduce", func(s *sketch, x port) port { return s.do(reduce.Reduce{}, x, s.ints(2)) })
	between("ExpandDims", func(s *sketch, x port) port { return s.do(array.ExpandDims{}, x, s.ints(3)) })
	between("Softmax", func(s *sketch, x port) port { return s.do(nn.Softmax{Axis: 1}, x) })
	between("Resize", func(s *sketch, x port) port { return s.do(vision.Resize{}, x, s.ints(2, 6, 8, 15)) })
	between("MoveAxis Add MoveAxis", func(s *sketch, x port) port { return s.add(x, s.input(2, 6, 4, 5)) })
}

func TestSpelledOutActivations(t *testing.T) {
	on := func(f func(s *sketch, x port) port) func(*sketch) port {
		return func(s *sketch) port { return f(s, s.input(8, 5)) }
	}
	gelu := func(root float32) func(*sketch) port {
		return on(func(s *sketch, x port) port {
			return s.mul(s.mul(x, s.add(s.of(elementwise.Erf, s.div(x, s.number(root))), s.number(1))), s.number(0.5))
		})
	}
	expectRewrites(t, rewriteCases{
		"gelu":     {"Gelu", gelu(math.Sqrt2)},
		"not gelu": {"Div Erf Add Mul Mul", gelu(1.41)},
		"gelu by erfc": {"Gelu", on(func(s *sketch, x port) port {
			return s.mul(s.mul(s.number(0.5), x), s.of(elementwise.Erfc, s.mul(s.of(elementwise.Neg, x), s.number(1/math.Sqrt2))))
		})},
		"gelu by tanh": {"GeluTanh", on(func(s *sketch, x port) port {
			inner := s.add(x, s.mul(s.number(0.044715), s.do(elementwise.Binary{Fn: elementwise.Pow}, x, s.number(3))))
			return s.mul(x, s.mul(s.number(0.5), s.add(s.number(1), s.of(elementwise.Tanh, s.mul(s.number(0.7978846), inner)))))
		})},
		"swish": {"Swish", on(func(s *sketch, x port) port { return s.mul(s.of(elementwise.Sigmoid, x), x) })},
		"a multiple of hard swish": {"HardSwish Mul", on(func(s *sketch, x port) port {
			return s.div(s.mul(x, s.do(elementwise.Clip{}, s.add(x, s.number(3)), s.number(0), s.number(6))), s.number(4))
		})},
		"prelu by select": {"PRelu", on(func(s *sketch, x port) port {
			return s.do(elementwise.Select{}, s.do(elementwise.Binary{Fn: elementwise.Greater}, x, s.number(0)), x, s.mul(x, s.weights(1, 5)))
		})},
		"prelu by abs": {"PRelu", on(func(s *sketch, x port) port {
			return s.add(s.of(elementwise.Relu, x), s.mul(s.mul(s.weights(5), s.sub(x, s.of(elementwise.Abs, x))), s.number(0.5)))
		})},
		"leaky": {"LeakyRelu", on(func(s *sketch, x port) port {
			return s.do(elementwise.Binary{Fn: elementwise.Maximum}, s.mul(x, s.number(0.1)), x)
		})},
		"steep": {"Mul Maximum", on(func(s *sketch, x port) port {
			return s.do(elementwise.Binary{Fn: elementwise.Maximum}, s.mul(x, s.number(2)), x)
		})},
	})
}

func TestSpelledOutLayerNorms(t *testing.T) {
	expectRewrites(t, rewriteCases{
		"divided": {"LayerNorm", func(s *sketch) port {
			x := s.input(3, 7)
			d := s.sub(x, s.mean(x))
			root := s.of(elementwise.Sqrt, s.add(s.mean(s.do(elementwise.Binary{Fn: elementwise.Pow}, d, s.number(2))), s.number(0.01)))
			return s.add(s.mul(s.div(d, root), s.weights(7)), s.weights(7))
		}},
		"distributed": {"LayerNorm", func(s *sketch) port {
			x := s.input(3, 7)
			variance := s.mean(s.do(elementwise.Binary{Fn: elementwise.SquaredDifference}, x, s.mean(x)))
			scale := s.mul(s.of(elementwise.Rsqrt, s.add(variance, s.number(0.01))), s.weights(7))
			return s.add(s.mul(x, scale), s.sub(s.weights(7), s.mul(s.mean(x), scale)))
		}},
		"root mean square": {"LayerNorm", func(s *sketch) port {
			x := s.input(3, 7)
			return s.mul(s.weights(7), s.mul(x, s.of(elementwise.Rsqrt, s.add(s.mean(s.mul(x, x)), s.number(0.01)))))
		}},
		"not centred": {"Reduce Sub Square Reduce Add Sqrt Div", func(s *sketch) port {
			x := s.input(3, 7)
			return s.div(x, s.of(elementwise.Sqrt, s.add(s.mean(s.of(elementwise.Square, s.sub(x, s.mean(x)))), s.number(0.01))))
		}},
	})
}

func TestLinearOpsAbsorbTheirSurroundings(t *testing.T) {
	same := linear.Window{Padding: linear.PadSameUpper}
	around := func(o graph.Op, outputs int, filter ...int) func(*sketch) port {
		return func(s *sketch) port {
			x := s.sub(s.mul(s.input(2, 5, 5, 4), s.weights(4)), s.weights(4))
			return s.of(elementwise.Relu, s.add(s.div(s.do(o, x, s.weights(filter...)), s.number(3)), s.weights(outputs)))
		}
	}
	expectRewrites(t, rewriteCases{
		"dense":      {"Conv", around(linear.Conv{}, 3, 2, 2, 4, 3)},
		"grouped":    {"Conv", around(linear.Conv{}, 6, 2, 2, 2, 6)},
		"depthwise":  {"Conv", around(linear.Conv{Depthwise: true}, 8, 3, 3, 4, 2)},
		"padded":     {"Mul Sub Conv", around(linear.Conv{Window: same}, 3, 3, 3, 4, 3)},
		"product":    {"MatMul", around(linear.MatMul{}, 3, 4, 3)},
		"transposed": {"MatMul", around(linear.MatMul{TransposeB: true}, 3, 3, 4)},
		"backward":   {"Mul Sub ConvTranspose", around(linear.ConvTranspose{}, 3, 2, 2, 3, 4)},
		"pad and residual": {"Conv", func(s *sketch) port {
			x := s.input(2, 5, 5, 4)
			y := s.do(linear.Conv{}, s.do(array.Pad{}, x, s.ints(0, 2, 0, 0, 0, 0, 1, 0)), s.weights(3, 2, 4, 4))
			return s.do(elementwise.Binary{Fn: elementwise.PRelu}, s.add(x, s.mul(y, s.weights(4))), s.weights(4))
		}},
		"a result with two users": {"MatMul Relu Mul", func(s *sketch) port {
			y := s.do(linear.MatMul{}, s.input(2, 4), s.weights(4, 3))
			return s.mul(s.of(elementwise.Relu, y), y)
		}},
	})
}

func TestAttentionReadsItsHeadsInPlace(t *testing.T) {
	attention := func(queries, keys, keyHeads int, mask ...int) func(*sketch) port {
		return func(s *sketch) port {
			q := s.mul(s.permute(s.input(2, queries, 3, 4), 0, 2, 1, 3), s.number(0.5))
			scores := s.div(s.do(linear.MatMul{}, q, s.permute(s.input(2, keys, keyHeads, 4), 0, 2, 3, 1)), s.number(2))
			if mask != nil {
				scores = s.add(s.input(mask...), scores)
			}
			v := s.permute(s.input(2, keys, keyHeads, 5), 0, 2, 1, 3)
			return s.permute(s.do(linear.MatMul{}, s.do(nn.Softmax{Axis: -1}, scores), v), 0, 2, 1, 3)
		}
	}
	expectRewrites(t, rewriteCases{
		"no mask":       {"Attention", attention(6, 7, 3)},
		"padding mask":  {"Attention", attention(6, 7, 3, 2, 1, 1, 7)},
		"one query":     {"Attention", attention(1, 7, 3, 1, 7)},
		"one key":       {"Attention", attention(6, 1, 3)},
		"shared keys":   {"Attention", attention(6, 7, 1, 6, 7)},
		"a column mask": {"Attention", attention(6, 7, 3, 6, 1)},
		"many blocks":   {"Attention", attention(101, 700, 3, 101, 700)},
	})
}

func TestKnownDimensionsOfAComputedShapeFold(t *testing.T) {
	expectRewrite(t, "Shape ListDims Reshape Mul", func(s *sketch) port {
		x := s.input(2, 6)
		batch := s.do(indexing.Gather{}, s.do(array.Shape{}, x), s.ints(0))
		heads := s.do(array.Reshape{}, x, s.do(array.Concat{}, batch, s.ints(2, 3), s.ints(0)))
		width := s.do(array.Slice{}, s.do(array.Shape{}, heads), s.ints(-1), s.ints(3))
		return s.mul(heads, s.of(elementwise.Sqrt, s.do(elementwise.Cast{To: tensor.Float32}, width)))
	})
}

func TestAFusedOpStaysInItsBranch(t *testing.T) {
	for _, taken := range []bool{false, true} {
		expectRewrite(t, "MatMul", func(s *sketch) port {
			s.feeds["p"] = tensor.Scalar(taken)
			sides := s.do(graph.Switch{}, s.input(2, 4), s.do(graph.Input{Name: "p"})).Node
			y := s.of(elementwise.Relu, s.add(s.do(linear.MatMul{}, s.last(s.first(sides.Out(1))), s.weights(4, 4)), s.weights(4)))
			return s.do(graph.Merge{}, y, sides.Out(0))
		})
	}
}

func TestANormOverAnotherAxisOfAnUnknownRankIsNotFused(t *testing.T) {
	expectRewrite(t, "Square Reduce Add Sqrt Div", func(s *sketch) port {
		s.feeds["x"] = s.noise(3, 3)
		x := s.do(graph.Input{Name: "x", Desc: graph.Desc{DType: tensor.Float32}})
		squares := s.do(reduce.Reduce{Kind: reduce.ReduceMean, KeepDims: true}, s.of(elementwise.Square, x), s.ints(-2))
		return s.div(x, s.of(elementwise.Sqrt, s.add(squares, s.number(0.1))))
	})
}

func TestFusionStopsWhenItsBudgetIsSpent(t *testing.T) {
	const channels, layers = 1 << 22, 40 // each would get a bias of 16 MiB
	matrix := func(name string, columns int) gt.Def {
		return gt.N(name, graph.Input{Name: name, Desc: graph.Describe(tensor.Float32, 1, columns)})
	}
	defs, sums := []gt.Def{matrix("x", 1), matrix("w", channels), gt.Const[float32]("one", 1)}, []string{}
	for i := range layers {
		product, sum := fmt.Sprint("product", i), fmt.Sprint("sum", i)
		defs, sums = append(defs, gt.N(product, linear.MatMul{}, "x", "w"), gt.N(sum, passtest.Addition, product, "one")), append(sums, sum)
	}
	g := passtest.Rewritten(t, passtest.Outputs(sums...), []rewrite.Pass{rewrite.InferShapes, fuse.Linear}, defs...)
	if bytes := analysis.ConstantBytes(g); bytes < 16<<20 || bytes > 300<<20 {
		t.Errorf("the biases take %d bytes", bytes)
	}
}
