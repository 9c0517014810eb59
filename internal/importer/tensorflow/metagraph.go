package tensorflow

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/tensorflow/checkpoint"
	"github.com/gerun/gerun/internal/importer/tensorflow/tfpb"
)

// ReadMetaGraph imports the .meta file that a saver writes. If files has the checkpoint of that prefix, the variables start from it.
func ReadMetaGraph(source importer.Source, files fs.FS, prefix string, limits limit.Limits, custom ...importer.CustomOp) (*importer.Model, error) {
	var meta tfpb.MetaGraphDef
	if err := source.Unmarshal(&meta, "a MetaGraphDef", limits); err != nil {
		return nil, fmt.Errorf("the file is %w", err)
	}
	model, err := importModel(meta.GetGraphDef(), limits, custom...)
	if err != nil {
		return nil, err
	}
	if _, err := fs.Stat(files, prefix+checkpoint.IndexSuffix); errors.Is(err, fs.ErrNotExist) {
		return model, nil
	}
	model.Checkpoint = prefix
	return model, findRestores(model, &meta, files, limits.OrDefault())
}
