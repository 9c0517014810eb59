package ops

import (
	"fmt"
	"sync"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// The optional inputs of MatMul and Conv, which give activation(result + bias + residual).
// ConvTranspose takes the bias too.
const (
	BiasInput     = 2 // one value for each index of the result's last axis
	ResidualInput = 3 // of the result's shape
)

// addends checks and returns the bias and residual of a result, either of which may be nil.
func addends[T number](bias, residual *tensor.Tensor, activation *kernels.Activation, result tensor.Shape) (biases, residuals []T) {
	channels := 1
	if len(result) > 0 {
		channels = result[len(result)-1]
	}
	if activation.Kind == kernels.ActPRelu && len(activation.Slopes) != channels {
		op.Check(fmt.Errorf("there are %d slopes for %d channels", len(activation.Slopes), channels))
	}
	if bias != nil {
		if biases = op.Values[T](bias); len(biases) != channels {
			op.Check(fmt.Errorf("the bias has %d values for %d channels", len(biases), channels))
		}
	}
	if residual != nil {
		if residuals = op.Values[T](residual); !residual.Shape().Equal(result) {
			op.Check(fmt.Errorf("cannot add %s to a result of shape %s", residual, result))
		}
	}
	return biases, residuals
}

func epilogueOf(bias, residual *tensor.Tensor, activation *kernels.Activation, y *tensor.Tensor) kernels.Epilogue {
	biases, residuals := addends[float32](bias, residual, activation, y.Shape())
	return kernels.Epilogue{Bias: biases, Residual: residuals, Activation: *activation}
}

// finishPlainly is the epilogue of the types that have no fast kernels.
func finishPlainly[T number](bias, residual *tensor.Tensor, activation *kernels.Activation, y *tensor.Tensor) {
	biases, residuals := addends[T](bias, residual, activation, y.Shape())
	values := op.Values[T](y)
	for i := range values {
		if biases != nil {
			values[i] += biases[i%len(biases)]
		}
		if residuals != nil {
			values[i] += residuals[i]
		}
		if activation.Kind != kernels.ActNone {
			values[i] = T(activation.At(float64(values[i]), i%max(len(activation.Slopes), 1)))
		}
	}
}

// outputOverResidual allocates a float32 result, in the residual's place if that is free.
func outputOverResidual(c *op.Call, shape tensor.Shape) *tensor.Tensor {
	if residual := c.In(ResidualInput); residual != nil && residual != c.In(0) && residual != c.In(1) {
		return c.OutputOver(0, tensor.Float32, shape, ResidualInput)
	}
	return c.Output(0, tensor.Float32, shape...)
}

// constantWeights returns the elements of a constant that the float32 kernels can pack, or nil.
func constantWeights(d graph.Desc) []float32 {
	switch {
	case d.Value == nil || d.Value.Len() == 0:
		return nil
	case d.DType == tensor.Float32:
		return op.Values[float32](d.Value)
	case d.DType == tensor.Float16 || d.DType == tensor.BFloat16:
		return op.Values[float32](op.Must(d.Value.Convert(tensor.Float32)))
	default:
		return nil
	}
}

// chunked is a kernel that plans its own division among the cores.
type chunked[K any] interface {
	*K
	Split(threads int) int
	Run(chunk int)
}

// launcher runs one kind of chunked kernel. Other cores can see a kernel only
// on the heap, so it keeps places for them there rather than allocate.
type launcher[K any, P chunked[K]] struct{ places sync.Pool }

type launchPlace[K any] struct {
	kernel K
	run    func(lo, hi int)
}

// chunkCost tells Call.Parallel that each chunk is worth a core.
const chunkCost = 500_000

func (l *launcher[K, P]) run(c *op.Call, kernel *K) {
	place, ok := l.places.Get().(*launchPlace[K])
	if !ok {
		place = newLaunchPlace[K, P]()
	}
	place.kernel = *kernel
	c.Parallel(P(&place.kernel).Split(c.Cores()), chunkCost, place.run)
	place.kernel = *new(K)
	l.places.Put(place)
}

func newLaunchPlace[K any, P chunked[K]]() *launchPlace[K] {
	place := new(launchPlace[K])
	place.run = func(lo, hi int) {
		for chunk := lo; chunk < hi; chunk++ {
			P(&place.kernel).Run(chunk)
		}
	}
	return place
}
