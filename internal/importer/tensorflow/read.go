// Package tensorflow turns TensorFlow's model files into graphs.
package tensorflow

import (
	"errors"
	"fmt"

	"google.golang.org/protobuf/encoding/prototext"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/tensorflow/tfpb"
)

// Read imports a binary GraphDef.
func Read(source importer.Source, limits limit.Limits, custom ...importer.CustomOp) (*importer.Model, error) {
	var def tfpb.GraphDef
	if err := source.Unmarshal(&def, "a binary GraphDef", limits); err != nil {
		return nil, fmt.Errorf("the file is %w", err)
	}
	return importModel(&def, limits, custom...)
}

// ReadText imports a GraphDef in protobuf's text form.
func ReadText(source importer.Source, limits limit.Limits, custom ...importer.CustomOp) (*importer.Model, error) {
	var def tfpb.GraphDef
	if err := source.UnmarshalFromText(&def, "a text GraphDef", limits, prototext.UnmarshalOptions{}); err != nil {
		return nil, fmt.Errorf("the file is %w", err)
	}
	return importModel(&def, limits, custom...)
}

func importModel(def *tfpb.GraphDef, limits limit.Limits, custom ...importer.CustomOp) (*importer.Model, error) {
	if len(def.GetNode()) == 0 {
		return nil, errors.New("the graph is empty, or the file is not a GraphDef")
	}
	if err := checkRepeats(def, limits.OrDefault()); err != nil {
		return nil, err
	}
	f := newFile(def, limits)
	f.custom = custom
	g, err := f.importGraph(def.GetNode())
	if err != nil {
		return nil, err
	}
	return &importer.Model{Graph: g, Format: graph.NHWC}, nil
}
