package tensorflow

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer/tensorflow/checkpoint"
)

func init() {
	register(table{
		"SaveV2":    func(n *node) []graph.Port { return n.As(checkpoint.Save{N: len(n.typeCodes("dtypes"))}) },
		"RestoreV2": restoreTensors,
		"MergeV2Checkpoints": func(n *node) []graph.Port {
			return n.As(checkpoint.Merge{RemoveFolders: n.Flag("delete_old_dirs", true), AllowMissing: n.Flag("allow_missing_files", false)})
		},
		"ShardedFilename": direct(checkpoint.ShardName{}),
		"ShardedFilespec": direct(checkpoint.ShardName{All: true}),
	})
}

// restoreTensors leaves a type that gerun lacks unknown, since a SavedModel's other tensors must still be restored.
func restoreTensors(n *node) []graph.Port {
	n.Require("dtypes")
	var restore checkpoint.Restore
	for _, code := range n.typeCodes("dtypes") {
		dtype, _ := code.DType()
		restore.Types = append(restore.Types, dtype)
	}
	return n.As(restore)
}
