package onnx

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
)

// file is what all the graphs of one model share.
type file struct {
	limits       limit.Limits
	folder       fs.FS // nil when the model has none
	custom       []importer.CustomOp
	functions    map[functionKey]*function
	smallWeights map[*graph.Node]*smallWeights // initializers that no tensor can hold as they are
	small        map[graph.Port]*smallType     // the model's types of values that are held in wider ones
	maps         map[*graph.Node][]graph.Port  // the keys and the values of each input that is a map
	described    map[*graph.Node]bool
	added        int // nodes made so far for the copies of functions, and to carry values into subgraphs
	waiting      int // nodes whose mapping has begun and not ended

	// unstored is the bytes of constants beyond what the files hold. Unread is what is left of each external file,
	// and passed has the attributes that a function has given to an op.
	unstored int64
	unread   map[string]int64
	passed   map[*onnxpb.AttributeProto]bool

	// countOnly stops each such constant once it is counted.
	countOnly bool

	// refusal is a fault of the whole model, which no pruning can excuse.
	refusal error
}

func newFile(folder fs.FS, limits limit.Limits) *file {
	return &file{
		limits: limits.OrDefault(), folder: folder, smallWeights: map[*graph.Node]*smallWeights{}, described: map[*graph.Node]bool{},
		small: map[graph.Port]*smallType{}, maps: map[*graph.Node][]graph.Port{},
		unread: map[string]int64{}, passed: map[*onnxpb.AttributeProto]bool{},
	}
}

// refuse records the first fault of the whole model, and returns that one.
func (f *file) refuse(err error) error {
	f.refusal = cmp.Or(f.refusal, err)
	return f.refusal
}

// countAdded accounts for nodes that the file does not list.
func (f *file) countAdded(nodes int) error {
	f.added += nodes
	if err := f.limits.CheckNodes(f.added); err != nil {
		return f.refuse(fmt.Errorf("with its functions and subgraphs expanded, the model is %w", err))
	}
	return nil
}

// countUnstored accounts for a constant's bytes that no file holds, before they are allocated.
func (f *file) countUnstored(bytes int64) error {
	f.unstored += bytes
	if err := f.refuse(importer.CheckUnstored(f.limits, f.unstored)); err != nil || !f.countOnly {
		return err
	}
	return errors.New("it was only counted")
}

// checkInitializers counts the weights that may take more than their files, so that too many are refused before the first is made.
func (f *file) checkInitializers(def *onnxpb.GraphProto) error {
	trial := newFile(f.folder, f.limits)
	trial.countOnly = true
	// A fault of one weight matters only if an output needs it.
	for _, initializer := range def.GetInitializer() {
		if initializer.GetDataLocation() == onnxpb.TensorProto_EXTERNAL {
			_, _ = trial.decodeTensor(initializer)
		}
	}
	for _, initializer := range def.GetSparseInitializer() {
		_, _ = trial.decodeSparse(initializer)
	}
	return trial.refusal
}
