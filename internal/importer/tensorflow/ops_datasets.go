package tensorflow

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/dataset"
	"github.com/gerun/gerun/internal/ops/lists"
	"github.com/gerun/gerun/tensor"
)

func init() {
	family := table{
		"RangeDataset":       rangeDataset,
		"TensorDataset":      datasetOfInputs(dataset.TensorDataset),
		"TensorSliceDataset": datasetOfInputs(dataset.SliceDataset),

		"TFRecordDataset":            datasetFrom(dataset.TFRecordDataset, 0, 1),
		"TextLineDataset":            datasetFrom(dataset.TextLineDataset, 0, 1),
		"FixedLengthRecordDatasetV2": datasetFrom(dataset.FixedLengthDataset, 0, 5, 1, 2, 3),
		"FixedLengthRecordDataset": func(n *node) []graph.Port {
			return n.dataset(dataset.FixedLengthDataset, n.In(0), n.Const(tensor.Scalar("")), n.In(1), n.In(2), n.In(3))
		},

		"ZipDataset":          datasetOfInputs(dataset.ZipDataset),
		"ConcatenateDataset":  datasetOfInputs(dataset.ConcatenateDataset),
		"RepeatDataset":       datasetOfInputs(dataset.RepeatDataset),
		"TakeDataset":         datasetOfInputs(dataset.TakeDataset),
		"SkipDataset":         datasetOfInputs(dataset.SkipDataset),
		"ShardDataset":        datasetOfInputs(dataset.ShardDataset),
		"UnbatchDataset":      datasetOfInputs(dataset.UnbatchDataset),
		"WindowDataset":       datasetOfInputs(dataset.WindowDataset),
		"IgnoreErrorsDataset": datasetOfInputs(dataset.IgnoreErrorsDataset),
		"CacheDataset":        datasetFrom(dataset.CacheDataset, 0),
		"CacheDatasetV2":      datasetFrom(dataset.CacheDataset, 0),

		"ShuffleDataset":            shuffleDataset,
		"ShuffleDatasetV3":          shuffleDataset,
		"ShuffleAndRepeatDataset":   shuffleAndRepeat,
		"ShuffleAndRepeatDatasetV2": shuffleAndRepeat,
		"DummySeedGenerator":        direct(lists.OptionalOf{}),
		"DummyMemoryCache":          direct(lists.OptionalOf{}),

		"BatchDataset": func(n *node) []graph.Port {
			return n.dataset(dataset.BatchDataset, n.In(0), n.In(1), n.Const(tensor.Scalar(false)))
		},
		"BatchDatasetV2":       datasetOfInputs(dataset.BatchDataset),
		"ParallelBatchDataset": datasetFrom(dataset.BatchDataset, 0, 1, 3),
		"PaddedBatchDataset": func(n *node) []graph.Port {
			return n.paddedBatch(n.Const(tensor.Scalar(false)), n.inputsFrom(2))
		},
		"PaddedBatchDatasetV2": func(n *node) []graph.Port {
			return n.paddedBatch(n.inputFromEnd(1), n.inputsBetween(2, len(n.Inputs())-1))
		},

		"MapDataset":           applying(dataset.MapDataset, "f"),
		"ParallelMapDataset":   applying(dataset.MapDataset, "f"),
		"ParallelMapDatasetV2": applying(dataset.MapDataset, "f"),
		"FilterDataset":        applying(dataset.FilterDataset, "predicate"),
		"TakeWhileDataset":     applying(dataset.TakeWhileDataset, "predicate"),
		"MapAndBatchDataset": func(n *node) []graph.Port {
			return n.dataset(dataset.BatchDataset, n.applying(dataset.MapDataset, "f")[0], n.inputFromEnd(3), n.inputFromEnd(1))
		},
		"ScanDataset": func(n *node) []graph.Port {
			n.Ignore("use_default_device")
			carried := len(n.typeCodes("Tstate"))
			o := n.runningFunction(dataset.ScanDataset, "f")
			o.Carried = min(carried, len(n.inputsFrom(1)))
			return n.As(o)
		},
		"FlatMapDataset": func(n *node) []graph.Port { return n.applying(dataset.InterleaveDataset, "f", n.Int(1), n.Int(1)) },

		"ReadFile":      direct(dataset.ReadFile{}),
		"MatchingFiles": direct(dataset.MatchingFiles{}),
	}
	for _, name := range []string{
		"InterleaveDataset", "ParallelInterleaveDataset", "LegacyParallelInterleaveDatasetV2",
		"ParallelInterleaveDatasetV2", "ParallelInterleaveDatasetV3", "ParallelInterleaveDatasetV4",
	} {
		family[name] = interleaveDataset
	}
	// These only tune how TensorFlow runs a pipeline. The executor fetches ahead whatever they say.
	for _, name := range []string{
		"PrefetchDataset", "OptionsDataset", "OptimizeDataset", "OptimizeDatasetV2", "ModelDataset", "FinalizeDataset",
		"MaxIntraOpParallelismDataset", "PrivateThreadPoolDataset", "AssertCardinalityDataset", "RewriteDataset",
	} {
		family[name] = func(n *node) []graph.Port {
			n.Ignore(datasetNotes...)
			return []graph.Port{n.In(0)}
		}
	}
	register(family)
}

// datasetNotes are the attributes of datasets that restate types, or tune TensorFlow's threads and buffers.
var datasetNotes = []string{
	"output_types", "output_shapes", "Toutput_types", "Targuments", "metadata", "is_files", "replicate_on_split",
	"parallel_copy", "deterministic", "sloppy", "use_inter_op_parallelism", "preserve_cardinality", "force_synchronous",
	"use_unbounded_threadpool", "slack_period", "legacy_autotune", "buffer_size_min", "serialized_options",
	"optimization_configs", "algorithm", "cpu_budget", "ram_budget", "has_captured_ref", "log_warning", "require_non_empty",
}

func (n *node) dataset(kind dataset.DatasetKind, inputs ...graph.Port) []graph.Port {
	n.Ignore(datasetNotes...)
	return n.Emit(dataset.Dataset{Kind: kind}, inputs...)
}

// datasetOfInputs maps onto a dataset that takes the same inputs.
func datasetOfInputs(kind dataset.DatasetKind) mapping {
	return func(n *node) []graph.Port { return n.dataset(kind, n.Inputs()...) }
}

// datasetFrom maps onto a dataset that takes the inputs at the given positions.
func datasetFrom(kind dataset.DatasetKind, positions ...int) mapping {
	return func(n *node) []graph.Port {
		var inputs []graph.Port
		for _, i := range positions {
			inputs = append(inputs, n.In(i))
		}
		return n.dataset(kind, inputs...)
	}
}

func rangeDataset(n *node) []graph.Port {
	n.Ignore(datasetNotes...)
	dtype := tensor.Int64
	if components := n.components(); len(components) == 1 {
		dtype = components[0].DType
	}
	return n.As(dataset.Dataset{Kind: dataset.RangeDataset, DType: dtype})
}

func shuffleDataset(n *node) []graph.Port {
	reshuffle := n.Const(tensor.Scalar(n.Flag("reshuffle_each_iteration", true)))
	return n.dataset(dataset.ShuffleDataset, n.In(0), n.In(1), n.In(2), n.In(3), reshuffle)
}

func shuffleAndRepeat(n *node) []graph.Port {
	return n.dataset(dataset.RepeatDataset, shuffleDataset(n)[0], n.In(4))
}

func (n *node) paddedBatch(dropRemainder graph.Port, shapesAndValues []graph.Port) []graph.Port {
	return n.dataset(dataset.BatchDataset, append([]graph.Port{n.In(0), n.In(1), dropRemainder}, shapesAndValues...)...)
}

// captured is the number of values, from input 1 on, that the node passes to its function.
func (n *node) captured() int { return len(n.typeCodes("Targuments")) }

func applying(kind dataset.DatasetKind, function string) mapping {
	return func(n *node) []graph.Port { return n.applying(kind, function) }
}

// applying adds a dataset that runs the function of the given attribute.
func (n *node) applying(kind dataset.DatasetKind, attribute string, settings ...graph.Port) []graph.Port {
	inputs := slices.Concat([]graph.Port{n.In(0)}, settings, n.inputsBetween(1, 1+n.captured()))
	return n.Emit(n.runningFunction(kind, attribute), inputs...)
}

func (n *node) runningFunction(kind dataset.DatasetKind, attribute string) dataset.Dataset {
	n.Ignore(datasetNotes...)
	f := n.datasetFunction(attribute)
	return dataset.Dataset{Kind: kind, Function: f.Function, ReadsVariable: f.namesVariable}
}

func interleaveDataset(n *node) []graph.Port {
	return n.applying(dataset.InterleaveDataset, "f", n.In(1+n.captured()), n.In(2+n.captured()))
}
