package fuse_test

import (
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/linear"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/passes/internal/fuse"
	"github.com/gerun/gerun/passes/internal/lower"
	"github.com/gerun/gerun/passes/internal/passtest"
	"github.com/gerun/gerun/passes/internal/rewrite"
	"github.com/gerun/gerun/tensor"
)

func TestChainConvolutions(t *testing.T) {
	filter := func(name string, shape ...int) gt.Def {
		return gt.N(name, graph.Const{Value: op.Must(tensor.New(tensor.Float32, shape...))})
	}
	dense := linear.Conv{Groups: 1}
	for name, c := range map[string]struct {
		outputs []string
		last    gt.Def
		want    []string
	}{
		"a block, which ends where it narrows": {
			[]string{"y"}, gt.N("y", dense, "project", "widen"),
			[]string{
				"project = ConvChain(x, narrow, none, x, widen, bias, each, none)",
				"expand = none", "filter = none", "y = Conv(project, widen)",
			},
		},
		"an image that is wanted stays": {
			[]string{"y", "project"}, gt.N("y", graph.Identity{}, "expand"),
			[]string{"expand = Conv(x, widen, bias)", "project = ConvChain(expand, narrow, none, x, each, none)"},
		},
		"Winograd's method is better": {
			[]string{"y"}, gt.N("y", dense, "filter", "square"),
			[]string{"filter = ConvChain(x, each, none, filter/absent, widen, bias)", "y = Conv(filter, square)"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := gt.Build(t,
				gt.Input("x", tensor.Float32), gt.N("none", graph.Const{Value: op.Absent}), filter("bias", 32),
				filter("widen", 1, 1, 8, 32), filter("each", 3, 3, 32, 1), filter("narrow", 1, 1, 32, 8), filter("square", 3, 3, 32, 32),
				gt.N("expand", dense, "x", "widen", "bias"),
				gt.N("filter", linear.Conv{Depthwise: true}, "expand", "each", "none"),
				gt.N("project", dense, "filter", "narrow", "none", "x"),
				c.last,
			)
			if err := passtest.Apply(t, g, passtest.Outputs(c.outputs...), limit.Limits{}, lower.Prune, rewrite.InferShapes, fuse.ChainConvolutions); err != nil {
				t.Fatal(err)
			}
			gt.Expect(t, g, c.want...)
		})
	}
}

func TestAChainReadsALargePicturesPlanes(t *testing.T) {
	for name, c := range map[string]struct {
		side    int
		outputs []string
		want    string
	}{
		"large":             {200, []string{"y"}, "x"},
		"of any size":       {-1, []string{"y"}, "x"},
		"small":             {20, []string{"y"}, "pixels"},
		"wanted transposed": {200, []string{"y", "pixels"}, "pixels"},
	} {
		t.Run(name, func(t *testing.T) {
			g := gt.Build(t,
				gt.N("x", graph.Input{Name: "x", Desc: graph.Describe(tensor.Float32, 1, 3, c.side, c.side)}), gt.N("none", graph.Const{Value: op.Absent}),
				gt.N("w", graph.Const{Value: op.Must(tensor.New(tensor.Float32, 3, 3, 3, 3))}),
				gt.N("pixels", array.MoveAxis{From: 1, To: -1}, "x"),
				gt.N("first", linear.Conv{}, "pixels", "w", "none"),
				gt.N("y", linear.Conv{}, "first", "w", "none", "none"),
			)
			if err := passtest.Apply(t, g, passtest.Outputs(c.outputs...), limit.Limits{}, lower.Prune, rewrite.InferShapes, fuse.ChainConvolutions); err != nil {
				t.Fatal(err)
			}
			gt.Expect(t, g, "y = ConvChain("+c.want+", w, none, none, w, none)")
		})
	}
}
