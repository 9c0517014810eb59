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

	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/classic"
	"github.com/gerun/gerun/internal/ops/dataset"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/internal/ops/lookup"
	"github.com/gerun/gerun/internal/ops/nn"
	"github.com/gerun/gerun/internal/ops/random"
	"github.com/gerun/gerun/internal/ops/recurrent"
	"github.com/gerun/gerun/internal/ops/reduce"
	"github.com/gerun/gerun/internal/ops/signal"
	"github.com/gerun/gerun/internal/ops/sparse"
	"github.com/gerun/gerun/internal/ops/text"
	"github.com/gerun/gerun/internal/ops/vision"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// lateCancel is a context that is cancelled at its second poll, so a kernel must go on polling once it has begun.
type lateCancel struct {
	context.Context
	polls int
}

func (c *lateCancel) Err() error {
	c.polls++
	if c.polls > 1 {
		return context.Canceled
	}
	return nil
}

// chainOfBranches is trees that all pass through every one of their nodes.
func chainOfBranches(trees, nodes int) classic.Forest {
	o := classic.Forest{Roots: make([]classic.TreeLink, trees), Nodes: make([]classic.TreeNode, nodes), Leaves: make([][]classic.TreeVote, 1), Targets: 1}
	for i := range o.Nodes {
		o.Nodes[i].Next = [2]classic.TreeLink{classic.TreeLink(i + 1), classic.TreeLink(i + 1)}
	}
	o.Nodes[nodes-1].Next = [2]classic.TreeLink{^0, ^0}
	return o
}

// Each case is a single item for Call.Parallel, or never reaches it.
func TestWorkThatIsNotSplitNoticesCancellation(t *testing.T) {
	const n = 1 << 18
	floats := func(dims ...int) *tensor.Tensor { return Zeros(tensor.Float32, dims...) }
	indices := func(dims ...int) *tensor.Tensor { return Zeros(tensor.Int64, dims...) }
	numbers, row, texts, longText := Offsets(n), floats(5<<20), Copies("12", n/4), Copies(strings.Repeat("a", n), 1)
	wide, box := Zeros(tensor.Float64, 2048, 2048), F32(Shape{1, 4}, 0, 0, 1, 1)
	table := NewSession(t).Do(lookup.Table{Key: tensor.Int64, Value: tensor.Float32, Mutable: true})
	identity := op.Must(op.Eval(t.Context(), linear.FromDiagonals{}, tensor.Vector(slices.Repeat([]float32{1}, 256)...), Index(0)))[0]
	var picture bytes.Buffer
	op.Check((&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&picture, image.NewGray(image.Rect(0, 0, 64, 64))))
	for _, c := range []Case{
		{Op: indexing.Unique{}, In: Tensors{numbers}},
		{Op: indexing.ListDiff{}, In: Tensors{numbers, numbers}},
		{Op: indexing.TopK{}, In: Tensors{numbers, Index(n)}},
		{Op: random.RandomShuffle{}, In: Tensors{Index(1), numbers}},
		{Op: random.Multinomial{}, In: Tensors{Index(1), floats(1, n), Index(1)}},
		{Op: elementwise.Bucketize{}, In: Tensors{numbers}},
		{Op: vision.NonMaxSuppression{}, In: Tensors{floats(n/16, 4), floats(n / 16), Index(n), Scalar[float32](0.5)}},
		{Op: nn.Softmax{}, In: Tensors{row}},
		{Op: nn.Softmax{}, In: Tensors{floats(n, 4)}},
		{Op: nn.Softmax{Trailing: true}, In: Tensors{wide}},
		{Op: nn.LayerNorm{}, In: Tensors{row}},
		{Op: reduce.Cumulative{}, In: Tensors{row, Index(0)}},
		{Op: reduce.ArgReduce{}, In: Tensors{row, Index(0)}},
		{Op: reduce.Reduce{Kind: reduce.ReduceProd}, In: Tensors{floats(9 << 20)}},
		{Op: elementwise.Cast{To: tensor.Int8}, In: Tensors{row}},
		{Op: array.Range{}, In: Tensors{Index(0), Index(4 << 20), Index(1)}},
		{Op: array.Pad{Mode: array.PadReflect}, In: Tensors{floats(2), Int64s(0, n)}},
		{Op: indexing.ScatterElements{}, In: Tensors{numbers, indices(n), numbers}},
		{Op: linear.MatMul{}, In: Tensors{Zeros(tensor.Float64, 1, 2048), wide}},
		{Op: linear.Conv{}, In: Tensors{indices(1, 4096, 1), indices(2048, 1, 1)}},
		{Op: linear.Determinant{}, In: Tensors{identity}},
		{Op: nn.Pool{Kernel: Shape{2048}}, In: Tensors{floats(1, 4096, 1)}},
		{Op: nn.PoolGradient{Pool: nn.Pool{Kind: nn.PoolAverage, Kernel: Shape{2048}}}, In: Tensors{Int64s(1, 4096, 1), floats(1, 2049, 1)}},
		{Op: nn.ResponseNorm{Before: 4096, After: 4096}, In: Tensors{floats(8192)}},
		{Op: vision.Resize{Mode: vision.InterpolateCubic}, In: Tensors{floats(2), Int64s(n / 4)}},
		{Op: vision.CropAndResize{}, In: Tensors{floats(1, 2, 2, 4), box, indices(1), Int64s(1024, 1024)}},
		{Op: vision.RoiAlign{Height: 1, Width: 1, Scale: 1, Samples: 512}, In: Tensors{floats(1, 2, 2, 1), box, indices(1)}},
		{Op: signal.FFT{}, In: Tensors{floats(n / 2), Index(0)}},
		{Op: signal.FFT{}, In: Tensors{floats(n/2 - 1), Index(0)}},
		{Op: recurrent.RNN{}, In: Tensors{floats(n/4, 1, 1), floats(1, 1, 1), floats(1, 1, 1)}},
		{Op: recurrent.RNN{}, In: Tensors{Zeros(tensor.Float64, n/4, 1, 1), Zeros(tensor.Float64, 1, 1, 1), Zeros(tensor.Float64, 1, 1, 1)}},
		{Op: chainOfBranches(1024, 1024), In: Tensors{floats(1, 1)}},
		{Op: sparse.SparseMatMul{}, In: Tensors{indices(1024, 2), floats(1024), Int64s(1, 1), floats(1, 4096)}},
		{Op: lookup.CountNGrams{Starts: Shape{0}, Columns: Shape{0}, Longest: 1, Skips: 1024}, In: Tensors{indices(1024), indices(1)}},
		{Op: lookup.FindKeys{}, In: Tensors{indices(n), indices(1)}},
		{Op: lookup.TableInsert{}, In: Tensors{table, indices(n), floats(n)}},
		{Op: text.FormatText{Verb: 'f'}, In: Tensors{floats(n)}},
		{Op: elementwise.Cast{To: tensor.String}, In: Tensors{numbers}},
		{Op: elementwise.Cast{To: tensor.Float32}, In: Tensors{texts}},
		{Op: text.ParseNumbers{DType: tensor.Int32}, In: Tensors{texts}},
		{Op: dataset.DecodeCSV{Columns: 1, Delimiter: ','}, In: Tensors{texts, floats(1)}},
		{Op: dataset.ParseExample{}, In: Tensors{Copies("", n/4)}},
		{Op: text.DecodeUTF8{Splits: tensor.Int64}, In: Tensors{longText}},
		{Op: text.RegexMatch{}, In: Tensors{longText, Scalar("[ab]*c")}},
		{Op: text.RegexReplace{}, In: Tensors{longText, Scalar("a*b|a"), Scalar("")}},
		{Op: text.Tokenize{Pattern: "a*b|a"}, In: Tensors{longText}},
		{Op: vision.DecodeImage{DType: tensor.Uint8}, In: Tensors{Scalar(picture.String())}},
	} {
		if _, err := op.Eval(&lateCancel{Context: t.Context()}, c.Op, c.In...); !errors.Is(err, context.Canceled) {
			t.Errorf("%s of %v gave %v", c.Op.Spec().Name, c.In, err)
		}
	}
}

// Rows that are long enough to be taken in parts.
func TestLongRowsGiveWhatShortOnesWould(t *testing.T) {
	const n = 4<<20 + 2
	row := Zeros(tensor.Float32, n)
	values := op.Values[float32](row)
	for i := range values[n/2:] {
		values[n/2+i] = 2
	}
	expect := func(o op.Op, first, last float64, more ...*tensor.Tensor) {
		t.Helper()
		y := op.Must(op.Eval(t.Context(), o, append(Tensors{row}, more...)...))[0]
		got := op.Values[float64](op.Must(op.Must(op.Eval(t.Context(), indexing.Gather{}, op.Must(y.Reshape(y.Len())), Int64s(0, -1)))[0].Convert(tensor.Float64)))
		if math.Abs(got[0]-first) > 1e-5*math.Abs(first) || math.Abs(got[1]-last) > 1e-5*math.Abs(last) {
			t.Errorf("%s gave %v at its ends, want %g and %g", o.Spec().Name, got, first, last)
		}
	}
	total := n / 2 * (1 + math.Exp(2))
	expect(nn.Softmax{}, 1/total, math.Exp(2)/total)
	expect(nn.Softmax{Log: true}, -math.Log(total), 2-math.Log(total))
	expect(nn.LayerNorm{}, -1, 4, op.Must(op.Eval(t.Context(), elementwise.Binary{Fn: elementwise.Maximum}, row, Scalar[float32](1)))[0], row)
	expect(reduce.ArgReduce{}, n/2, n/2, Index(0))
	expect(elementwise.Cast{To: tensor.Int8}, 0, 2)
	row = op.Must(row.Convert(tensor.Int32))
	expect(reduce.Reduce{Kind: reduce.ReduceSum}, n, n)
}
