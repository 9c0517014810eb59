package elementwise

import (
	"errors"
	"math"
	"unsafe"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// ComplexPartKind is a real number that a complex one has.
type ComplexPartKind uint8

// The parts of a complex number.
const (
	RealPart ComplexPartKind = iota
	ImaginaryPart
	MagnitudePart
	AnglePart
)

// ComplexPart gives one part of each element of x.
type ComplexPart struct{ Kind ComplexPartKind }

func (ComplexPart) Spec() graph.Spec { return graph.Spec{Name: "ComplexPart", Inputs: 1, Outputs: 1} }

func (ComplexPart) Infer(in []graph.Desc) []graph.Desc {
	return kit.One(in[0].As(PartTypeOf(in[0].DType)))
}

func (o ComplexPart) Run(c *op.Call) error {
	x := c.In(0)
	if !x.DType().IsComplex() {
		return kit.UnsupportedType(x.DType())
	}
	y := c.Output(0, PartTypeOf(x.DType()), x.Shape()...)
	takePartFor(y.DType())(c, o.Kind, y, x)
	return nil
}

// Conjugate negates the imaginary part of x.
type Conjugate struct{}

func (Conjugate) Spec() graph.Spec { return graph.Spec{Name: "Conjugate", Inputs: 1, Outputs: 1} }

func (Conjugate) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].Like()) }

func (Conjugate) Run(c *op.Call) error {
	if x := c.In(0); x.DType().IsComplex() {
		conjugateFor(PartTypeOf(x.DType()))(c.OutputOver(0, x.DType(), x.Shape(), 0), x)
	} else {
		c.Set(0, x)
	}
	return nil
}

// Complex makes complex numbers. Inputs: real parts and imaginary parts, of one shape.
type Complex struct{}

func (Complex) Spec() graph.Spec { return graph.Spec{Name: "Complex", Inputs: 2, Outputs: 1} }

func (Complex) Infer(in []graph.Desc) []graph.Desc {
	return kit.One(in[0].As(ComplexTypeOf(in[0].DType)))
}

func (Complex) Run(c *op.Call) error {
	re, im := c.In(0), c.In(1)
	if !re.Shape().Equal(im.Shape()) {
		return errors.New("the real and the imaginary parts differ in shape")
	}
	makeComplexFor(re.DType())(c.Output(0, ComplexTypeOf(re.DType()), re.Shape()...), re, im)
	return nil
}

var takePartFor = kit.ByFloatType(takePart[float32], takePart[float64])

func takePart[T kit.Float](c *op.Call, kind ComplexPartKind, y, x *tensor.Tensor) {
	dst, src := op.Values[T](y), PartsOf[T](x)
	c.Parallel(len(dst), 4, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			switch kind {
			case RealPart:
				dst[i] = src[2*i]
			case ImaginaryPart:
				dst[i] = src[2*i+1]
			case MagnitudePart:
				dst[i] = T(math.Hypot(float64(src[2*i]), float64(src[2*i+1])))
			case AnglePart:
				dst[i] = T(math.Atan2(float64(src[2*i+1]), float64(src[2*i])))
			}
		}
	})
}

var conjugateFor = kit.ByFloatType(conjugate[float32], conjugate[float64])

func conjugate[T kit.Float](y, x *tensor.Tensor) {
	dst, src := PartsOf[T](y), PartsOf[T](x)
	for i := 0; i < len(dst); i += 2 {
		dst[i], dst[i+1] = src[i], -src[i+1]
	}
}

var makeComplexFor = kit.ByFloatType(makeComplex[float32], makeComplex[float64])

func makeComplex[T kit.Float](y, re, im *tensor.Tensor) {
	dst, imaginary := PartsOf[T](y), op.Values[T](im)
	for i, v := range op.Values[T](re) {
		dst[2*i], dst[2*i+1] = v, imaginary[i]
	}
}

// PartsOf returns the elements of a real tensor, or the real and imaginary parts of a complex one in turn.
func PartsOf[T kit.Float](t *tensor.Tensor) []T {
	if !t.DType().IsComplex() {
		return op.Values[T](t)
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(t.Bytes()))), len(t.Bytes())/tensor.DTypeOf[T]().Size())
}

// PartTypeOf is the type of a complex type's real part. Any other type is its own.
func PartTypeOf(dtype tensor.DType) tensor.DType {
	switch dtype {
	case tensor.Complex64:
		return tensor.Float32
	case tensor.Complex128:
		return tensor.Float64
	default:
		return dtype
	}
}

// ComplexTypeOf is the complex type whose parts have dtype's precision.
func ComplexTypeOf(dtype tensor.DType) tensor.DType {
	switch PartTypeOf(dtype) {
	case tensor.Float32:
		return tensor.Complex64
	case tensor.Float64:
		return tensor.Complex128
	default:
		return tensor.Unknown
	}
}
