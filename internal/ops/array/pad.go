package array

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// PadMode says what Pad puts around x.
type PadMode uint8

// The modes, each with what it puts after abc.
const (
	PadConstant  PadMode = iota // 00
	PadEdge                     // cc
	PadReflect                  // ba
	PadSymmetric                // cb
	PadWrap                     // ab
)

// Pad widens x. Inputs: x, pads, and optionally the constant (else zero) and the axes (else all).
// Pads is a matrix with a row of (before, after) for each axis, or a vector of all the befores and then all the afters.
// A negative pad crops, before anything is mirrored or repeated.
type Pad struct {
	Mode   PadMode
	Strict bool // refuse negative pads, and mirror images that are larger than x
}

func (Pad) Spec() graph.Spec { return graph.Spec{Name: "Pad", Inputs: 2, Optional: 2, Outputs: 1} }

// A PadMargin is the padding of one axis.
type PadMargin struct{ Before, After int }

// appendPadMargins appends a margin for each of rank axes.
func appendPadMargins(margins []PadMargin, rank int, pads []int, paired bool, axes []int) ([]PadMargin, error) {
	const largest = math.MaxInt / 64 // so that sums cannot overflow
	if err := kit.ResolveAxes(axes, rank); err != nil {
		return nil, err
	}
	n := cmp.Or(len(axes), rank)
	if len(pads) != 2*n {
		return nil, fmt.Errorf("want %d pads, got %d", 2*n, len(pads))
	}
	for range rank {
		margins = append(margins, PadMargin{})
	}
	for i := range n {
		axis, margin := i, PadMargin{pads[i], pads[n+i]}
		if paired {
			margin = PadMargin{pads[2*i], pads[2*i+1]}
		}
		if len(axes) > 0 {
			axis = axes[i]
		}
		if max(margin.Before, margin.After) > largest || min(margin.Before, margin.After) < -largest {
			return nil, fmt.Errorf("pads %s are too large", kit.FormatInts(pads))
		}
		margins[axis] = margin
	}
	return margins, nil
}

func (Pad) Infer(in []graph.Desc) []graph.Desc {
	x := in[0]
	result := kit.DescribeRank(x.DType, x.Rank())
	pads, padsKnown := kit.KnownInts(in[1])
	axes, axesKnown := kit.OptionalKnownInts(in, 3)
	if !padsKnown || !axesKnown || !result.Ranked {
		return kit.One(result)
	}
	margins, _ := appendPadMargins(nil, x.Rank(), pads, in[1].Rank() == 2, axes) // none, if they are wrong
	for i, m := range margins {
		if x.Shape[i] >= 0 {
			result.Shape[i] = max(x.Shape[i]+m.Before+m.After, -1)
		}
	}
	return kit.One(result)
}

func (o Pad) Run(c *op.Call) error {
	var pads, axes kit.Dims
	var room [len(axes)]PadMargin
	x := c.In(0)
	margins := op.Must(appendPadMargins(room[:0], x.Rank(), kit.AppendInts(pads[:0], c.In(1)), c.In(1).Rank() == 2,
		kit.AppendOptionalInts(axes[:0], c.In(3))))
	c.Set(0, o.Apply(c, x, margins, c.In(2)))
	return nil
}

// Apply pads x. The constant may be nil.
func (o Pad) Apply(c *op.Call, x *tensor.Tensor, margins []PadMargin, constant *tensor.Tensor) *tensor.Tensor {
	var dimRoom kit.Dims
	var spanRoom sliceSpans
	shape, kept, grows := dimRoom[:0], spanRoom[:0], false
	for i, m := range margins {
		dim := x.Shape()[i]
		left := max(dim+min(m.Before, 0)+min(m.After, 0), 0)
		op.Check(o.checkMargin(m, dim, left))
		shape, kept = append(shape, dim+m.Before+m.After), append(kept, sliceSpan{max(-m.Before, 0), left, 1})
		grows = grows || shape[i] > left
	}
	if !grows {
		return readSpans(c, x, kept, shape)
	}
	result := c.Alloc(x.DType(), shape...)
	if o.Mode == PadConstant {
		if constant == nil || constant.Len() == 0 {
			constant = kit.ZeroedTensor(c, x.DType())
		}
		kit.SameTypes(x, kit.SingleElement(constant))
	}
	if result.Len() == 0 {
		return result
	}
	var sourceRoom, targetRoom kit.StridedDims
	walk, from := appendSpanDims(sourceRoom[:0], x.Shape(), kept)
	target, to := kit.AppendStridedDims(targetRoom[:0], shape), 0
	for i, m := range margins {
		if kept[i].count == 0 {
			return kit.FillTensor(c, result, constant)
		}
		walk[i].To, target[i].Count = target[i].To, kept[i].count
		to += max(m.Before, 0) * target[i].To
	}
	kit.CopyStrided(c, result, to, x, from, walk)
	// The filled block grows along one axis after another, the innermost first.
	for axis, m := range slices.Backward(margins) {
		o.fillMargin(c, result, to, target[:axis+1], -max(m.Before, 0), 0, constant)
		o.fillMargin(c, result, to, target[:axis+1], kept[axis].count, kept[axis].count+max(m.After, 0), constant)
		to -= max(m.Before, 0) * target[axis].To
	}
	return result
}

func (o Pad) checkMargin(m PadMargin, dim, left int) error {
	widest := max(m.Before, m.After)
	switch {
	case dim+m.Before+m.After < 0 || o.Strict && min(m.Before, m.After) < 0:
		return fmt.Errorf("cannot pad a length of %d by %d and %d", dim, m.Before, m.After)
	case o.Mode != PadConstant && left == 0 && widest > 0:
		return errors.New("an empty axis can only be padded with a constant")
	case o.Strict && (o.Mode == PadSymmetric && widest > dim || o.Mode == PadReflect && widest >= max(dim, 1)):
		return kit.Misfit("cannot mirror %d elements of a length of %d", widest, dim)
	}
	return nil
}

// fillMargin fills positions lo to hi of the last axis of block. They count from the filled part, which starts at offset at.
func (o Pad) fillMargin(c *op.Call, result *tensor.Tensor, at int, block []kit.StridedDim, lo, hi int, constant *tensor.Tensor) {
	var room kit.StridedDims
	outer, along := block[:len(block)-1], block[len(block)-1]
	lines := 1
	for _, w := range outer {
		lines *= w.Count
	}
	for p := kit.NewPoller(c); lo < hi; {
		source, step, count := o.Mode.run(lo, along.Count)
		count = min(count, hi-lo)
		walk := append(append(room[:0], outer...), kit.StridedDim{Count: count, From: step * along.To, To: along.To}, kit.StridedDim{Count: along.To, From: 1, To: 1})
		if o.Mode == PadConstant {
			for i := range walk {
				walk[i].From = 0
			}
			kit.CopyStrided(c, result, at+lo*along.To, constant, 0, walk)
		} else {
			kit.CopyStrided(c, result, at+lo*along.To, result, at+source*along.To, walk)
		}
		p.Spend(kit.FormulaCost + count*lines*along.To)
		lo += count
	}
}

// run says which of length elements a position outside them repeats, and for how many positions that moves by one step.
func (m PadMode) run(position, length int) (source, step, count int) {
	if m == PadConstant || m == PadEdge || length == 1 {
		return min(max(position, 0), length-1), 0, math.MaxInt
	}
	period, turn := length, 0
	switch m {
	case PadReflect:
		period, turn = 2*length-2, 2*length-2
	case PadSymmetric:
		period, turn = 2*length, 2*length-1
	}
	phase := (position%period + period) % period
	if phase < length {
		return phase, 1, length - phase
	}
	return turn - phase, -1, period - phase
}
