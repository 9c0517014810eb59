package text

import (
	"fmt"
	"math"
	"slices"
)

// poolingConfig is the config.json of a Pooling module, which names its modes in one of two ways.
type poolingConfig struct {
	Mode          string `json:"pooling_mode"`
	CLS           bool   `json:"pooling_mode_cls_token"`
	Max           bool   `json:"pooling_mode_max_tokens"`
	Mean          bool   `json:"pooling_mode_mean_tokens"`
	MeanSqrt      bool   `json:"pooling_mode_mean_sqrt_len_tokens"`
	WeightedMean  bool   `json:"pooling_mode_weightedmean_tokens"`
	Last          bool   `json:"pooling_mode_lasttoken"`
	IncludePrompt bool   `json:"include_prompt"`
}

// pooler writes one vector for at least one token's, over zeros.
type pooler func(pooled []float32, tokens [][]float32)

// poolers are in the order in which sentence-transformers joins their vectors.
func (c *poolingConfig) poolers() ([]pooler, error) {
	var poolers []pooler
	for _, mode := range []struct {
		name string
		on   bool
		pool pooler
	}{
		{"cls", c.CLS, func(pooled []float32, tokens [][]float32) { copy(pooled, tokens[0]) }},
		{"max", c.Max, poolMax},
		{"mean", c.Mean, poolMean},
		{"mean_sqrt_len_tokens", c.MeanSqrt, weightedSum(func(_, count float64) float64 { return 1 / math.Sqrt(count) })},
		{"weightedmean", c.WeightedMean, weightedSum(func(place, count float64) float64 { return 2 * place / (count * (count + 1)) })},
		{"lasttoken", c.Last, func(pooled []float32, tokens [][]float32) { copy(pooled, tokens[len(tokens)-1]) }},
	} {
		if c.Mode == mode.name || c.Mode == "" && mode.on {
			poolers = append(poolers, mode.pool)
		}
	}
	if poolers == nil {
		return nil, fmt.Errorf("it sets no pooling mode that is supported (pooling_mode is %q)", c.Mode)
	}
	return poolers, nil
}

var poolMean = weightedSum(func(_, count float64) float64 { return 1 / count })

// weightedSum counts places from 1.
func weightedSum(weight func(place, count float64) float64) pooler {
	return func(pooled []float32, tokens [][]float32) {
		for i, token := range tokens {
			w := float32(weight(float64(i+1), float64(len(tokens))))
			for j, value := range token {
				pooled[j] += w * value
			}
		}
	}
}

func poolMax(pooled []float32, tokens [][]float32) {
	copy(pooled, tokens[0])
	for _, token := range tokens {
		for j, value := range token {
			pooled[j] = max(pooled[j], value)
		}
	}
}

// pool joins the poolers' vectors, which are zeros for a text without tokens.
func pool(poolers []pooler, states []float32, width int) []float32 {
	vector := make([]float32, len(poolers)*width)
	if tokens := slices.Collect(slices.Chunk(states, width)); len(tokens) > 0 {
		for i, each := range poolers {
			each(vector[i*width:][:width], tokens)
		}
	}
	return vector
}

func normalize(vector []float32) {
	divisor := float32(length(vector))
	for i := range vector {
		vector[i] /= divisor
	}
}

// length is never zero, as in PyTorch, so that it can be divided by.
func length(vector []float32) float64 { return max(math.Sqrt(dot(vector, vector)), 1e-12) }

func dot(a, b []float32) (sum float64) {
	for i := range min(len(a), len(b)) {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}
