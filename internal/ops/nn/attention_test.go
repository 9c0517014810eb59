package nn_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/gerun/gerun/internal/ops/nn"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/internal/testing/seed"
)

// attend is the definition of attention for one query. Keys and values are rows as long as it.
func attend(query, keys, values, mask []float32, scale float32) []float32 {
	size, total := len(query), 0.0
	sums := make([]float64, size)
	for key, bias := range mask {
		score := 0.0
		for i, x := range query {
			score += float64(x) * float64(keys[key*size+i])
		}
		weight := math.Exp(score*float64(scale) + float64(bias))
		total += weight
		for i := range sums {
			sums[i] += weight * float64(values[key*size+i])
		}
	}
	result := make([]float32, size)
	for i, sum := range sums {
		result[i] = float32(sum / total)
	}
	return result
}

// The sequences are long enough for several steps, and for paired products where the CPU has them.
func TestAttentionOnLongSequences(t *testing.T) {
	const heads, queries, keys, size = 3, 131, 149, 64
	random := seed.Rand()
	noise := func(n int) []float32 {
		values := make([]float32, n)
		for i := range values {
			values[i] = 2*random.Float32() - 1
		}
		return values
	}
	q, k, v := noise(heads*queries*size), noise(heads*keys*size), noise(heads*keys*size)
	var cases []Case
	for _, scale := range []float32{0.25, -0.25} {
		for _, maskRows := range []int{0, 1, queries} {
			inputs := Tensors{F32(Shape{heads, queries, size}, q...), F32(Shape{heads, keys, size}, k...), F32(Shape{heads, keys, size}, v...)}
			mask := make([]float32, keys)
			if maskRows > 0 {
				mask = noise(maskRows * keys)
				mask[3] = float32(math.Inf(-1))
				inputs = append(inputs, F32(Shape{maskRows, keys}, mask...))
			}
			var want []float32
			for row := range heads * queries {
				head := row / queries * keys * size
				want = append(want, attend(q[row*size:][:size], k[head:], v[head:], mask[row%max(maskRows, 1)*keys:][:keys], scale)...)
			}
			attention := nn.Attention{Scale: scale, Orders: [3][]int{{0, 1, 2}, {0, 2, 1}, {0, 1, 2}}, Result: []int{0, 1, 2}}
			cases = append(cases, Gives(fmt.Sprint(scale, maskRows), attention, inputs, F32(Shape{heads, queries, size}, want...)))
		}
	}
	Run(t, cases)
}
