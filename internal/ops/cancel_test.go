package ops_test

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/png"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// lateCancel is a context that is cancelled at its second look, so a kernel must go on looking once it has begun.
type lateCancel struct {
	context.Context
	looks int
}

func (c *lateCancel) Err() error {
	if c.looks++; c.looks > 1 {
		return context.Canceled
	}
	return nil
}

func zeros(dtype tensor.DType, dims ...int) *tensor.Tensor {
	return op.Must(tensor.New(dtype, dims...))
}

func copies(s string, count int) *tensor.Tensor {
	return tensor.Vector(slices.Repeat([]string{s}, count)...)
}

// chainOfBranches is trees that all pass through every one of their nodes.
func chainOfBranches(trees, nodes int) ops.Forest {
	o := ops.Forest{Roots: make([]ops.TreeLink, trees), Nodes: make([]ops.TreeNode, nodes), Leaves: make([][]ops.TreeVote, 1), Targets: 1}
	for i := range o.Nodes {
		o.Nodes[i].Next = [2]ops.TreeLink{ops.TreeLink(i + 1), ops.TreeLink(i + 1)}
	}
	o.Nodes[nodes-1].Next = [2]ops.TreeLink{^0, ^0}
	return o
}

// Each case is a single item for Call.Parallel, or never reaches it.
func TestWorkThatIsNotSplitNoticesCancellation(t *testing.T) {
	const n = 1 << 18
	floats := func(dims ...int) *tensor.Tensor { return zeros(tensor.Float32, dims...) }
	indices := func(dims ...int) *tensor.Tensor { return zeros(tensor.Int64, dims...) }
	numbers, row, texts, text := offsets(n), floats(5<<20), copies("12", n/4), copies(strings.Repeat("a", n), 1)
	wide, box := zeros(tensor.Float64, 2048, 2048), f32(shape{1, 4}, 0, 0, 1, 1)
	table := newTestTable(t, ops.Table{Key: tensor.Int64, Value: tensor.Float32, Mutable: true}).handle
	identity := op.Must(op.Eval(t.Context(), ops.FromDiagonals{}, tensor.Vector(slices.Repeat([]float32{1}, 256)...), indexOf(0)))[0]
	var picture bytes.Buffer
	op.Check((&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&picture, image.NewGray(image.Rect(0, 0, 64, 64))))
	for _, c := range []opstest.Case{
		{Op: ops.Unique{}, In: list{numbers}},
		{Op: ops.ListDiff{}, In: list{numbers, numbers}},
		{Op: ops.TopK{}, In: list{numbers, indexOf(n)}},
		{Op: ops.RandomShuffle{}, In: list{indexOf(1), numbers}},
		{Op: ops.Multinomial{}, In: list{indexOf(1), floats(1, n), indexOf(1)}},
		{Op: ops.Bucketize{}, In: list{numbers}},
		{Op: ops.NonMaxSuppression{}, In: list{floats(n/16, 4), floats(n / 16), indexOf(n), scalar[float32](0.5)}},
		{Op: ops.Softmax{}, In: list{row}},
		{Op: ops.Softmax{}, In: list{floats(n, 4)}},
		{Op: ops.Softmax{Trailing: true}, In: list{wide}},
		{Op: ops.LayerNorm{}, In: list{row}},
		{Op: ops.Cumulative{}, In: list{row, indexOf(0)}},
		{Op: ops.ArgReduce{}, In: list{row, indexOf(0)}},
		{Op: ops.Reduce{Kind: ops.ReduceProd}, In: list{floats(9 << 20)}},
		{Op: ops.Cast{To: tensor.Int8}, In: list{row}},
		{Op: ops.Range{}, In: list{indexOf(0), indexOf(4 << 20), indexOf(1)}},
		{Op: ops.Pad{Mode: ops.PadReflect}, In: list{floats(2), indexList(0, n)}},
		{Op: ops.ScatterElements{}, In: list{numbers, indices(n), numbers}},
		{Op: ops.MatMul{}, In: list{zeros(tensor.Float64, 1, 2048), wide}},
		{Op: ops.Conv{}, In: list{indices(1, 4096, 1), indices(2048, 1, 1)}},
		{Op: ops.Determinant{}, In: list{identity}},
		{Op: ops.Pool{Kernel: shape{2048}}, In: list{floats(1, 4096, 1)}},
		{Op: ops.PoolGradient{Pool: ops.Pool{Kind: ops.PoolAverage, Kernel: shape{2048}}}, In: list{indexList(1, 4096, 1), floats(1, 2049, 1)}},
		{Op: ops.ResponseNorm{Before: 4096, After: 4096}, In: list{floats(8192)}},
		{Op: ops.Resize{Mode: ops.InterpolateCubic}, In: list{floats(2), indexList(n / 4)}},
		{Op: ops.CropAndResize{}, In: list{floats(1, 2, 2, 4), box, indices(1), indexList(1024, 1024)}},
		{Op: ops.RoiAlign{Height: 1, Width: 1, Scale: 1, Samples: 512}, In: list{floats(1, 2, 2, 1), box, indices(1)}},
		{Op: ops.FFT{}, In: list{floats(n / 2), indexOf(0)}},
		{Op: ops.FFT{}, In: list{floats(n/2 - 1), indexOf(0)}},
		{Op: ops.RNN{}, In: list{floats(n/4, 1, 1), floats(1, 1, 1), floats(1, 1, 1)}},
		{Op: ops.RNN{}, In: list{zeros(tensor.Float64, n/4, 1, 1), zeros(tensor.Float64, 1, 1, 1), zeros(tensor.Float64, 1, 1, 1)}},
		{Op: chainOfBranches(1024, 1024), In: list{floats(1, 1)}},
		{Op: ops.SparseMatMul{}, In: list{indices(1024, 2), floats(1024), indexList(1, 1), floats(1, 4096)}},
		{Op: ops.CountNGrams{Starts: shape{0}, Columns: shape{0}, Longest: 1, Skips: 1024}, In: list{indices(1024), indices(1)}},
		{Op: ops.FindKeys{}, In: list{indices(n), indices(1)}},
		{Op: ops.TableInsert{}, In: list{table, indices(n), floats(n)}},
		{Op: ops.FormatText{Verb: 'f'}, In: list{floats(n)}},
		{Op: ops.Cast{To: tensor.String}, In: list{numbers}},
		{Op: ops.Cast{To: tensor.Float32}, In: list{texts}},
		{Op: ops.ParseNumbers{DType: tensor.Int32}, In: list{texts}},
		{Op: ops.DecodeCSV{Columns: 1, Delimiter: ','}, In: list{texts, floats(1)}},
		{Op: ops.ParseExample{}, In: list{copies("", n/4)}},
		{Op: ops.DecodeUTF8{Splits: tensor.Int64}, In: list{text}},
		{Op: ops.RegexMatch{}, In: list{text, scalar("[ab]*c")}},
		{Op: ops.RegexReplace{}, In: list{text, scalar("a*b|a"), scalar("")}},
		{Op: ops.Tokenize{Pattern: "a*b|a"}, In: list{text}},
		{Op: ops.DecodeImage{DType: tensor.Uint8}, In: list{scalar(picture.String())}},
	} {
		if _, err := op.Eval(&lateCancel{Context: t.Context()}, c.Op, c.In...); !errors.Is(err, context.Canceled) {
			t.Errorf("%s of %v gave %v", c.Op.Spec().Name, c.In, err)
		}
	}
}

// Rows that are long enough to be taken in parts.
func TestLongRowsGiveWhatShortOnesWould(t *testing.T) {
	const n = 4<<20 + 2
	row := zeros(tensor.Float32, n)
	values := op.Values[float32](row)
	for i := range values[n/2:] {
		values[n/2+i] = 2
	}
	expect := func(o op.Op, first, last float64, more ...*tensor.Tensor) {
		t.Helper()
		y := op.Must(op.Eval(t.Context(), o, append(list{row}, more...)...))[0]
		got := op.Values[float64](op.Must(op.Must(op.Eval(t.Context(), ops.Gather{}, op.Must(y.Reshape(y.Len())), indexList(0, -1)))[0].Convert(tensor.Float64)))
		if math.Abs(got[0]-first) > 1e-5*math.Abs(first) || math.Abs(got[1]-last) > 1e-5*math.Abs(last) {
			t.Errorf("%s gave %v at its ends, want %g and %g", o.Spec().Name, got, first, last)
		}
	}
	total := n / 2 * (1 + math.Exp(2))
	expect(ops.Softmax{}, 1/total, math.Exp(2)/total)
	expect(ops.Softmax{Log: true}, -math.Log(total), 2-math.Log(total))
	expect(ops.LayerNorm{}, -1, 4, op.Must(op.Eval(t.Context(), ops.Binary{Fn: ops.Maximum}, row, scalar[float32](1)))[0], row)
	expect(ops.ArgReduce{}, n/2, n/2, indexOf(0))
	expect(ops.Cast{To: tensor.Int8}, 0, 2)
	row = op.Must(row.Convert(tensor.Int32))
	expect(ops.Reduce{Kind: ops.ReduceSum}, n, n)
}
