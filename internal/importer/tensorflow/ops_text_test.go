package tensorflow

import (
	"testing"

	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestPreprocessingMappings(t *testing.T) {
	type in = opstest.Tensors
	floats, longs, words := opstest.T[float32], tensor.Vector[int64], tensor.Vector[string]
	record := words("\n\x0c\n\x0a\n\x01n\x12\x05\x1a\x03\n\x01\x07", "") // n is 7, then absent
	const denseInt64 = "Tdense list { type: DT_INT64 }\ndense_shapes list { shape {} }"
	for _, c := range []struct {
		op, attributes string
		in             in
		want           *tensor.Tensor
	}{
		{"Complex", "", in{floats([]int{2}, 1, 2), tensor.Scalar[float32](3)}, tensor.Vector[complex64](1+3i, 2+3i)},
		{"RFFT2D", "", in{floats([]int{1, 2}, 3, 1), tensor.Vector[int32](2, 2)}, opstest.T[complex64]([]int{2, 2}, 4, 2, 4, 2)},
		{
			"IRFFT2D", "", in{opstest.T[complex64]([]int{3, 2}, 1+1i, 2+1i, 3+5i, 1i, 1, 2), tensor.Vector[int32](3, 2)},
			floats([]int{3, 2}, 1.5, 0.166667, -0.866025, -0.910684, 0.866025, 0.244017),
		},
		{"Substr", "", in{tensor.Scalar("hello"), longs(0, -2), longs(2, 9)}, words("he", "lo")},
		{"StringLower", "encoding s: 'utf-8'", in{words("É")}, words("é")},
		{"StaticRegexReplace", "pattern s: '[[:punct:]]'\nrewrite s: ''", in{words("a, b!")}, words("a b")},
		{"StringToHashBucket", "num_buckets i: 1000003", in{words("a")}, longs(789371)},
		{"ParseExample", denseInt64, in{record, words(), tensor.Scalar("n"), longs(5)}, longs(7, 5)},
		{"ParseExampleV2", denseInt64, in{record, words(), words(), words("n"), words(), longs(5)}, longs(7, 5)},
		{
			"RaggedTensorToTensor", "row_partition_types list { s: 'FIRST_DIM_SIZE' s: 'VALUE_ROWIDS' }",
			in{tensor.Scalar[int64](-1), words("a", "b"), tensor.Scalar("-"), tensor.Scalar[int64](2), longs(1, 1)},
			opstest.T([]int{2, 2}, "-", "-", "a", "b"),
		},
	} {
		t.Run(c.op, func(t *testing.T) { opstest.Equal(t, evalElementwise(t, c.op, c.attributes, c.in), c.want) })
	}
}
