package ops_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/ops/dataset"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/lists"
	"github.com/gerun/gerun/internal/ops/signal"
	"github.com/gerun/gerun/internal/ops/text"
	"github.com/gerun/gerun/internal/runner/runenv"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func TestWhatAKernelBuildsIsBounded(t *testing.T) {
	env := runenv.NewEnv(t.Context())
	env.Limits.TensorBytes = 1 << 16
	do := func(o op.Op, inputs ...*tensor.Tensor) *tensor.Tensor { return op.Must(op.Eval(env, o, inputs...))[0] }
	shared, large := Copies(strings.Repeat("a", 1<<10), 1<<10), Zeros(tensor.Uint8, 40<<10)
	optional, nested := do(lists.OptionalOf{}, large), do(lists.OptionalOf{}, Scalar(true))
	for range env.Limits.Nesting {
		nested = do(lists.OptionalOf{}, nested)
	}
	for name, c := range map[string]Case{
		"joined copies":     {Op: elementwise.Binary{Fn: elementwise.Add}, In: Tensors{shared, Scalar("b")}},
		"formatted copies":  {Op: text.FormatText{}, In: Tensors{shared}},
		"tokens":            {Op: text.Tokenize{Pattern: "."}, In: Tensors{shared}},
		"fields":            {Op: dataset.DecodeCSV{Columns: 1, Delimiter: ',', Quotes: true}, In: Tensors{shared, Strings()}},
		"features":          {Op: dataset.ParseExample{Sparse: []tensor.DType{tensor.String}}, In: Tensors{Copies(ExampleWith("k", 1, strings.Repeat("a", 1<<10)), 1<<10), Strings("k")}},
		"unset items":       {Op: lists.ListConcat{}, In: Tensors{do(lists.ListNew{Item: graph.Describe(tensor.Uint8, 1)}, op.Absent, Index(1<<10))}},
		"list of optionals": {Op: lists.ListInsert{}, In: Tensors{do(lists.ListInsert{}, do(lists.ListNew{}), optional), optional}},
		"optional":          {Op: lists.OptionalOf{}, In: Tensors{optional, large}},
		"zeros of a chain":  {Op: lists.VariantZeros{}, In: Tensors{nested}},
		"sum of chains":     {Op: lists.VariantSum{}, In: Tensors{nested, nested}},
		"transform":         {Op: signal.Spectrogram{Window: 1 << 10, Stride: 1}, In: Tensors{Zeros(tensor.Float32, 1<<10, 1)}},
	} {
		if _, err := op.Eval(env, c.Op, c.In...); !errors.Is(err, limit.ErrExceeded) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if _, err := op.Eval(env, text.EditText{Edit: text.UpperASCII}, Copies(strings.Repeat("a", 1<<10), 40)); err != nil {
		t.Errorf("strings within the limit gave %v", err)
	}
}
