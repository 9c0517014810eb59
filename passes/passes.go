// Package passes rewrites a model's graph into the form that package streams plans. Each pass has a file; this one orders them.
package passes

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/tensor"
)

// Pass is one rewrite of a graph.
type Pass struct {
	Name string
	Run  func(g *graph.Graph, c *Config) error
	// Optional passes only make a graph faster.
	Optional bool
	// After names the passes that must come earlier.
	After []string
}

// custom marks where Config.Custom runs: the graph is flat and simplified there, and no op is fused yet.
const custom = "Custom"

var table = []Pass{
	{Name: "NetOutput", Run: netOutput},
	{Name: "CutInputs", Run: cutInputs, After: []string{"NetOutput"}},
	{Name: "Prune", Run: prune, After: []string{"CutInputs"}},
	{Name: nameValuesPass, Run: nameValues, After: []string{"Prune"}},
	{Name: "Inline", Run: inline, After: []string{"Prune"}},
	{Name: "LowerControlFlow", Run: lowerControlFlow, After: []string{"Prune"}},
	{Name: "SplitTuples", Run: splitTuples, After: []string{"Inline", "LowerControlFlow"}},
	{Name: "LowerParallelConcat", Run: lowerParallelConcat},
	{Name: "ParallelConcatStart", Run: parallelConcatStart, After: []string{"LowerParallelConcat"}},
	{Name: "SwitchToStreamSwitch", Run: switchToStreamSwitch, After: []string{"SplitTuples"}},
	{Name: "InferShapes", Run: inferShapes},
	{Name: "Simplify", Run: simplify, Optional: true, After: []string{"SwitchToStreamSwitch", "ParallelConcatStart", "InferShapes"}},
	{Name: "MergeCommonSubexpressions", Run: mergeCommonSubexpressions, Optional: true, After: []string{"Simplify"}},
	{Name: "SkipUnread", Run: skipUnread, Optional: true, After: []string{"MergeCommonSubexpressions"}},
	{Name: custom},
	{Name: "CheckSupport", Run: checkSupport, After: []string{"Prune", custom}},
	{Name: "ReadReferences", Run: readReferences, After: []string{"Simplify", "MergeCommonSubexpressions"}},
	{Name: "SinkTransposes", Run: sinkTransposes, Optional: true, After: []string{"ReadReferences"}},
	{Name: "FuseActivations", Run: fuseActivations, Optional: true, After: []string{"SinkTransposes"}},
	{Name: "FuseLayerNorms", Run: fuseLayerNorms, Optional: true, After: []string{"SinkTransposes"}},
	{Name: "FuseAttention", Run: fuseAttention, Optional: true, After: []string{"SinkTransposes"}},
	{Name: "FuseLinear", Run: fuseLinear, Optional: true, After: []string{"FuseActivations", "FuseLayerNorms", "FuseAttention"}},
	{Name: "HoistStrides", Run: hoistStrides, Optional: true, After: []string{"FuseLinear"}},
	{Name: "ChainConvolutions", Run: chainConvolutions, Optional: true, After: []string{"HoistStrides"}},
	{Name: "OrderState", Run: orderState, After: []string{"ReadReferences"}},
	{Name: "IteratorOp", Run: iteratorOp, After: []string{"OrderState"}},
	{Name: "EndOfSequenceAddControl", Run: endOfSequenceAddControl, After: []string{"IteratorOp"}},
	{Name: "MergeToStreamMerge", Run: mergeToStreamMerge, After: []string{"EndOfSequenceAddControl"}},
	{Name: "LabelStreams", Run: labelStreams, After: []string{"EndOfSequenceAddControl", "MergeToStreamMerge"}},
}

// Limits bound what a model may ask for. A zero field stands for its default.
type Limits struct {
	TensorBytes int64 // the size of one tensor: 2 GiB
	Nodes       int   // in a graph with its functions expanded: 2,000,000
	Nesting     int   // of functions, branches and loops inside each other: 100
}

// Config is what the user asks of the passes. Tensors and nodes go by their names in the model.
type Config struct {
	// Outputs are the tensors to return, and Targets the nodes to run for their effect.
	Outputs, Targets []string
	// Inputs are the tensors that will be fed. The graph is cut there.
	Inputs []string
	// Shapes fixes the free dimensions of inputs.
	Shapes map[string]tensor.Shape
	// Bound gives the tensors that are fixed.
	Bound map[string]*tensor.Tensor
	// OutputTypes and OutputFormats convert outputs by name. The empty name stands for all others.
	OutputTypes   map[string]tensor.DType
	OutputFormats map[string]graph.Format
	// Format is the layout of a four-dimensional output whose op states none. The default is NHWC.
	Format graph.Format
	Limits Limits

	// Disabled names optional passes to leave out.
	Disabled []string
	// KeepValues leaves out every optional pass, and ends each of the model's values in an Identity that names it.
	KeepValues bool
	// Custom passes run in order, after the graph is simplified and before ops are checked and fused.
	Custom []Pass
	// Observe, if set, is called after each pass. Its error ends the compilation.
	Observe func(pass string, g *graph.Graph, took time.Duration) error

	ctx    context.Context
	budget *analysis.GrowthBudget
}

func (c *Config) limits() limit.Limits { return limit.Limits(c.Limits).OrDefault() }

func (c *Config) context() context.Context {
	if c.ctx == nil {
		return context.Background()
	}
	return c.ctx
}

// constantCopies is how many times over the passes may remake a graph's constants. A quantised weight is widened
// fourfold, and then shifted, scaled, transposed and given a batch norm.
const constantCopies = 32

func (c *Config) growth(g *graph.Graph) *analysis.GrowthBudget {
	if c.budget == nil {
		c.budget = analysis.NewGrowthBudget(g, constantCopies)
	}
	return c.budget
}

// Run applies all passes to g, in place.
func Run(ctx context.Context, g *graph.Graph, config Config) error {
	config.ctx = ctx
	selected, err := config.selected()
	if err != nil {
		return err
	}
	for _, body := range g.WithFunctions() {
		if err := analysis.CheckLoopNesting(body, config.limits()); err != nil {
			return err
		}
	}
	for _, pass := range selected {
		if err := ctx.Err(); err != nil {
			return err
		}
		start := time.Now()
		if err := pass.Run(g, &config); err != nil {
			return err
		}
		if config.Observe != nil {
			if err := config.Observe(pass.Name, g, time.Since(start)); err != nil {
				return err
			}
		}
	}
	return g.Verify()
}

// selected returns the passes to run, having checked that each comes after those that it needs.
func (c *Config) selected() ([]Pass, error) {
	var all []Pass
	for _, pass := range table {
		if all = append(all, pass); pass.Name == custom {
			all = append(all, c.Custom...)
		}
	}
	var earlier, optional []string
	for _, pass := range all {
		for _, needed := range pass.After {
			if !slices.Contains(earlier, needed) {
				return nil, fmt.Errorf("pass %s must come after %s", pass.Name, needed)
			}
		}
		if earlier = append(earlier, pass.Name); pass.Optional {
			optional = append(optional, pass.Name)
		}
	}
	for _, name := range c.Disabled {
		if !slices.Contains(optional, name) {
			return nil, fmt.Errorf("%q is not an optional pass; those are %s", name, strings.Join(optional, ", "))
		}
	}
	return slices.DeleteFunc(all, c.leavesOut), nil
}

func (c *Config) leavesOut(pass Pass) bool {
	if pass.Name == nameValuesPass {
		return !c.KeepValues
	}
	return pass.Run == nil || pass.Optional && c.KeepValues || slices.Contains(c.Disabled, pass.Name)
}
