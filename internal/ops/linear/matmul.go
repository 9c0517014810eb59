package linear

import (
	"errors"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/kernels/lowbit"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// MatMul multiplies matrices as numpy's matmul does: leading axes broadcast, and a vector loses its axis.
// Inputs: a, b, and optionally a bias and a residual (see BiasInput).
type MatMul struct {
	TransposeA, TransposeB bool // swap the last two axes first
	HalfB                  bool // b holds 16-bit floats, though all else is float32
	Activation             kernels.Activation
}

func (o MatMul) Spec() graph.Spec {
	return graph.Spec{Name: "MatMul", Inputs: 2, Optional: 2, Outputs: 1, Widen: !o.HalfB}
}

// matrices is an operand's shape, read as a batch of matrices.
type matrices struct {
	batch       tensor.Shape
	free, inner int // the axis that the result keeps, and the one that is summed
}

func matricesOf(shape tensor.Shape, innerLast bool) matrices {
	switch n := len(shape); {
	case n == 1:
		return matrices{nil, 1, shape[0]}
	case innerLast:
		return matrices{shape[:n-2], shape[n-2], shape[n-1]}
	default:
		return matrices{shape[:n-2], shape[n-1], shape[n-2]}
	}
}

// offset returns where the matrix starts that goes into matrix i of the result.
func (m *matrices) offset(i int, result tensor.Shape) int {
	offset, step := 0, m.free*m.inner
	for axis := len(result) - 1; i > 0; axis-- {
		dim := kit.DimFromEnd(m.batch, len(result)-axis)
		offset += i % result[axis] % dim * step
		i, step = i/result[axis], step*dim
	}
	return offset
}

// resultShape appends the product's shape. Dimensions may be unknown.
func (o *MatMul) resultShape(to []int, aShape, bShape tensor.Shape) (shape tensor.Shape, a, b matrices, err error) {
	if len(aShape) == 0 || len(bShape) == 0 {
		return nil, a, b, errors.New("a scalar is not a matrix")
	}
	a, b = matricesOf(aShape, !o.TransposeA), matricesOf(bShape, o.TransposeB)
	if a.inner != b.inner && a.inner >= 0 && b.inner >= 0 {
		return nil, a, b, kit.Misfit("inner dimensions differ: %d and %d", a.inner, b.inner)
	}
	rank := max(len(a.batch), len(b.batch))
	for axis := range rank {
		switch m, n := kit.DimFromEnd(a.batch, rank-axis), kit.DimFromEnd(b.batch, rank-axis); {
		case m == 1 || m < 0 && n != 1:
			to = append(to, n)
		case n == 1 || n < 0 || m == n:
			to = append(to, m)
		default:
			return nil, a, b, kit.Misfit("batch dimensions %s and %s do not broadcast", a.batch, b.batch)
		}
	}
	if len(aShape) > 1 {
		to = append(to, a.free)
	}
	if len(bShape) > 1 {
		to = append(to, b.free)
	}
	return to, a, b, nil
}

// ProductShape appends the shape of a MatMul that transposes nothing.
func ProductShape(to []int, a, b tensor.Shape) (tensor.Shape, error) {
	shape, _, _, err := new(MatMul).resultShape(to, a, b)
	return shape, err
}

func (o MatMul) Infer(in []graph.Desc) []graph.Desc {
	if shape, _, _, err := o.resultShape(nil, in[0].Shape, in[1].Shape); err == nil {
		return inferAddends(graph.Describe(in[0].DType, shape...), in[BiasInput:])
	}
	return kit.OnlyType(in[0].DType)
}

func (o MatMul) Cost(in, out []graph.Desc) float64 {
	inner := max(in[1].Dim(-2), 1)
	if o.TransposeB || in[1].Rank() == 1 {
		inner = max(in[1].Dim(-1), 1)
	}
	return 2 * float64(inner) * op.Elements(out[0])
}

// packedMatrices go by the constant and whether it is transposed.
var packedMatrices kit.Packings[bool, kernels.Packed]

func (o MatMul) Prepare(in []graph.Desc) (op.Kernel, []int) {
	if kernel := o.keepHalves(in[1]); kernel != nil {
		return kernel, []int{1}
	}
	weights := ConstantWeights(in[1])
	if weights == nil || in[1].Rank() < 1 {
		return nil, nil
	}
	b := matricesOf(in[1].Shape, o.TransposeB)
	if b.batch.Len() != 1 || !WorthKeepingPacked(len(weights), b.free) {
		return nil, nil
	}
	packed := packedMatrices.Get(in[1].Value, o.TransposeB, func() *kernels.Packed {
		packed := new(kernels.Packed)
		packed.RepackForPairs(rightOperand(weights, b, o.TransposeB), b.inner, b.free)
		return packed
	})
	return &packedMatMul{o, packed}, []int{1}
}

// LeastKeptHalves is the size from which a matrix of 16-bit floats is not widened. A smaller one
// stays in the cache either way, and the float32 kernels are then faster.
const LeastKeptHalves = 1 << 16

// keepHalves returns the kernel for such a matrix, or nil.
func (o MatMul) keepHalves(d graph.Desc) op.Kernel {
	if d.Value == nil || !kit.IsHalfWidth(d.DType) || d.Rank() != 2 || o.TransposeA || d.Value.Len() < LeastKeptHalves {
		return nil
	}
	b := matricesOf(d.Shape, o.TransposeB)
	if !WorthKeepingPacked(d.Value.Len(), b.free) {
		return nil
	}
	return &narrowProduct{activation: o.Activation, weights: sharedHalves(d.Value, o.TransposeB, func() *lowbit.Weights {
		return lowbit.PackFloats(floatFormats[d.DType], kit.Raw[uint16](d.Value), b.inner, b.free, o.TransposeB)
	})}
}

type packedMatMul struct {
	MatMul
	b *kernels.Packed
}

func (k *packedMatMul) Run(c *op.Call) error { return k.run(c, k.b) }

func (o MatMul) Run(c *op.Call) error { return o.run(c, nil) }

func rightOperand(data []float32, b matrices, transposed bool) kernels.Matrix {
	if transposed {
		return kernels.Matrix{Data: data, Stride: b.inner, Transposed: true}
	}
	return kernels.Matrix{Data: data, Stride: b.free}
}

func (o *MatMul) run(c *op.Call, packed *kernels.Packed) error {
	var room kit.Dims
	shape, a, b, err := o.resultShape(room[:0], c.In(0).Shape(), c.In(1).Shape())
	if err != nil {
		return err
	}
	// When b is a vector, the result's last axis is not the product's columns.
	e := epilogue{c.In(BiasInput), c.In(ResidualInput), o.Activation, c.In(1).Rank() == 1}
	y := e.output(c, shape)
	if y.DType() != tensor.Float32 && packed == nil {
		multiplyPlainlyFor(y.DType())(c, *o, a, b, y)
	} else {
		var m batchProduct
		m.Rows, m.Depth, m.Columns = a.free, a.inner, b.free
		m.A = kernels.Matrix{Data: op.Values[float32](c.In(0)), Stride: a.inner}
		if o.TransposeA {
			m.A.Stride, m.A.Transposed = a.free, true
		}
		m.PackedB = packed
		if packed == nil {
			m.B = rightOperand(o.floatsOfB(c), b, o.TransposeB)
		}
		m.C, m.CStride, m.Epilogue = op.Values[float32](y), b.free, e.fused()
		m.run(c, a, b, y)
	}
	e.finish(c, y)
	return nil
}

func (o *MatMul) floatsOfB(c *op.Call) []float32 {
	if o.HalfB {
		return kit.AsFloat32(c, c.In(1))
	}
	return op.Values[float32](c.In(1))
}

// batchProduct is a product for each matrix of a batch. Its fields describe the first.
type batchProduct struct {
	kernels.Product
	a, b  matrices
	batch tensor.Shape

	parts, group int // a chunk is a part of one product, or a group of small ones
}

var (
	productLauncher kit.Launcher[kernels.Product, *kernels.Product]
	batchLauncher   kit.Launcher[batchProduct, *batchProduct]
)

// smallProduct is a number of multiplications that is not worth sharing.
const smallProduct = 1 << 16

// RunProduct multiplies float32 matrices, on several cores if they are large enough.
func RunProduct(c *op.Call, m *kernels.Product) {
	if m.Rows*m.Depth*m.Columns < smallProduct {
		m.RunAll()
	} else {
		productLauncher.Run(c, m)
	}
}

func (m *batchProduct) run(c *op.Call, a, b matrices, y *tensor.Tensor) {
	if y.Len() == 0 {
		return
	}
	m.a, m.b, m.batch = a, b, y.Shape()[:max(len(a.batch), len(b.batch))]
	if count := m.batch.Len(); count == 1 || b.batch.Len() == 1 && !m.A.Transposed {
		m.Rows *= count
		RunProduct(c, &m.Product)
	} else {
		batchLauncher.Run(c, m)
	}
}

func (m *batchProduct) Split(threads int) int {
	count := m.batch.Len()
	if count%threads == 0 || count > 4*threads {
		threads = 1
	}
	m.parts, m.group = m.Product.Split(threads), max(2*smallProduct/(m.Rows*m.Depth*m.Columns+1), 1)
	return (count*m.parts + m.group - 1) / m.group
}

func (m *batchProduct) Run(chunk int) {
	product := m.Product
	for i := chunk * m.group; i < min((chunk+1)*m.group, m.batch.Len()*m.parts); i++ {
		matrix := i / m.parts
		product.A.Data = m.A.Data[m.a.offset(matrix, m.batch):]
		product.B.Data = m.B.Data[m.b.offset(matrix, m.batch):]
		product.C = m.C[matrix*m.Rows*m.Columns:]
		if m.Residual != nil {
			product.Residual = m.Residual[matrix*m.Rows*m.Columns:]
		}
		product.Run(i % m.parts)
	}
}

var multiplyPlainlyFor = kit.ByNumberType(
	multiplyPlainly[float32], multiplyPlainly[float64],
	multiplyPlainly[int8], multiplyPlainly[int16], multiplyPlainly[int32], multiplyPlainly[int64],
	multiplyPlainly[uint8], multiplyPlainly[uint16], multiplyPlainly[uint32], multiplyPlainly[uint64],
)

func multiplyPlainly[T kit.Number](c *op.Call, o MatMul, a, b matrices, y *tensor.Tensor) {
	as, bs, ys := op.Values[T](c.In(0)), op.Values[T](c.In(1)), op.Values[T](y)
	batch := y.Shape()[:max(len(a.batch), len(b.batch))]
	rowStep, depthStep := a.inner, 1
	if o.TransposeA {
		rowStep, depthStep = 1, a.free
	}
	transposeB, run := o.TransposeB, kit.NewPoller(c)
	c.Parallel(len(ys)/max(b.free, 1), a.inner*b.free, func(lo, hi int) {
		p := run
		for row := lo; row < hi; row++ {
			at, right := a.offset(row/a.free, batch)+row%a.free*rowStep, bs[b.offset(row/a.free, batch):]
			sums := ys[row*b.free:][:b.free]
			clear(sums)
			for k := range a.inner {
				p.Spend(1 + len(sums))
				x := as[at+k*depthStep]
				if transposeB {
					for j := range sums {
						sums[j] += x * right[j*b.inner+k]
					}
					continue
				}
				for j, w := range right[k*b.free:][:len(sums)] {
					sums[j] += x * w
				}
			}
		}
	})
}
