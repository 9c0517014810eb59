package dataset

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/ops/lists"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// DatasetKind is a way to make a dataset. Package state says what each one means.
type DatasetKind uint8

// Each comment lists the inputs. Captured values follow an element in the arguments of the dataset's function.
const (
	RangeDataset        DatasetKind = iota // start, stop, step
	TensorDataset                          // components...
	SliceDataset                           // components...
	TFRecordDataset                        // files, compression
	TextLineDataset                        // files, compression
	FixedLengthDataset                     // files, compression, header bytes, record bytes, footer bytes
	ZipDataset                             // datasets...
	ConcatenateDataset                     // dataset, dataset
	RepeatDataset                          // dataset, count
	TakeDataset                            // dataset, count
	SkipDataset                            // dataset, count
	ShardDataset                           // dataset, shards, index
	ShuffleDataset                         // dataset, buffer size, seed, second seed, reshuffle
	CacheDataset                           // dataset
	IgnoreErrorsDataset                    // dataset
	BatchDataset                           // dataset, size, drop remainder, padded shapes..., padding values...
	UnbatchDataset                         // dataset
	WindowDataset                          // dataset, size, shift, stride, drop remainder
	MapDataset                             // dataset, captured...
	FilterDataset                          // dataset, captured...
	TakeWhileDataset                       // dataset, captured...
	ScanDataset                            // dataset, the first values to carry..., captured...
	InterleaveDataset                      // dataset, cycle length, block length, captured...
)

var datasetKinds = [...]struct {
	name             string
	inputs, optional int
}{
	RangeDataset: {"Range", 3, 0}, TensorDataset: {"Tensor", 1, graph.Many}, SliceDataset: {"Slice", 1, graph.Many},
	TFRecordDataset: {"TFRecord", 2, 0}, TextLineDataset: {"TextLine", 2, 0}, FixedLengthDataset: {"FixedLength", 5, 0},
	ZipDataset: {"Zip", 1, graph.Many}, ConcatenateDataset: {"Concatenate", 2, 0},
	RepeatDataset: {"Repeat", 2, 0}, TakeDataset: {"Take", 2, 0}, SkipDataset: {"Skip", 2, 0}, ShardDataset: {"Shard", 3, 0},
	ShuffleDataset: {"Shuffle", 5, 0}, CacheDataset: {"Cache", 1, 0}, IgnoreErrorsDataset: {"IgnoreErrors", 1, 0},
	BatchDataset: {"Batch", 3, graph.Many}, UnbatchDataset: {"Unbatch", 1, 0}, WindowDataset: {"Window", 5, 0},
	MapDataset: {"Map", 1, graph.Many}, FilterDataset: {"Filter", 1, graph.Many},
	TakeWhileDataset: {"TakeWhile", 1, graph.Many}, ScanDataset: {"Scan", 1, graph.Many}, InterleaveDataset: {"Interleave", 3, graph.Many},
}

func (k DatasetKind) String() string { return datasetKinds[k].name }

// Dataset makes a dataset. Nothing is read or computed until an iterator asks for an element.
type Dataset struct {
	Kind DatasetKind
	// DType is that of a range's elements.
	DType tensor.DType
	// Carried is the number of values that a scan passes from one element to the next.
	Carried  int
	Function state.Function
	// ReadsVariable says that Function names a variable itself.
	ReadsVariable bool
}

func (o Dataset) Spec() graph.Spec {
	kind := datasetKinds[o.Kind]
	return graph.Spec{Name: "Dataset", Inputs: kind.inputs, Optional: kind.optional, Outputs: 1, Effect: graph.Stateful}
}

func (Dataset) Infer([]graph.Desc) []graph.Desc { return kit.One(kit.HandleDesc) }

func (o Dataset) Run(c *op.Call) error {
	d, err := o.build(lists.KeepAll(c, c.Inputs()))
	if err != nil {
		return err
	}
	if err := kit.EnvOf(c).Limits.CheckNesting(d.Depth()); err != nil {
		return fmt.Errorf("the chain of datasets is %w", err)
	}
	c.Set(0, state.Handle(d))
	return nil
}

func (o Dataset) build(in []*tensor.Tensor) (*state.Dataset, error) {
	switch o.Kind {
	case RangeDataset:
		return state.Range(op.Value[int64](in[0]), op.Value[int64](in[1]), op.Value[int64](in[2]), o.DType)
	case TensorDataset:
		return state.Of(in), nil
	case SliceDataset:
		return state.Slices(in)
	case TFRecordDataset:
		return recordsOf(in, state.TFRecord)
	case TextLineDataset:
		return recordsOf(in, state.TextLine)
	case FixedLengthDataset:
		return recordsOf(in, op.Must(state.FixedLength(kit.IntOf(in[2]), kit.IntOf(in[3]), kit.IntOf(in[4]))))
	case ZipDataset:
		datasets := make([]*state.Dataset, len(in))
		for i, handle := range in {
			datasets[i] = datasetOf(handle)
		}
		return state.Zip(datasets...), nil
	default:
		return o.transform(datasetOf(in[0]), in[1:])
	}
}

func recordsOf(in []*tensor.Tensor, format state.Format) (*state.Dataset, error) {
	return state.Records(op.Values[string](in[0]), op.Value[string](in[1]), format)
}

func (o Dataset) transform(d *state.Dataset, in []*tensor.Tensor) (*state.Dataset, error) {
	switch o.Kind {
	case ConcatenateDataset:
		return d.Concatenate(datasetOf(in[0])), nil
	case RepeatDataset:
		return d.Repeat(kit.IntOf(in[0])), nil
	case TakeDataset:
		return d.Take(kit.IntOf(in[0])), nil
	case SkipDataset:
		return d.Skip(kit.IntOf(in[0])), nil
	case ShardDataset:
		return d.Shard(kit.IntOf(in[0]), kit.IntOf(in[1]))
	case ShuffleDataset:
		seed := state.Seed{uint64(op.Value[int64](in[1])), uint64(op.Value[int64](in[2]))}
		return d.Shuffle(kit.IntOf(in[0]), seed, op.Value[bool](in[3]))
	case CacheDataset:
		return d.Cache(), nil
	case IgnoreErrorsDataset:
		return d.IgnoreErrors(), nil
	case BatchDataset:
		return d.Batch(kit.IntOf(in[0]), op.Value[bool](in[1]), batchPaddings(in[2:])...)
	case UnbatchDataset:
		return d.Unbatch(), nil
	case WindowDataset:
		return d.Window(kit.IntOf(in[0]), kit.IntOf(in[1]), kit.IntOf(in[2]), op.Value[bool](in[3]))
	case MapDataset:
		return d.Map(o.closure(in)), nil
	case FilterDataset:
		return d.Filter(o.closure(in)), nil
	case TakeWhileDataset:
		return d.TakeWhile(o.closure(in)), nil
	case ScanDataset:
		return d.Scan(o.closure(in[o.Carried:]), in[:o.Carried]), nil
	default:
		return d.Interleave(o.closure(in[2:]), cycleLength(kit.IntOf(in[0])), kit.IntOf(in[1]))
	}
}

func (o Dataset) closure(captured []*tensor.Tensor) state.Closure {
	return state.Closure{Function: o.Function, Captured: captured, ReadsVariable: o.ReadsVariable}
}

// cycleLength settles a length that TensorFlow would take from the machine, so that the order is the same on all.
func cycleLength(given int) int {
	const automatic, fixed = -1, 4
	if given == automatic {
		return fixed
	}
	return given
}

func batchPaddings(in []*tensor.Tensor) []state.Padding {
	if len(in)%2 != 0 {
		op.Check(errors.New("each padded shape needs a padding value"))
	}
	paddings := make([]state.Padding, len(in)/2)
	for i := range paddings {
		paddings[i] = state.Padding{Shape: kit.AppendInts(nil, in[i]), Value: in[len(paddings)+i]}
	}
	return paddings
}

// ReduceDataset folds a whole dataset into a total. Inputs: the dataset, the first total, the captured values.
type ReduceDataset struct {
	Function state.Function
	Total    []graph.Desc
}

func (o ReduceDataset) Spec() graph.Spec {
	return graph.Spec{Name: "ReduceDataset", Inputs: 1 + len(o.Total), Optional: graph.Many, Outputs: len(o.Total), Effect: graph.SideEffect}
}

func (o ReduceDataset) Infer([]graph.Desc) []graph.Desc { return slices.Clone(o.Total) }

func (o ReduceDataset) Run(c *op.Call) error {
	in := lists.KeepAll(c, c.Inputs()[1:])
	f := state.Closure{Function: o.Function, Captured: in[len(o.Total):]}
	return lists.SetComponents(c, op.Must(datasetOf(c.In(0)).Reduce(kit.EnvOf(c), f, in[:len(o.Total)])), o.Total)
}
