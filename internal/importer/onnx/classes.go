package onnx

import (
	"slices"
	"strconv"

	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
)

// classesOf returns the class labels of each tensor that holds a classifier's scores, by its name.
func classesOf(def *onnxpb.GraphProto) map[string][]string {
	classes := map[string][]string{}
	for _, n := range def.GetNode() {
		in, out := n.GetInput(), n.GetOutput()
		switch n.GetOpType() {
		case "LinearClassifier", "TreeEnsembleClassifier", "SVMClassifier":
			if len(out) == 2 && !scoresPairs(n) {
				classes[out[1]] = classLabels(n)
			}
		case "ZipMap":
			if len(out) == 1 {
				classes[out[0]] = classLabels(n)
			}
		case "Identity", "Cast", "Normalizer", "Softmax":
			if len(in) == 1 && len(out) == 1 && classes[in[0]] != nil {
				classes[out[0]] = classes[in[0]]
			}
		}
	}
	return classes
}

// scoresPairs reports whether a node is a support vector machine that scores each pair of classes, not each class.
func scoresPairs(n *onnxpb.NodeProto) bool {
	has := func(name string) bool {
		return slices.ContainsFunc(n.GetAttribute(), func(a *onnxpb.AttributeProto) bool { return a.GetName() == name && len(a.GetFloats()) > 0 })
	}
	return has("support_vectors") && !has("prob_a")
}

func classLabels(n *onnxpb.NodeProto) []string {
	var labels []string
	for _, a := range n.GetAttribute() {
		switch a.GetName() {
		case "classlabels_strings":
			labels = append(labels, a.GetStrings()...)
		case "classlabels_ints", "classlabels_int64s":
			for _, label := range a.GetInts() {
				labels = append(labels, strconv.FormatInt(label, 10))
			}
		}
	}
	return labels
}
