package main

import (
	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/dataset"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/variable"
	"github.com/gerun/gerun/tensor"
)

type builder struct{ *graph.Graph }

func (b builder) do(o graph.Op, inputs ...graph.Port) graph.Port {
	return b.Add("n", o, inputs...).Out(0)
}

func (b builder) number(v int64) graph.Port { return b.do(graph.Const{Value: tensor.Scalar(v)}) }

// seriesModel starts from the row "start", and in turn i of "turns" adds i to it. The result is "sum".
// A row whose length is not 1 or seriesWidth fails inside the loop.
func seriesModel() *gerun.Model {
	b, add := builder{graph.New()}, elementwise.Binary{Fn: elementwise.Add}
	start := b.Add("start", graph.Input{Name: "start", Desc: graph.Describe(tensor.Int64, -1)}).Out(0)
	turns := b.Add("turns", graph.Input{Name: "turns", Desc: graph.Describe(tensor.Int64)}).Out(0)
	enter := graph.Enter{Frame: "series"}
	i, sum := b.do(graph.Merge{}, b.do(enter, b.number(0))), b.do(graph.Merge{}, b.do(enter, start))
	more := b.do(elementwise.Binary{Fn: elementwise.Less}, i, b.do(graph.Enter{Frame: enter.Frame, Invariant: true}, turns))
	iTurn, sumTurn := b.do(graph.Switch{}, i, more).Node, b.do(graph.Switch{}, sum, more).Node
	row := b.do(add, iTurn.Out(1), b.do(graph.Const{Value: tensor.Vector(make([]int64, seriesWidth)...)}))
	i.Node.SetInputs(i.Node.In(0), b.do(graph.NextIteration{}, b.do(add, iTurn.Out(1), b.number(1))))
	sum.Node.SetInputs(sum.Node.In(0), b.do(graph.NextIteration{}, b.do(add, sumTurn.Out(1), row)))
	b.Add("sum", graph.Exit{}, sumTurn.Out(0))
	return gerun.FromGraph(b.Graph)
}

const seriesWidth = 4

// sumBelow is 0 + 1 + ... + (n-1).
func sumBelow(n int) int64 { return int64(n) * int64(n-1) / 2 }

// countingModel has an iterator over the numbers below count, once "begin" has run. "tally" adds the next to the variable "total".
func countingModel(count int) *gerun.Model {
	b, scalar := builder{graph.New()}, graph.Describe(tensor.Int64)
	iterator, total := b.do(dataset.Iterator{Name: "numbers"}), b.do(variable.Variable{Name: "total", Desc: scalar})
	numbers := b.do(dataset.Dataset{Kind: dataset.RangeDataset, DType: tensor.Int64}, b.number(0), b.number(int64(count)), b.number(1))
	b.Add("begin", dataset.StartIterator{}, iterator, numbers).AddControl(b.Add("reset", variable.AssignVariable{}, total, b.number(0)))
	b.Add("tally", variable.UpdateVariable{How: indexing.UpdateAdd}, total, b.do(dataset.IteratorGetNext{Descs: []graph.Desc{scalar}}, iterator))
	return gerun.FromGraph(b.Graph)
}
