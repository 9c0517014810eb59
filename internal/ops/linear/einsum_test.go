package linear_test

import (
	"testing"

	"github.com/gerun/gerun/internal/ops/linear"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestEinsum(t *testing.T) {
	m, v := F32(Shape{2, 2}, 1, 2, 3, 4), F32(Shape{2}, 1, 10)
	gives := func(equation string, want *tensor.Tensor, in ...*tensor.Tensor) Case {
		return Case{Name: equation, Op: linear.Einsum{Equation: equation}, In: in, Want: Tensors{want}}
	}
	fails := func(equation, message string, in ...*tensor.Tensor) Case {
		return Case{Name: equation, Op: linear.Einsum{Equation: equation}, In: in, Err: message}
	}
	Run(t, []Case{
		gives("ji", F32(Shape{2, 2}, 1, 3, 2, 4), m),
		gives("ii", Scalar[float32](5), m),
		gives("...ii->...i", F32(Shape{1, 2}, 1, 4), F32(Shape{1, 2, 2}, 1, 2, 3, 4)),
		gives("ij->j", F32(Shape{2}, 4, 6), m),
		gives("ij, jk -> ki", F32(Shape{2, 2}, 7, 15, 10, 22), m, m),
		gives("ji,kj", F32(Shape{2, 2}, 7, 15, 10, 22), m, m),
		gives("i,j", F32(Shape{2, 2}, 1, 10, 10, 100), v, v),
		gives("bi,bi->b", F32(Shape{2}, 5, 25), m, m),
		gives("i,ij,j->", Scalar[float32](451), v, m, v),
		gives("ij,k->k", F32(Shape{2}, 10, 100), m, v),
		gives(",i->i", I64(Shape{2}, 3, 6), Scalar[int64](3), I64(Shape{2}, 1, 2)),
		gives("...i,...i->...", F32(Shape{1, 2}, 21, 43), F32(Shape{1, 1, 2}, 1, 10), m),
		gives("ij,jk->ik", F32(Shape{1, 1}, 0), F32(Shape{1, 0}), F32(Shape{0, 1})),
		fails("ij,j", "has 2 operands", m),
		fails("ijk", "does not describe", m),
		fails("i.", "does not describe", v),
		fails("ij->k", "must name axes", m),
		fails("i,i", "sizes 2 and 3", v, Eighths(3)),
		fails("jj", "equal dimensions", Eighths(1, 2)),
	})
}
