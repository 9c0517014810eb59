package ops_test

import (
	"testing"

	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestEinsum(t *testing.T) {
	m, v := f32(shape{2, 2}, 1, 2, 3, 4), f32(shape{2}, 1, 10)
	gives := func(equation string, want *tensor.Tensor, in ...*tensor.Tensor) opstest.Case {
		return opstest.Case{Name: equation, Op: ops.Einsum{Equation: equation}, In: in, Want: list{want}}
	}
	fails := func(equation, message string, in ...*tensor.Tensor) opstest.Case {
		return opstest.Case{Name: equation, Op: ops.Einsum{Equation: equation}, In: in, Err: message}
	}
	opstest.Run(t, []opstest.Case{
		gives("ji", f32(shape{2, 2}, 1, 3, 2, 4), m),
		gives("ii", scalar[float32](5), m),
		gives("...ii->...i", f32(shape{1, 2}, 1, 4), f32(shape{1, 2, 2}, 1, 2, 3, 4)),
		gives("ij->j", f32(shape{2}, 4, 6), m),
		gives("ij, jk -> ki", f32(shape{2, 2}, 7, 15, 10, 22), m, m),
		gives("ji,kj", f32(shape{2, 2}, 7, 15, 10, 22), m, m),
		gives("i,j", f32(shape{2, 2}, 1, 10, 10, 100), v, v),
		gives("bi,bi->b", f32(shape{2}, 5, 25), m, m),
		gives("i,ij,j->", scalar[float32](451), v, m, v),
		gives("ij,k->k", f32(shape{2}, 10, 100), m, v),
		gives(",i->i", i64(shape{2}, 3, 6), scalar[int64](3), i64(shape{2}, 1, 2)),
		gives("...i,...i->...", f32(shape{1, 2}, 21, 43), f32(shape{1, 1, 2}, 1, 10), m),
		gives("ij,jk->ik", f32(shape{1, 1}, 0), f32(shape{1, 0}), f32(shape{0, 1})),
		fails("ij,j", "has 2 operands", m),
		fails("ijk", "does not describe", m),
		fails("i.", "does not describe", v),
		fails("ij->k", "must name axes", m),
		fails("i,i", "sizes 2 and 3", v, eighths(3)),
		fails("jj", "equal dimensions", eighths(1, 2)),
	})
}
