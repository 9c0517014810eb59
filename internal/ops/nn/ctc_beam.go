package nn

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// CTCBeamSearch finds the likeliest label sequences. Inputs: scores [time, batch, classes], whose last class is the blank, and
// each sequence's length. It gives a sparse matrix for each path (all indices, all values, all shapes), then the
// logarithms of their probabilities [batch, paths].
type CTCBeamSearch struct {
	Width, Paths  int
	MergeRepeated bool // drop a label that repeats the one before, even after a blank
}

func (o CTCBeamSearch) Spec() graph.Spec {
	return graph.Spec{Name: "CTCBeamSearch", Inputs: 2, Outputs: 3*o.Paths + 1}
}

func (o CTCBeamSearch) Infer(in []graph.Desc) (out []graph.Desc) {
	for _, d := range kit.DescribeSparse(tensor.Int64, 2) {
		out = append(out, slices.Repeat(kit.One(d), o.Paths)...)
	}
	return append(out, graph.Describe(in[0].DType, in[0].Dim(1), o.Paths))
}

func (o CTCBeamSearch) Run(c *op.Call) error {
	if o.Paths < 1 || o.Paths > o.Width {
		return fmt.Errorf("a beam of width %d cannot give %d paths", o.Width, o.Paths)
	}
	s := ctcScoresOf(c, c.Apply(Softmax{Axis: -1, Log: true}, kit.AsType(c, c.In(0), tensor.Float64)), c.In(1))
	logarithms := c.Alloc(tensor.Float64, len(s.lengths), o.Paths)
	labels, splits := make([][]int, o.Paths), make([][]int, o.Paths)
	for path := range splits {
		splits[path] = []int{0}
	}
	for sequence, length := range s.lengths {
		budget := kit.NewBudget(c)
		beam := []*prefix{{label: -1, now: endings{blank: 0, label: logZero}, inBeam: true}}
		for time := range length {
			beam = o.advance(budget, beam, s.row(time, sequence))
		}
		if len(beam) < o.Paths {
			return fmt.Errorf("sequence %d has only %d paths", sequence, len(beam))
		}
		for path, best := range beam[:o.Paths] {
			labels[path] = append(labels[path], best.labels(o.MergeRepeated)...)
			splits[path] = append(splits[path], len(labels[path]))
			op.Values[float64](logarithms)[sequence*o.Paths+path] = best.total
		}
	}
	for path := range o.Paths {
		kit.SetSparseRows(c, path, 2*o.Paths+path, splits[path], true)
		kit.SetIndices(c, o.Paths+path, tensor.Int64, labels[path], len(labels[path]))
	}
	c.Set(3*o.Paths, kit.AsType(c, logarithms, c.In(0).DType()))
	return nil
}

// endings are the logarithms of the probabilities that the frames so far spell a prefix, and end in a blank or in its last label.
type endings struct{ blank, label float64 }

// prefix is a label sequence, in a tree of those that have been in the beam.
type prefix struct {
	parent      *prefix
	children    map[int]*prefix
	label       int
	before, now endings
	total       float64
	inBeam      bool
}

// extendedBy is the likelihood of the prefix at the frame before, in the ways that let a label start anew.
func (p *prefix) extendedBy(label int) float64 {
	if label == p.label {
		return p.before.blank
	}
	return logSum(p.before.blank, p.before.label)
}

func (p *prefix) labels(mergeRepeated bool) (labels []int) {
	for ; p.parent != nil; p = p.parent {
		labels = append(labels, p.label)
	}
	slices.Reverse(labels)
	if mergeRepeated {
		return slices.Compact(labels)
	}
	return labels
}

// advance takes a beam, likeliest first, through one frame.
func (o CTCBeamSearch) advance(budget *kit.Budget, beam []*prefix, frame []float64) []*prefix {
	const prefixBytes = 128
	blank := len(frame) - 1
	for _, p := range beam {
		p.before = p.now
	}
	for _, p := range beam {
		if p.parent != nil {
			if p.parent.inBeam {
				p.now.label = logSum(p.now.label, p.parent.extendedBy(p.label))
			}
			p.now.label += frame[p.label]
		}
		p.now.blank = p.total + frame[blank]
		p.total = logSum(p.now.blank, p.now.label)
	}
	byLikelihood := func(p *prefix, total float64) int { return cmp.Compare(total, p.total) }
	next := slices.SortedStableFunc(slices.Values(beam), func(a, b *prefix) int { return byLikelihood(a, b.total) })
	for _, p := range beam {
		budget.Poller.Spend(kit.SearchCost * blank)
		for label := range blank {
			child, total := p.children[label], frame[label]+p.extendedBy(label)
			if child != nil && child.inBeam {
				continue
			}
			if !(total > logZero) || len(next) == o.Width && total <= next[o.Width-1].total {
				if child != nil { // as in TensorFlow, a prefix that this frame has pushed out is not extended
					child.before = endings{logZero, logZero}
				}
				continue
			}
			if len(next) == o.Width {
				next[o.Width-1].inBeam, next = false, next[:o.Width-1]
			}
			if child == nil {
				budget.Spend(1, prefixBytes)
			}
			child = p.child(label)
			child.now, child.total, child.inBeam = endings{logZero, total}, total, true
			at, _ := slices.BinarySearchFunc(next, total, byLikelihood)
			next = slices.Insert(next, at, child)
		}
	}
	return next
}

func (p *prefix) child(label int) *prefix {
	if p.children == nil {
		p.children = map[int]*prefix{}
	}
	if p.children[label] == nil {
		p.children[label] = &prefix{parent: p, label: label}
	}
	return p.children[label]
}
