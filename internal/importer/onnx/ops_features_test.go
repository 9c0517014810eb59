package onnx

import (
	"math"
	"testing"

	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

// unaryCase has one input and one output.
func unaryCase(opType string, attributes attrs, in, want *tensor.Tensor) opCase {
	return opCase{Op: opType, Attrs: attributes, In: opstest.Tensors{in}, Want: opstest.Tensors{want}}
}

func TestFeatureOps(t *testing.T) {
	const ml = "ai.onnx.ml."
	square := func(values ...float32) *tensor.Tensor { return opstest.T([]int{2, 2}, values...) }
	x, nan, letters := square(3, 4, 0, 0), float32(math.NaN()), tensor.Vector("b", "z")
	runCases(t, []opCase{
		unaryCase(ml+"Scaler", attrs{"offset": []float32{1, 2}, "scale": []float32{2}}, x, square(4, 4, -2, -4)),
		unaryCase(ml+"Normalizer", attrs{"norm": "L2"}, x, square(0.6, 0.8, 0, 0)),
		unaryCase(ml+"Binarizer", attrs{"threshold": 3.0}, x, square(0, 1, 0, 0)),
		unaryCase(ml+"Imputer", attrs{"imputed_value_floats": []float32{7, 8}, "replaced_value_float": math.NaN()}, square(1, nan, nan, 2), square(1, 8, 7, 2)),
		unaryCase(ml+"FeatureVectorizer", attrs{"inputdimensions": []int{3}}, x, opstest.T[float32]([]int{2, 3}, 3, 4, 0, 0, 0, 0)),
		unaryCase(ml+"OneHotEncoder", attrs{"cats_strings": []string{"a", "b"}}, letters, square(0, 1, 0, 0)),
		unaryCase(ml+"CategoryMapper", attrs{"cats_strings": []string{"b"}, "cats_int64s": []int{5}}, letters, tensor.Vector[int64](5, -1)),
		unaryCase(ml+"LabelEncoder", attrs{"keys_floats": []float32{nan}, "values_strings": []string{"b"}, "default_string": "z"}, tensor.Vector(nan, 1), letters),
		unaryCase(ml+"ZipMap", attrs{"classlabels_int64s": []int{0, 1}}, x, x),
		{Op: ml + "OneHotEncoder", Attrs: attrs{"cats_strings": []string{"b"}, "zeros": 0}, In: opstest.Tensors{letters}, Err: `"z" is not among`},
	})
}

func TestTextOps(t *testing.T) {
	text, padded := tensor.Vector("a,b", "c"), opstest.T([]int{2, 2}, "a", "b", "c", "")
	runCases(t, []opCase{
		unaryCase("StringNormalizer", attrs{"stopwords": []string{"The"}, "case_change_action": "LOWER"}, tensor.Vector("THE", "É"), tensor.Vector("é")),
		unaryCase("StringNormalizer", attrs{"stopwords": []string{"a"}}, tensor.Vector("a"), tensor.Vector("")),
		unaryCase("com.microsoft.Tokenizer", attrs{"tokenexp": `\w+`}, text, padded),
		unaryCase("com.microsoft.Tokenizer", attrs{"separators": []string{" ", ","}}, text, padded),
		{Op: "StringSplit", Attrs: attrs{"delimiter": ","}, In: opstest.Tensors{text}, Want: opstest.Tensors{padded, tensor.Vector[int64](2, 1)}},
		unaryCase("TfIdfVectorizer", attrs{
			"mode": "TFIDF", "min_gram_length": 1, "max_gram_length": 2, "max_skip_count": 1, "weights": []float32{10, 1},
			"pool_strings": []string{"a", "a", "b"}, "ngram_counts": []int{0, 1}, "ngram_indexes": []int{1, 0},
		}, tensor.Vector("a", "a", "b", "z", "a"), tensor.Vector[float32](20, 3)),
	})
}
