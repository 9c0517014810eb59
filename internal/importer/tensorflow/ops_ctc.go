package tensorflow

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/nn"
	"github.com/gerun/gerun/internal/ops/sparse"
)

func init() {
	register(table{
		"CTCGreedyDecoder": func(n *node) []graph.Port {
			return n.As(nn.CTCGreedyDecode{MergeRepeated: n.Flag("merge_repeated", false), Blank: n.Integer("blank_index", -1)})
		},
		"CTCBeamSearchDecoder": func(n *node) []graph.Port {
			return n.As(nn.CTCBeamSearch{Width: n.Integer("beam_width", 0), Paths: n.count("top_paths"), MergeRepeated: n.Flag("merge_repeated", true)})
		},
		"CTCLoss": func(n *node) []graph.Port {
			return n.As(nn.CTCLoss{
				CollapseLabels: n.Flag("preprocess_collapse_repeated", false), MergeRepeated: n.Flag("ctc_merge_repeated", true),
				SkipTooLong: n.Flag("ignore_longer_outputs_than_inputs", false),
			})
		},
		"EditDistance": func(n *node) []graph.Port { return n.As(sparse.EditDistance{Normalize: n.Flag("normalize", true)}) },
	})
}
