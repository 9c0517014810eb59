package tensorflow

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/random"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/tensor"
)

func init() {
	uniform, normal, truncated := randomFloats(random.Uniform), randomFloats(random.Normal), randomFloats(random.TruncatedNormal)
	register(table{
		"RandomUniform":        seeded(uniform),
		"RandomStandardNormal": seeded(normal),
		"TruncatedNormal":      seeded(truncated),
		"RandomUniformInt":     seeded(randomIntegers("Tout")),
		"RandomShuffle":        seeded(randomShuffle),
		"Multinomial":          seeded(multinomial),

		"StatelessRandomUniform":        seedAt(1, uniform),
		"StatelessRandomNormal":         seedAt(1, normal),
		"StatelessTruncatedNormal":      seedAt(1, truncated),
		"StatelessRandomUniformInt":     seedAt(1, randomIntegers("dtype")),
		"StatelessRandomUniformFullInt": seedAt(1, randomIntegers("dtype")),
		"StatelessMultinomial":          seedAt(2, multinomial),

		"StatelessRandomUniformV2":        withCounter(uniform),
		"StatelessRandomNormalV2":         withCounter(normal),
		"StatelessTruncatedNormalV2":      withCounter(truncated),
		"StatelessRandomUniformIntV2":     withCounter(randomIntegers("dtype")),
		"StatelessRandomUniformFullIntV2": withCounter(randomIntegers("dtype")),
		"StatelessShuffle":                withCounter(randomShuffle),

		"StatelessRandomGetKeyCounter":    keyAndCounter,
		"StatelessRandomGetAlg":           randomAlgorithm,
		"StatelessRandomGetKeyCounterAlg": func(n *node) []graph.Port { return append(keyAndCounter(n), randomAlgorithm(n)...) },
		"RngReadAndSkip":                  func(n *node) []graph.Port { return n.Emit(random.RandomSkip{}, n.In(0), n.In(2)) },
	})
}

// A sampler maps a random op, given its key followed by its other inputs.
type sampler func(n *node, inputs ...graph.Port) []graph.Port

// seeded maps an op that has a generator of its own.
func seeded(s sampler) mapping {
	return func(n *node) []graph.Port {
		seed := state.Seed{uint64(n.Integer("seed", 0)), uint64(n.Integer("seed2", 0))}
		return s(n, append(n.Emit(random.NewRandomKey(n.Name(), seed), n.In(0)), n.Inputs()...)...)
	}
}

// seedAt maps an op whose seed is an input.
func seedAt(i int, s sampler) mapping {
	return func(n *node) []graph.Port {
		n.Ignore("Tseed")
		return s(n, slices.Concat([]graph.Port{n.In(i)}, n.inputsBetween(0, i), n.inputsFrom(i+1))...)
	}
}

// withCounter maps an op whose first input is followed by a key, a counter and an algorithm, of which gerun has only one.
func withCounter(s sampler) mapping {
	return func(n *node) []graph.Port {
		key := n.Add(array.Concat{}, n.In(1), n.In(2), n.Int(0))
		return s(n, append([]graph.Port{key, n.In(0)}, n.inputsFrom(4)...)...)
	}
}

func randomFloats(d random.Distribution) sampler {
	return func(n *node, inputs ...graph.Port) []graph.Port {
		return n.Emit(random.RandomFloats{Distribution: d, DType: n.dtype("dtype", tensor.Float32)}, inputs...)
	}
}

func randomIntegers(typeAttribute string) sampler {
	return func(n *node, inputs ...graph.Port) []graph.Port {
		return n.Emit(random.RandomIntegers{DType: n.dtype(typeAttribute, tensor.Uint64)}, inputs...)
	}
}

func randomShuffle(n *node, inputs ...graph.Port) []graph.Port {
	return n.Emit(random.RandomShuffle{}, inputs...)
}

func multinomial(n *node, inputs ...graph.Port) []graph.Port {
	return n.Emit(elementwise.Cast{To: n.dtype("output_dtype", tensor.Int64)}, n.Add(random.Multinomial{}, inputs...))
}

// keyAndCounter need not scramble the seed, since the ops that draw do.
func keyAndCounter(n *node) []graph.Port {
	n.Ignore("Tseed")
	return []graph.Port{n.Const(tensor.Vector[uint64](0)), n.Add(elementwise.Cast{To: tensor.Uint64}, n.In(0))}
}

func randomAlgorithm(n *node) []graph.Port {
	const philox = 1
	return n.Emit(graph.Const{Value: tensor.Scalar[int32](philox)})
}
