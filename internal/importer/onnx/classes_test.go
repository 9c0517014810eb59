package onnx

import (
	"fmt"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"

	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
)

func TestClassesFollowTheScores(t *testing.T) {
	var def onnxpb.GraphProto
	err := prototext.Unmarshal([]byte(`
		node { op_type: "LinearClassifier" output: ["best", "raw"] attribute { name: "classlabels_ints" ints: [3, 7] } }
		node { op_type: "Normalizer" input: "raw" output: "shares" }
		node { op_type: "Transpose" input: "raw" output: "turned" }
		node { op_type: "ZipMap" input: "other" output: "map" attribute { name: "classlabels_strings" strings: ["no", "yes"] } }
		node { op_type: "SVMClassifier" output: ["winner", "pairs"]
			attribute { name: "classlabels_ints" ints: [1, 2, 3] } attribute { name: "support_vectors" floats: 1 } }`), &def)
	if got := fmt.Sprint(classesOf(&def)); err != nil || got != "map[map:[no yes] raw:[3 7] shares:[3 7]]" {
		t.Errorf("got %s, %v", got, err)
	}
}
