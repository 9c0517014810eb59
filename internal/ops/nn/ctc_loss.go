package nn

import (
	"errors"
	"math"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// CTCLoss gives minus the logarithm of the probability of each sequence's labels, and its gradient by the scores.
// Inputs: scores [time, batch, classes], whose last class is the blank; the indices and the values of a sparse
// matrix of labels; and each sequence's length.
type CTCLoss struct {
	CollapseLabels bool // drop each label that repeats the one before
	MergeRepeated  bool // frames in a row with one class make one label
	SkipTooLong    bool // a sequence with more labels than frames has no loss, and is no error
}

func (CTCLoss) Spec() graph.Spec { return graph.Spec{Name: "CTCLoss", Inputs: 4, Outputs: 2} }

func (CTCLoss) Infer(in []graph.Desc) []graph.Desc {
	return []graph.Desc{graph.Describe(in[0].DType, in[0].Dim(1)), in[0].Like()}
}

func (o CTCLoss) Run(c *op.Call) error {
	s := ctcScoresOf(c, c.Apply(Softmax{Axis: -1, Log: true}, kit.AsType(c, c.In(0), tensor.Float64)), c.In(3))
	places, values := kit.AppendInts(nil, c.In(1)), kit.AppendInts(nil, c.In(2))
	if len(places) != 2*len(values) {
		return errors.New("want labels as indices [n, 2] and values [n]")
	}
	rows := make([][]int, len(s.lengths))
	for i, label := range values {
		row := kit.CheckedIndex(int64(places[2*i]), len(rows), false)
		rows[row] = append(rows[row], label)
	}
	losses, gradient := kit.ZeroedTensor(c, tensor.Float64, len(rows)), kit.ZeroedTensor(c, tensor.Float64, c.In(0).Shape()...)
	slopes := ctcScores{op.Values[float64](gradient), s.lengths, s.classes}
	for sequence, labels := range rows {
		if o.CollapseLabels {
			labels = slices.Compact(labels)
		}
		for len(labels) > 0 && labels[len(labels)-1] >= s.classes-1 { // blanks may pad the end
			labels = labels[:len(labels)-1]
		}
		switch frames := s.lengths[sequence]; {
		case slices.ContainsFunc(labels, func(label int) bool { return label < 0 || label >= s.classes-1 }):
			return kit.Misfit("sequence %d has a label that is not between 0 and %d", sequence, s.classes-2)
		case frames == 0 || len(labels) > frames && o.SkipTooLong:
		case len(labels) > frames:
			return kit.Misfit("sequence %d has %d labels, but only %d frames", sequence, len(labels), frames)
		default:
			op.Values[float64](losses)[sequence] = -o.align(c, s, slopes, sequence, labels)
		}
	}
	c.Set(0, kit.AsType(c, losses, c.In(0).DType()))
	c.Set(1, kit.AsType(c, gradient, c.In(0).DType()))
	return nil
}

// align sums over all the ways to spell the labels, and writes the sequence's gradient.
func (o CTCLoss) align(c *op.Call, s, slopes ctcScores, sequence int, labels []int) (logLikelihood float64) {
	frames, blank := s.lengths[sequence], s.classes-1
	states := []int{blank}
	for _, label := range labels {
		states = append(states, label, blank)
	}
	kit.CheckScratch(c, "the alignments", frames, 16*len(states))
	p, last := kit.NewPoller(c), len(states)-1
	forward := o.arrivals(&p, states, frames, func(time int) []float64 { return s.row(time, sequence) })
	mirrored := slices.Clone(states)
	slices.Reverse(mirrored)
	backward := o.arrivals(&p, mirrored, frames, func(time int) []float64 { return s.row(frames-1-time, sequence) })
	through := func(time, state int) float64 {
		return forward[time][state] + s.row(time, sequence)[states[state]] + backward[frames-1-time][last-state]
	}
	logLikelihood = logZero
	for state := range states {
		logLikelihood = logSum(logLikelihood, through(0, state))
	}
	for time := range frames {
		p.Spend(kit.FormulaCost * (s.classes + len(states)))
		slope := slopes.row(time, sequence)
		for class, score := range s.row(time, sequence) {
			slope[class] = math.Exp(score)
		}
		for state := 0; state <= last && logLikelihood > logZero; state++ {
			slope[states[state]] -= math.Exp(through(time, state) - logLikelihood)
		}
	}
	return logLikelihood
}

// arrivals gives, for each time and state, the likelihood of the earlier frames on the paths that lead there. Even states are blanks.
func (o CTCLoss) arrivals(p *kit.Poller, states []int, frames int, frame func(time int) []float64) [][]float64 {
	table := make([][]float64, frames)
	for time := range table {
		p.Spend(4 * kit.FormulaCost * len(states))
		table[time] = slices.Repeat([]float64{logZero}, len(states))
		if time == 0 {
			clear(table[0][:min(2, len(states))])
			continue
		}
		for state, class := range states {
			from := func(earlier int) {
				table[time][state] = logSum(table[time][state], table[time-1][earlier]+frame(time - 1)[states[earlier]])
			}
			if o.MergeRepeated || state%2 == 0 {
				from(state)
			}
			if state > 0 {
				from(state - 1)
			}
			if state > 1 && state%2 == 1 && (!o.MergeRepeated || class != states[state-2]) {
				from(state - 2)
			}
		}
	}
	return table
}
