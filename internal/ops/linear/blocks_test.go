package linear

import (
	"slices"
	"testing"

	"github.com/gerun/gerun/graph"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Two rows of two blocks of eight levels. They begin with 6, 12 and with 1, 2; all others are 8.
var (
	someLevels = T[uint8]([]int{2, 8}, 0xc6, 0x88, 0x88, 0x88, 0x88, 0x88, 0x88, 0x88, 0x21, 0x88, 0x88, 0x88, 0x88, 0x88, 0x88, 0x88)
	someScales = tensor.Vector[float32](0.5, 10, 2, 100)
	fourBits   = Blocking{Bits: 4, BlockSize: 8}
)

func TestBlockMatMul(t *testing.T) {
	o, no := BlockMatMul{Blocking: fourBits, Depth: 9, Columns: 2}, op.Absent
	a := T[float32]([]int{1, 9}, 1, 2, 0, 0, 0, 0, 0, 0, 1)
	row := func(values ...float32) Tensors { return Tensors{T([]int{len(values) / 2, 2}, values...)} }
	Run(t, []Case{
		{Name: "middle zeros", Op: o, In: Tensors{a, someLevels, no, no, someScales}, Want: row(3, -38)},
		{Name: "packed zeros", Op: o, In: Tensors{a, someLevels, no, no, someScales, tensor.Vector[uint8](0x78, 0x80)}, Want: row(13, 10)},
		{Name: "float zeros", Op: o, In: Tensors{a, someLevels, no, no, someScales, tensor.Vector[float32](8, 7.5, 0, 8)}, Want: row(8, 10)},
		{Name: "groups", Op: o, In: Tensors{a, someLevels, no, no, someScales, no, tensor.Vector[int32](1, 0, 0, 0, 0, 0, 0, 0, 0)}, Want: row(-16, -724)},
		{Name: "a bias, a residual and a gate", Op: o,
			In: Tensors{a, someLevels, tensor.Vector[float32](1, 2), row(10, 20)[0], someScales, no, no, row(2, -1)[0]}, Want: row(28, 16)},
		{Name: "a gate that broadcasts", Op: o, In: Tensors{a, someLevels, no, no, someScales, no, no, row(1, 1, 2, 2)[0]}, Want: row(3, -38, 6, -76)},
		{Name: "no rows", Op: o, In: Tensors{T[float32]([]int{0, 9}), someLevels, no, no, someScales}, Want: row()},
		{Name: "short rows", Op: o, In: Tensors{row(1, 2)[0], someLevels, no, no, someScales}, Err: "want rows of 9"},
		{Name: "no scales", Op: o, In: Tensors{a, someLevels}, Err: "want 4 floats"},
		{Name: "few zeros", Op: o, In: Tensors{a, someLevels, no, no, someScales, tensor.Vector[uint8](0)}, Err: "zero points"},
		{Name: "no such group", Op: o, In: Tensors{a, someLevels, no, no, someScales, no, tensor.Vector[int32](2, 0, 0, 0, 0, 0, 0, 0, 0)}, Err: "from 0 to 1"},
	})
}

func TestBlockGather(t *testing.T) {
	o := BlockGather{fourBits}
	row := func(first, second, rest, last float32) Tensors {
		return Tensors{T([]int{1, 16}, slices.Concat([]float32{first, second}, slices.Repeat([]float32{rest}, 6), slices.Repeat([]float32{last}, 8))...)}
	}
	Run(t, []Case{
		{Name: "from the end", Op: o, In: Tensors{tensor.Vector[int32](-1), someLevels, someScales}, Want: row(-14, -12, 0, 0)},
		{Name: "zeros", Op: o, In: Tensors{tensor.Vector[int64](0), someLevels, someScales, tensor.Vector[uint8](0x76, 0)}, Want: row(0, 3, 1, 10)},
		{Name: "past the end", Op: o, In: Tensors{tensor.Vector[int64](2), someLevels, someScales}, Err: "out of range"},
	})
}

func constantDescs(values ...*tensor.Tensor) (descs []graph.Desc) {
	for _, t := range values {
		descs = append(descs, graph.Desc{DType: t.DType(), Ranked: true, Shape: t.Shape(), Value: t})
	}
	return descs
}

func TestTiedEmbeddingsArePackedOnce(t *testing.T) {
	no := op.Absent
	product, _ := BlockMatMul{Blocking: fourBits, Depth: 16, Columns: 2}.Prepare(constantDescs(no, op.Must(someLevels.Reshape(2, 2, 4)), no, no, someScales))
	gather, _ := BlockGather{fourBits}.Prepare(constantDescs(no, someLevels, someScales))
	if product.(*narrowProduct).weights != gather.(*packedGather).table {
		t.Error("the product and the table have a copy each")
	}
}

func TestLargeHalfWeightsStayThatSize(t *testing.T) {
	for _, dtype := range []tensor.DType{tensor.Float16, tensor.BFloat16} {
		a, b := Eighths(5, 256), Eighths(272, 256)
		o, halves := MatMul{TransposeB: true, HalfB: true}, op.Must(b.Convert(dtype))
		Run(t, []Case{{Name: dtype.String(), Op: o, In: Tensors{a, halves}, Want: op.Must(op.Eval(t.Context(), MatMul{TransposeB: true}, a, b))}})
		kernel, _ := o.Prepare(constantDescs(a, halves))
		if size := kernel.(*narrowProduct).weights.Size(); size != len(halves.Bytes()) {
			t.Errorf("%s took %d bytes", halves, size)
		}
	}
}
