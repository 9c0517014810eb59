package array

import (
	"errors"
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// ParallelConcat joins tensors of one row each. It has no kernel: a pass lowers it to the two ops below.
type ParallelConcat struct{ Result graph.Desc }

func (ParallelConcat) Spec() graph.Spec {
	return graph.Spec{Name: "ParallelConcat", Inputs: 1, Optional: graph.Many, Outputs: 1}
}

// ParallelConcatStart is the buffer that the updates fill. It has no kernel: a pass folds it into a fresh constant.
type ParallelConcatStart struct {
	// Result holds the dtype and shape attributes, as far as the model gave them.
	Result  graph.Desc
	Outputs int
}

func (o ParallelConcatStart) Spec() graph.Spec {
	return graph.Spec{Name: "_ParallelConcatStart", Outputs: o.Outputs, Effect: graph.Stateful}
}

// ParallelConcatUpdate writes one row of a fresh constant in place, and passes the constant on. Inputs: buffer, row.
type ParallelConcatUpdate struct{ Row int }

func (ParallelConcatUpdate) Spec() graph.Spec {
	return graph.Spec{Name: "_ParallelConcatUpdate", Inputs: 2, Outputs: 1, Effect: graph.Stateful}
}

func (ParallelConcatUpdate) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].Like()) }

func (o ParallelConcatUpdate) Run(c *op.Call) error {
	buffer, row := c.In(0), c.In(1)
	if buffer.Rank() == 0 || o.Row < 0 || o.Row >= buffer.Shape()[0] {
		return fmt.Errorf("row %d is out of range", o.Row)
	}
	if row.DType() != buffer.DType() || row.Rank() == 0 || row.Shape()[0] != 1 || !row.Shape()[1:].Equal(buffer.Shape()[1:]) {
		return errors.New("the value is not one row of the result")
	}
	if memory.Borrowed(buffer) {
		return errors.New("the buffer is an input, which is never written")
	}
	c.Set(0, buffer)
	return tensor.Copy(c.View(buffer, o.Row*row.Len(), row.Shape()...), row)
}
