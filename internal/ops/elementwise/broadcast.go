package elementwise

import (
	"fmt"

	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// A patch is consecutive elements of a broadcast's result, seen as a matrix, and where they come from in each input.
type patch struct {
	at, rows, columns int
	in                [3]patchSource
}

// patchSource finds element (i, j) of a patch at index at + i*rowStep + j*step of an input. Step is 0 or 1.
type patchSource struct{ at, rowStep, step int }

func (p *patch) end() int { return p.at + p.rows*p.columns }

// patchRow returns a row of the result.
func patchRow[T any](p *patch, row int, result []T) []T {
	return result[p.at+row*p.columns:][:p.columns]
}

// sourceRow returns an input from where a row starts.
func sourceRow[T any](s patchSource, row int, input []T) []T { return input[s.at+row*s.rowStep:] }

// A broadcast cuts a result into patches with rows as long as possible, by merging neighbouring axes
// that each of up to three inputs either has both of or lacks both of.
type broadcast struct {
	rank int
	axes [12]struct { // innermost first
		size  int
		steps [3]int
	}
}

// plan takes a result that is not empty, and inputs that stretch to it.
func (b *broadcast) plan(result tensor.Shape, inputs []*tensor.Tensor) {
	strides, previous := [3]int{1, 1, 1}, -1
	for fromEnd := 1; fromEnd <= len(result); fromEnd++ {
		size, present := result[len(result)-fromEnd], 0
		if size == 1 {
			continue
		}
		var steps [3]int
		for i, t := range inputs {
			if kit.DimFromEnd(t.Shape(), fromEnd) != 1 {
				present |= 1 << i
				steps[i], strides[i] = strides[i], strides[i]*size
			}
		}
		if present == previous {
			b.axes[b.rank-1].size *= size
			continue
		}
		if b.rank == len(b.axes) {
			op.Check(fmt.Errorf("the inputs take turns to broadcast along more than %d axes", len(b.axes)))
		}
		b.axes[b.rank].size, b.axes[b.rank].steps = size, steps
		b.rank, previous = b.rank+1, present
	}
	for ; b.rank < 2; b.rank++ {
		b.axes[b.rank].size = 1
	}
}

// patch returns the largest patch that starts at element lo of the result and ends by hi.
func (b *broadcast) patch(lo, hi int) patch {
	p := patch{at: lo, rows: 1}
	var column, row int
	for axis, rest := 0, lo; rest > 0; axis++ {
		a := &b.axes[axis]
		index := rest % a.size
		rest /= a.size
		for i := range p.in {
			p.in[i].at += index * a.steps[i]
		}
		switch axis {
		case 0:
			column = index
		case 1:
			row = index
		}
	}
	for i := range p.in {
		p.in[i].step, p.in[i].rowStep = b.axes[0].steps[i], b.axes[1].steps[i]
	}
	p.columns = min(b.axes[0].size-column, hi-lo)
	if p.columns == b.axes[0].size {
		p.rows = min(b.axes[1].size-row, (hi-lo)/p.columns)
	}
	return p
}

// A patchJob computes an element-wise op's result from up to three inputs that stretch to it.
type patchJob struct {
	kernel patchKernel
	fn     BinaryFn
	result *tensor.Tensor
	a, b   *tensor.Tensor
	choice *tensor.Tensor // the third input, if there is one
}

// A patchKernel takes its arguments by value, which keeps them off the heap.
type patchKernel func(j patchJob, p patch)

// run fills the result, at a cost for each 16 elements.
func (j patchJob) run(c *op.Call, cost int) {
	n := j.result.Len()
	if n == 0 {
		return
	}
	inputs := []*tensor.Tensor{j.a, j.b, j.choice}
	if j.choice == nil {
		inputs = inputs[:2]
	}
	small := c.Small(n / 16 * cost)
	if whole, ok := wholePatch(n, inputs); ok && small && n <= kernels.LongestCall {
		j.kernel(j, whole)
		return
	}
	var b broadcast
	b.plan(j.result.Shape(), inputs)
	if small {
		j.fill(&b, 0, n)
	} else {
		j.split(c, b, cost)
	}
}

// wholePatch is the shortcut for inputs that each have all n elements or one.
func wholePatch(n int, inputs []*tensor.Tensor) (p patch, ok bool) {
	p.rows, p.columns = 1, n
	for i, t := range inputs {
		if t.Len() == n {
			p.in[i].step = 1
		} else if t.Len() != 1 {
			return p, false
		}
	}
	return p, true
}

func (j patchJob) split(c *op.Call, b broadcast, cost int) {
	n := j.result.Len()
	c.Parallel((n+15)/16, cost, func(lo, hi int) { j.fill(&b, 16*lo, min(16*hi, n)) })
}

func (j patchJob) fill(b *broadcast, lo, hi int) {
	for lo < hi {
		p := b.patch(lo, min(hi, lo+kernels.LongestCall))
		j.kernel(j, p)
		lo = p.end()
	}
}
