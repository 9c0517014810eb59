package onnx

import (
	"math"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/lookup"
	"github.com/gerun/gerun/internal/ops/reduce"
	"github.com/gerun/gerun/tensor"
)

func init() {
	registerIn(domainML, table{
		"ArrayFeatureExtractor": func(n *node) []graph.Port {
			return n.Emit(indexing.Gather{NoNegative: true}, n.asRows(n.In(0)), n.Add(array.Reshape{}, n.In(1), n.Ints(-1)), n.Int(-1))
		},
		"Binarizer": func(n *node) []graph.Port {
			above := n.Binary(elementwise.Greater, n.Add(elementwise.Cast{To: tensor.Float64}, n.In(0)), n.Const(tensor.Scalar(float64(n.Float("threshold", 0)))))
			return n.Emit(elementwise.CastLike{}, above, n.In(0))
		},
		"CategoryMapper":    func(n *node) []graph.Port { return mapEitherWay(n, n.Texts("cats_strings"), n.Int64s("cats_int64s")) },
		"FeatureVectorizer": featureVectorizer,
		"Imputer":           imputer,
		"LabelEncoder":      labelEncoder,
		"Normalizer":        normalizer,
		"OneHotEncoder":     oneHotEncoder,
		"Scaler":            scaler,
		// A sequence of maps is no tensor. The probabilities stand for it, in the order of the labels.
		"ZipMap": direct(graph.Identity{}, "classlabels_int64s", "classlabels_strings"),
	})
}

// asRows makes a single row of features a matrix.
func (n *node) asRows(x graph.Port) graph.Port {
	if x.Desc().Rank() >= 2 {
		return x
	}
	return n.Add(array.BroadcastTo{Mutual: true}, x, n.Ints(1, 1))
}

// textsOrIntegers reads whichever of two lists the node has.
func (n *node) textsOrIntegers(texts, integers string) *tensor.Tensor {
	words, numbers := n.Texts(texts), n.Int64s(integers)
	if (len(words) == 0) == (len(numbers) == 0) {
		n.Fail("it needs either %s or %s", texts, integers)
	}
	if len(words) > 0 {
		return tensor.Vector(words...)
	}
	return tensor.Vector(numbers...)
}

func scaler(n *node) []graph.Port {
	x := n.In(0)
	if x.Desc().DType != tensor.Float64 {
		x = n.asFloat32(x)
	}
	x = n.withFloats(elementwise.Mul, n.withFloats(elementwise.Sub, x, n.Floats("offset")...), n.Floats("scale")...)
	return []graph.Port{n.asFloat32(x)}
}

func normalizer(n *node) []graph.Port {
	x := n.asFloat32(n.In(0))
	perRow := func(kind reduce.ReduceKind, x graph.Port) graph.Port {
		return n.Add(reduce.Reduce{Kind: kind, KeepDims: true}, x, n.Ints(-1))
	}
	var norm graph.Port
	switch n.Choice("norm", "MAX", "L1", "L2") {
	case "MAX":
		norm = perRow(reduce.ReduceMax, x)
	case "L1":
		norm = perRow(reduce.ReduceSum, n.Unary(elementwise.Abs, x))
	default:
		norm = n.EuclideanNorm(reduce.Reduce{KeepDims: true}, x, n.Ints(-1))
	}
	return n.Emit(elementwise.Binary{Fn: elementwise.Div}, x, n.Add(elementwise.Select{}, n.withFloats(elementwise.Equal, norm, 0), n.Like(1, x), norm))
}

func imputer(n *node) []graph.Port {
	x, floats, integers := n.In(0), n.Floats("imputed_value_floats"), n.Int64s("imputed_value_int64s")
	replacedFloat, replacedInteger := n.Float("replaced_value_float", 0), n.Integer("replaced_value_int64", 0)
	var missing graph.Port
	imputed := perFeature(floats)
	switch {
	case (len(floats) == 0) == (len(integers) == 0):
		return n.Fail("it needs either imputed_value_floats or imputed_value_int64s")
	case len(integers) > 0:
		missing, imputed = n.Binary(elementwise.Equal, x, n.Add(elementwise.CastLike{}, n.Int(replacedInteger), x)), perFeature(integers)
	case math.IsNaN(float64(replacedFloat)):
		missing = n.Unary(elementwise.IsNaN, x)
	default:
		missing = n.withFloats(elementwise.Equal, x, replacedFloat)
	}
	return n.Emit(elementwise.Select{}, missing, n.Add(elementwise.CastLike{}, n.Const(imputed), x), x)
}

func featureVectorizer(n *node) []graph.Port {
	widths := n.Integers("inputdimensions")
	if len(widths) != len(n.Inputs()) || slices.ContainsFunc(widths, func(width int) bool { return width < 0 }) {
		return n.Fail("inputdimensions must give the width of each input")
	}
	var parts []graph.Port
	for i, width := range widths {
		part := n.Add(array.Flatten{Axis: 1}, n.asFloat32(n.asRows(n.In(i))))
		if n.In(i).Desc().Rank() != 2 || n.In(i).Desc().Dim(1) != width {
			part = n.Add(array.Slice{}, n.Add(array.Pad{}, part, n.Ints(0, 0, 0, width)), n.Ints(0), n.Ints(width), n.Ints(1))
		}
		parts = append(parts, part)
	}
	return n.Emit(array.Concat{}, append(parts, n.Int(1))...)
}

func oneHotEncoder(n *node) []graph.Port {
	x, categories := n.In(0), n.textsOrIntegers("cats_strings", "cats_int64s")
	if categories.DType() == tensor.Int64 {
		x = n.asInt64(x)
	}
	places := n.Add(lookup.FindKeys{Strict: !n.Flag("zeros", true)}, x, n.Const(categories))
	hot := n.Binary(elementwise.Equal, n.Add(array.ExpandDims{}, places, n.Int(-1)), n.Ints(countingTo(categories.Len())...))
	return []graph.Port{n.asFloat32(hot)}
}

func countingTo(end int) []int {
	numbers := make([]int, end)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

// The labels that stand for an unknown key, unless the node has its own.
const (
	unknownText    = "_Unused"
	unknownInteger = -1
)

// mapKeys replaces each element of the input by the value of that key.
func mapKeys(n *node, keys, values, otherwise *tensor.Tensor) []graph.Port {
	if keys.Len() != values.Len() || otherwise.Len() != 1 {
		return n.Fail("there are %d keys, %d values and %d defaults", keys.Len(), values.Len(), otherwise.Len())
	}
	flat := func(t *tensor.Tensor) graph.Port { return n.Add(array.Reshape{}, n.Const(t), n.Ints(t.Len())) }
	choices := n.Add(array.Concat{}, flat(values), n.Add(elementwise.Cast{To: values.DType()}, flat(otherwise)), n.Int(0))
	return n.Emit(indexing.Gather{}, choices, n.Add(lookup.FindKeys{}, n.In(0), n.Const(keys)))
}

// mapEitherWay maps strings to integers or integers to strings, whichever the input holds.
func mapEitherWay(n *node, texts []string, integers []int64) []graph.Port {
	otherText, otherInteger := n.Text("default_string", unknownText), int64(n.Integer("default_int64", unknownInteger))
	dtype := n.In(0).Desc().DType
	if dtype == tensor.String || dtype == tensor.Unknown && !n.Given("default_string") {
		return mapKeys(n, tensor.Vector(texts...), tensor.Vector(integers...), tensor.Scalar(otherInteger))
	}
	return mapKeys(n, tensor.Vector(integers...), tensor.Vector(texts...), tensor.Scalar(otherText))
}

func labelEncoder(n *node) []graph.Port {
	if n.opset < 2 {
		classes := n.Texts("classes_strings")
		return mapEitherWay(n, classes, importer.Convert[int64](countingTo(len(classes))))
	}
	keys, values := labelList(n, "keys"), labelList(n, "values")
	otherText, otherInteger := n.Text("default_string", unknownText), n.Integer("default_int64", unknownInteger)
	otherFloat, otherwise := n.Float("default_float", float32(math.Copysign(0, -1))), n.tensor("default_tensor")
	switch {
	case otherwise != nil:
	case values.DType() == tensor.String:
		otherwise = tensor.Scalar(otherText)
	case values.DType().IsFloat():
		otherwise = tensor.Scalar(otherFloat)
	default:
		otherwise = tensor.Scalar(int64(otherInteger))
	}
	return mapKeys(n, keys, values, otherwise)
}

func labelList(n *node, name string) *tensor.Tensor {
	switch t := n.tensor(name + "_tensor"); {
	case t != nil:
		return t
	case n.Given(name + "_floats"):
		return tensor.Vector(n.Floats(name + "_floats")...)
	default:
		return n.textsOrIntegers(name+"_strings", name+"_int64s")
	}
}
