package random

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/ops/variable"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// The ops that draw random numbers are pure: their first input, the key, is any integers, and decides all that they give.
// Only RandomKey and RandomSkip have state.

// RandomKey gives another key each time that it runs in a session. Its optional input is not read:
// it places the node in a loop or a branch.
type RandomKey struct {
	// Generator names the session's generator, which starts from Seed.
	Generator string
	Seed      state.Seed
}

// NewRandomKey returns the op for a model's node.
func NewRandomKey(node string, seed state.Seed) RandomKey {
	// Nodes of different functions can have one name, but must each follow their own seed.
	return RandomKey{Generator: fmt.Sprintf("%s:%d:%d", node, seed[0], seed[1]), Seed: seed}
}

func (RandomKey) Spec() graph.Spec {
	return graph.Spec{Name: "RandomKey", Optional: 1, Outputs: 1, Effect: graph.Stateful}
}

func (RandomKey) Infer([]graph.Desc) []graph.Desc { return kit.One(graph.Describe(tensor.Uint64, 2)) }

func (o RandomKey) Run(c *op.Call) error {
	store := kit.EnvOf(c).Store
	key := op.Must(runenv.Shared(store, o.Generator, func() *state.Generator { return state.NewGenerator(o.Seed) })).Draw()
	copy(op.Values[uint64](c.Output(0, tensor.Uint64, len(key))), key[:])
	return nil
}

// RandomSkip gives the state of a generator that lives in a variable, and moves on its first word, a counter.
// It does both at once, so that no two nodes get the same state. Inputs: the variable, how many numbers will be drawn.
type RandomSkip struct{}

func (RandomSkip) Spec() graph.Spec {
	return graph.Spec{Name: "RandomSkip", Inputs: 2, Outputs: 1, Effect: graph.SideEffect, Handles: 1}
}

func (RandomSkip) Infer(in []graph.Desc) []graph.Desc { return variable.ReadVariable{}.Infer(in) }

func (RandomSkip) Run(c *op.Call) error {
	const countsPerNumber = 256
	return variable.UpdateInPlace(c.In(0), func(value *tensor.Tensor) {
		words := op.Values[int64](value)
		if len(words) == 0 {
			op.Check(errors.New("the generator's state is empty"))
		}
		copy(op.Values[int64](c.Output(0, tensor.Int64, value.Shape()...)), words)
		words[0] += int64(kit.IntOf(c.In(1))) * countsPerNumber
	})
}

// randomBlocks calls fill on ranges that cover [0, n). Each has a generator of its own, so the cores do not change the result.
func randomBlocks(c *op.Call, n int, fill func(random *rand.Rand, lo, hi int)) {
	const blockSize, costPerNumber = 4096, 5
	key := randomKeyOf(c)
	c.Parallel((n+blockSize-1)/blockSize, blockSize*costPerNumber, func(lo, hi int) {
		for block := lo; block < hi; block++ {
			fill(randomStream(key, block), block*blockSize, min((block+1)*blockSize, n))
		}
	})
}

func randomKeyOf(c *op.Call) (key uint64) {
	for _, word := range op.Values[uint64](kit.AsType(c, c.In(0), tensor.Uint64)) {
		key = state.Mix(key) ^ word
	}
	return state.Mix(key)
}

func randomStream(key uint64, number int) *rand.Rand {
	return rand.New(rand.NewPCG(key, state.Mix(key+uint64(number))))
}

// Distribution is a law that random floats follow.
type Distribution uint8

const (
	Uniform         Distribution = iota // on [0, 1)
	Normal                              // with mean 0 and deviation 1
	TruncatedNormal                     // Normal, within two deviations
)

func (d Distribution) String() string { return [...]string{"uniform", "normal", "truncated normal"}[d] }

// draw returns a number. A uniform one has only so many bits, so that rounding it cannot give 1.
func (d Distribution) draw(random *rand.Rand, bits int) float64 {
	if d == Uniform {
		return float64(int64(random.Uint64()>>(64-bits))) / float64(int64(1)<<bits)
	}
	for {
		if x := random.NormFloat64(); d == Normal || math.Abs(x) < 2 {
			return x
		}
	}
}

var significantBits = map[tensor.DType]int{tensor.Float64: 53, tensor.Float32: 24, tensor.Float16: 11, tensor.BFloat16: 8}

// RandomFloats gives random numbers. Inputs: key, shape.
type RandomFloats struct {
	Distribution Distribution
	DType        tensor.DType
}

func (RandomFloats) Spec() graph.Spec { return graph.Spec{Name: "RandomFloats", Inputs: 2, Outputs: 1} }

func (o RandomFloats) Infer(in []graph.Desc) []graph.Desc {
	return array.Fill{}.Infer([]graph.Desc{in[1], graph.Describe(o.DType)})
}

func (o RandomFloats) Run(c *op.Call) error {
	out := c.Output(0, o.DType, kit.AppendInts(nil, c.In(1))...)
	if !kit.IsHalfWidth(o.DType) {
		drawFloatsFor(o.DType)(c, o, out)
		return nil
	}
	wide := c.Alloc(tensor.Float32, out.Shape()...)
	drawFloats[float32](c, o, wide)
	kit.ConvertInto(c, out, wide)
	return nil
}

var drawFloatsFor = kit.ByFloatType(drawFloats[float32], drawFloats[float64])

func drawFloats[T kit.Float](c *op.Call, o RandomFloats, out *tensor.Tensor) {
	values, bits := op.Values[T](out), significantBits[o.DType]
	randomBlocks(c, len(values), func(random *rand.Rand, lo, hi int) {
		for i := lo; i < hi; i++ {
			values[i] = T(o.Distribution.draw(random, bits))
		}
	})
}

// RandomIntegers gives integers from low up to, but without, high, all equally likely.
// Inputs: key, shape, low, high. Without the bounds it gives any value of DType.
type RandomIntegers struct{ DType tensor.DType }

func (RandomIntegers) Spec() graph.Spec {
	return graph.Spec{Name: "RandomIntegers", Inputs: 2, Optional: 2, Outputs: 1}
}

func (o RandomIntegers) Infer(in []graph.Desc) []graph.Desc {
	return RandomFloats{DType: o.DType}.Infer(in)
}

func (o RandomIntegers) Run(c *op.Call) error {
	drawIntegersFor(o.DType)(c, c.Output(0, o.DType, kit.AppendInts(nil, c.In(1))...))
	return nil
}

var drawIntegersFor = kit.ByIntegerType(
	drawIntegers[int8], drawIntegers[int16], drawIntegers[int32], drawIntegers[int64],
	drawIntegers[uint8], drawIntegers[uint16], drawIntegers[uint32], drawIntegers[uint64],
)

func drawIntegers[T kit.Integer](c *op.Call, out *tensor.Tensor) {
	values := op.Values[T](out)
	draw := func(random *rand.Rand) T { return T(random.Uint64()) }
	if (c.In(2) == nil) != (c.In(3) == nil) {
		op.Check(errors.New("want both bounds or neither"))
	}
	if c.In(2) != nil {
		low, high := op.Value[T](c.In(2)), op.Value[T](c.In(3))
		if low >= high && len(values) > 0 {
			op.Check(fmt.Errorf("the lower bound %d must be less than the upper bound %d", low, high))
		}
		draw = func(random *rand.Rand) T { return low + T(random.Uint64N(uint64(high)-uint64(low))) }
	}
	randomBlocks(c, len(values), func(random *rand.Rand, lo, hi int) {
		for i := lo; i < hi; i++ {
			values[i] = draw(random)
		}
	})
}

// RandomShuffle puts the rows of x in a random order. Inputs: key, x.
type RandomShuffle struct{}

func (RandomShuffle) Spec() graph.Spec {
	return graph.Spec{Name: "RandomShuffle", Inputs: 2, Outputs: 1}
}

func (RandomShuffle) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[1].Like()) }

func (RandomShuffle) Run(c *op.Call) error {
	x := c.In(1)
	if x.Len() <= 1 {
		c.Set(0, x)
		return nil
	}
	out, row := c.Output(0, x.DType(), x.Shape()...), x.Shape()[1:].Len()
	order, p := kit.IndicesUpTo(c, x.Shape()[0]), kit.NewPoller(c)
	randomStream(randomKeyOf(c), 0).Shuffle(len(order), func(i, j int) {
		p.Spend(kit.FormulaCost)
		order[i], order[j] = order[j], order[i]
	})
	indexing.GatherRows(c, out, x, order, row)
	return nil
}
