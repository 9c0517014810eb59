// Package passes rewrites a model's graph into the form that package streams plans. This file orders the passes.
// The five from GraphEngine have a file each here, and the usual ones around them are under internal.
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
	"github.com/gerun/gerun/passes/internal/effects"
	"github.com/gerun/gerun/passes/internal/fuse"
	"github.com/gerun/gerun/passes/internal/lower"
	"github.com/gerun/gerun/passes/internal/place"
	"github.com/gerun/gerun/passes/internal/rewrite"
	"github.com/gerun/gerun/passes/internal/simplify"
	"github.com/gerun/gerun/tensor"
)

// Pass is one rewrite of a graph.
type Pass struct {
	Name string
	Run  func(g *graph.Graph, c *Config) error
	// Optional passes only make a graph faster.
	Optional bool
	// After names the passes that must come earlier. A custom pass moves later than its usual place, if it must.
	After []string
	// Before names passes that must come later. A custom pass then runs just before the first of them.
	Before []string
}

// custom marks where Config.Custom runs: the graph is flat and simplified there, and no op is fused yet.
const custom = "Custom"

// nameValuesPass runs only with Config.KeepValues.
const nameValuesPass = "NameValues"

var table = []Pass{
	{Name: "NetOutput", Run: netOutput},
	{Name: "ExpectBatchSizes", Run: withEnv(lower.ExpectBatchSizes)},
	{Name: "CutInputs", Run: cutAtFeeds, After: []string{"NetOutput", "ExpectBatchSizes"}},
	{Name: "Prune", Run: withEnv(lower.Prune), After: []string{"CutInputs"}},
	{Name: nameValuesPass, Run: withEnv(lower.NameValues), After: []string{"Prune"}},
	{Name: "Inline", Run: withEnv(lower.Inline), After: []string{"Prune"}},
	{Name: "LowerControlFlow", Run: withEnv(lower.ControlFlow), After: []string{"Prune"}},
	{Name: "SplitTuples", Run: withEnv(lower.SplitTuples), After: []string{"Inline", "LowerControlFlow"}},
	{Name: "KeepPrecision", Run: withEnv(lower.KeepPrecision), After: []string{"CutInputs", "SplitTuples"}},
	{Name: "LowerParallelConcat", Run: withEnv(lower.ParallelConcat)},
	{Name: "ParallelConcatStart", Run: parallelConcatStart, After: []string{"LowerParallelConcat"}},
	{Name: "SwitchToStreamSwitch", Run: withEnv(lower.SwitchToStreamSwitch), After: []string{"SplitTuples"}},
	{Name: "InferShapes", Run: withEnv(rewrite.InferShapes)},
	{Name: "QuantizeProducts", Run: withEnv(fuse.QuantizeProducts), Optional: true, After: []string{"InferShapes"}},
	{Name: "KeepWeightsNarrow", Run: withEnv(fuse.NarrowWeights), Optional: true, After: []string{"QuantizeProducts"}},
	{Name: "Simplify", Run: withEnv(simplify.Graph), Optional: true, After: []string{"SwitchToStreamSwitch", "ParallelConcatStart", "InferShapes"}},
	{Name: "MergeCommonSubexpressions", Run: withEnv(simplify.MergeCommonSubexpressions), Optional: true, After: []string{"Simplify"}},
	{Name: "SkipUnread", Run: withEnv(simplify.SkipUnread), Optional: true, After: []string{"MergeCommonSubexpressions"}},
	{Name: custom},
	{Name: "CheckSupport", Run: withEnv(lower.CheckSupport), After: []string{"Prune", custom}},
	{Name: "ReadReferences", Run: withEnv(effects.ReadReferences), After: []string{"Simplify", "MergeCommonSubexpressions"}},
	{Name: "FuseDecoder", Run: withEnv(fuse.Decoder), Optional: true, After: []string{"ReadReferences"}},
	{Name: "SinkTransposes", Run: withEnv(fuse.SinkTransposes), Optional: true, After: []string{"ReadReferences", "FuseDecoder"}},
	{Name: "FuseActivations", Run: withEnv(fuse.Activations), Optional: true, After: []string{"SinkTransposes"}},
	{Name: "FuseLayerNorms", Run: withEnv(fuse.LayerNorms), Optional: true, After: []string{"SinkTransposes"}},
	{Name: "FuseAttention", Run: withEnv(fuse.Attention), Optional: true, After: []string{"SinkTransposes"}},
	{Name: "FuseQuantized", Run: withEnv(fuse.Quantized), Optional: true, After: []string{"QuantizeProducts", "FuseActivations"}},
	{Name: "FuseLinear", Run: withEnv(fuse.Linear), Optional: true, After: []string{"FuseActivations", "FuseLayerNorms", "FuseAttention"}},
	{Name: "HoistStrides", Run: withEnv(fuse.HoistStrides), Optional: true, After: []string{"FuseLinear"}},
	{Name: "ChainConvolutions", Run: withEnv(fuse.ChainConvolutions), Optional: true, After: []string{"HoistStrides"}},
	{Name: "FuseDims", Run: withEnv(fuse.Dims), Optional: true, After: []string{"FuseAttention"}},
	{Name: "OrderState", Run: withEnv(effects.OrderState), After: []string{"ReadReferences"}},
	{Name: "IteratorOp", Run: iteratorOp, After: []string{"OrderState"}},
	{Name: "EndOfSequenceAddControl", Run: endOfSequenceAddControl, After: []string{"IteratorOp"}},
	{Name: "MergeToStreamMerge", Run: mergeToStreamMerge, After: []string{"EndOfSequenceAddControl"}},
	{Name: "LabelStreams", Run: labelStreams, After: []string{"EndOfSequenceAddControl", "MergeToStreamMerge"}},
	{Name: "AssignDevices", Run: assignDevices, After: []string{"MergeToStreamMerge"}},
	{Name: "ExpectShapes", Run: withEnv(rewrite.ExpectShapes), After: []string{"MergeToStreamMerge"}},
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
	// Pins hold nodes on streams. Where several match a node, the first wins.
	Pins []Pin
	// Cuts are the tensors after which the graph goes on to the next device, in order.
	Cuts []string

	// Disabled names optional passes to leave out.
	Disabled []string
	// KeepValues leaves out every optional pass, and ends each of the model's values in an Identity that names it.
	KeepValues bool
	// Custom passes run in order, after the graph is simplified and before ops are checked and fused, unless they ask for another place.
	Custom []Pass
	// Observe, if set, is called after each pass. Its error ends the compilation.
	Observe func(pass string, g *graph.Graph, took time.Duration) error

	env  rewrite.Env
	cuts []place.Cut
}

// Pin holds the model's nodes whose names match a pattern, in which * matches any text, on one compute stream of their device.
type Pin struct {
	Pattern string
	Stream  int
}

func (c *Config) limits() limit.Limits { return limit.Limits(c.Limits).OrDefault() }

// withEnv fits a pass from an internal package to the table.
func withEnv(pass rewrite.Pass) func(*graph.Graph, *Config) error {
	return func(g *graph.Graph, c *Config) error {
		c.env.Limits = c.limits()
		return pass(g, &c.env)
	}
}

func cutAtFeeds(g *graph.Graph, c *Config) error {
	return lower.CutInputs(g, lower.Feeds{Inputs: c.Inputs, Shapes: c.Shapes, Bound: c.Bound})
}

func labelStreams(g *graph.Graph, c *Config) error {
	return place.LabelStreams(g, rewrite.Map(c.Pins, func(pin Pin) place.Pin { return place.Pin(pin) }))
}

func assignDevices(g *graph.Graph, c *Config) error { return place.AssignDevices(g, c.cuts) }

// Run applies all passes to g, in place.
func Run(ctx context.Context, g *graph.Graph, config Config) error {
	config.env.Context = ctx
	selected, err := config.selected()
	if err != nil {
		return err
	}
	config.cuts, err = place.FindCuts(g, config.Cuts)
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
	all, err := withCustom(c.Custom)
	if err != nil {
		return nil, err
	}
	var earlier, optional []string
	for _, pass := range all {
		for _, needed := range pass.After {
			if !slices.Contains(earlier, needed) {
				return nil, fmt.Errorf("pass %s must come after %s", pass.Name, needed)
			}
		}
		earlier = append(earlier, pass.Name)
		if pass.Optional {
			optional = append(optional, pass.Name)
		}
	}
	for _, name := range c.Disabled {
		if !slices.Contains(optional, name) {
			return nil, fmt.Errorf("%q is not an optional pass; those are %s", name, strings.Join(optional, ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(all), c.leavesOut), nil
}

func (c *Config) leavesOut(pass Pass) bool {
	if pass.Name == nameValuesPass {
		return !c.KeepValues
	}
	return pass.Run == nil || pass.Optional && c.KeepValues || slices.Contains(c.Disabled, pass.Name)
}
