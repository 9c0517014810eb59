package onnx

import (
	"maps"
	"math"
	"testing"

	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

// stump is one tree that votes low if the first feature is at most 1, and otherwise, or if it is missing, high.
func stump(votes string, low, high float32, more attrs) attrs {
	a := attrs{
		"nodes_treeids": []int{0, 0, 0}, "nodes_nodeids": []int{0, 1, 2}, "nodes_featureids": []int{0, 0, 0},
		"nodes_modes": []string{"BRANCH_LEQ", "LEAF", "LEAF"}, "nodes_values": []float32{1, 0, 0},
		"nodes_truenodeids": []int{1, 0, 0}, "nodes_falsenodeids": []int{2, 0, 0},
		votes + "_treeids": []int{0, 0}, votes + "_nodeids": []int{1, 2}, votes + "_ids": []int{0, 0}, votes + "_weights": []float32{low, high},
	}
	maps.Copy(a, more)
	return a
}

func TestTrees(t *testing.T) {
	const regressor, classifier = "ai.onnx.ml.TreeEnsembleRegressor", "ai.onnx.ml.TreeEnsembleClassifier"
	floats, nan := opstest.T[float32], float32(math.NaN())
	in, labels := opstest.Tensors{floats([]int{3, 1}, 1, 2, nan)}, tensor.Vector("no", "yes", "yes")
	runCases(t, []opCase{
		{
			Name: "missing goes left", Op: regressor, In: in, Want: opstest.Tensors{floats([]int{3, 1}, 7, 15, 7)},
			Attrs: stump("target", -3, 5, attrs{"nodes_missing_value_tracks_true": []int{1, 0, 0}, "base_values": []float32{10}, "aggregate_function": "MAX"}),
		},
		{
			Name: "probabilities", Op: classifier, Attrs: stump("class", 0.25, 0.75, attrs{"classlabels_strings": []string{"no", "yes"}}),
			In: in, Want: opstest.Tensors{labels, floats([]int{3, 2}, 0.75, 0.25, 0.25, 0.75, 0.25, 0.75)},
		},
		{
			Name: "margins", Op: classifier, Attrs: stump("class", -1, 1, attrs{"classlabels_strings": []string{"no", "yes"}, "post_transform": "LOGISTIC"}),
			In: in, Want: opstest.Tensors{labels, floats([]int{3, 2}, 0.731059, 0.268941, 0.268941, 0.731059, 0.268941, 0.731059)},
		},
		{
			Name: "sets", Op: "ai.onnx.ml.TreeEnsemble", In: in, Want: opstest.Tensors{floats([]int{3, 1}, 8, 9, 8)},
			Attrs: attrs{
				"tree_roots": []int{0}, "nodes_featureids": []int{0}, "nodes_modes": tensor.Vector[uint8](6), "nodes_splits": floats([]int{1}, 0),
				"nodes_truenodeids": []int{1}, "nodes_trueleafs": []int{1}, "nodes_falsenodeids": []int{0}, "nodes_falseleafs": []int{1},
				"membership_values": floats([]int{3}, 5, 2, nan), "leaf_targetids": []int{0, 0}, "leaf_weights": floats([]int{2}, 8, 9),
			},
		},
		{Name: "cycle", Op: regressor, Attrs: stump("target", 0, 0, attrs{"nodes_truenodeids": []int{0, 0, 0}}), In: in, Err: "cycle"},
		{Name: "lost node", Op: regressor, Attrs: stump("target", 0, 0, attrs{"nodes_truenodeids": []int{7, 0, 0}}), In: in, Err: "no node 7"},
		{Name: "short list", Op: regressor, Attrs: stump("target", 0, 0, attrs{"nodes_treeids": []int{0}}), In: in, Err: "differ in length"},
		{Name: "few features", Op: regressor, Attrs: stump("target", 0, 0, attrs{"nodes_featureids": []int{4, 0, 0}}), In: in, Err: "at least 5 features"},
	})
}

func TestLinearModelsAndSVMs(t *testing.T) {
	floats := opstest.T[float32]
	in := opstest.Tensors{floats([]int{1, 2}, 1, 2)}
	contest := attrs{
		"classlabels_ints": []int{4, 5}, "vectors_per_class": []int{1, 1}, "support_vectors": []float32{1, 2, 0, 2},
		"coefficients": []float32{1, -1}, "rho": []float32{0.5}, "kernel_type": "RBF", "kernel_params": []float32{math.Ln2, 0, 3},
	}
	calibrated := attrs{"prob_a": []float32{1}, "prob_b": []float32{-1}}
	maps.Copy(calibrated, contest)
	runCases(t, []opCase{
		{
			Op: "ai.onnx.ml.LinearClassifier", In: in, Want: opstest.Tensors{tensor.Vector[int64](5), floats([]int{1, 3}, 0.268941, 0.731059, 0)},
			Attrs: attrs{
				"classlabels_ints": []int{4, 5, 6}, "coefficients": []float32{1, 0, 0, 1, 1, 0}, "intercepts": []float32{0, 0, -1}, "post_transform": "SOFTMAX_ZERO",
			},
		},
		{Op: "ai.onnx.ml.LinearRegressor", Attrs: attrs{"coefficients": []float32{1, 2, 3}, "targets": 2}, In: in, Err: "do not make 2 rows"},
		{Name: "scores", Op: "ai.onnx.ml.SVMClassifier", Attrs: contest, In: in, Want: opstest.Tensors{tensor.Vector[int64](4), floats([]int{1, 2}, -1, 1)}},
		{Name: "even chances", Op: "ai.onnx.ml.SVMClassifier", Attrs: calibrated, In: in, Want: opstest.Tensors{nil, floats([]int{1, 2}, 0.5, 0.5)}},
		{
			Op: "ai.onnx.ml.SVMRegressor", In: in, Want: opstest.Tensors{floats([]int{1, 1}, 49)},
			Attrs: attrs{
				"n_supports": 1, "support_vectors": []float32{2, 2}, "coefficients": []float32{3}, "rho": []float32{1},
				"kernel_type": "POLY", "kernel_params": []float32{0.5, 1, 2},
			},
		},
	})
}
