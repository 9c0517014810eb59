package ops_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func TestWhatAKernelBuildsIsBounded(t *testing.T) {
	env := runenv.NewEnv(t.Context())
	env.Limits.TensorBytes = 1 << 16
	do := func(o op.Op, inputs ...*tensor.Tensor) *tensor.Tensor { return op.Must(op.Eval(env, o, inputs...))[0] }
	shared, large := copies(strings.Repeat("a", 1<<10), 1<<10), zeros(tensor.Uint8, 40<<10)
	optional, nested := do(ops.OptionalOf{}, large), do(ops.OptionalOf{}, scalar(true))
	for range env.Limits.Nesting {
		nested = do(ops.OptionalOf{}, nested)
	}
	for name, c := range map[string]opstest.Case{
		"joined copies":     {Op: ops.Binary{Fn: ops.Add}, In: list{shared, scalar("b")}},
		"formatted copies":  {Op: ops.FormatText{}, In: list{shared}},
		"tokens":            {Op: ops.Tokenize{Pattern: "."}, In: list{shared}},
		"fields":            {Op: ops.DecodeCSV{Columns: 1, Delimiter: ',', Quotes: true}, In: list{shared, words()}},
		"features":          {Op: ops.ParseExample{Sparse: []tensor.DType{tensor.String}}, In: list{copies(exampleWith("k", 1, strings.Repeat("a", 1<<10)), 1<<10), words("k")}},
		"unset items":       {Op: ops.ListConcat{}, In: list{do(ops.ListNew{Item: graph.Describe(tensor.Uint8, 1)}, op.Absent, indexOf(1<<10))}},
		"list of optionals": {Op: ops.ListInsert{}, In: list{do(ops.ListInsert{}, do(ops.ListNew{}), optional), optional}},
		"optional":          {Op: ops.OptionalOf{}, In: list{optional, large}},
		"zeros of a chain":  {Op: ops.VariantZeros{}, In: list{nested}},
		"sum of chains":     {Op: ops.VariantSum{}, In: list{nested, nested}},
		"transform":         {Op: ops.Spectrogram{Window: 1 << 10, Stride: 1}, In: list{zeros(tensor.Float32, 1<<10, 1)}},
	} {
		if _, err := op.Eval(env, c.Op, c.In...); !errors.Is(err, limit.ErrExceeded) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if _, err := op.Eval(env, ops.EditText{Edit: ops.UpperASCII}, copies(strings.Repeat("a", 1<<10), 40)); err != nil {
		t.Errorf("strings within the limit gave %v", err)
	}
}

func TestWeightsThatAreMostlyPaddingAreBounded(t *testing.T) {
	const depth = 2 << 20
	env := runenv.NewEnv(t.Context())
	env.Limits.TensorBytes = 8 * depth
	x, w := zeros(tensor.Float32, 1, 1, depth), zeros(tensor.Float32, 1, depth, 1)
	descs := []graph.Desc{graph.Describe(tensor.Float32, x.Shape()...), graph.Describe(tensor.Float32, w.Shape()...)}
	descs[1].Value = w
	for _, o := range []op.Preparer{ops.Conv{}, ops.MatMul{}} {
		if kernel, _ := o.Prepare(descs); kernel != nil {
			t.Errorf("%T packed its weights", o)
		}
	}
	_, err := op.Eval(env, ops.Conv{}, x, w)
	graphtest.ExpectError(t, err, "packed weights", "--max-tensor-bytes")
}

func TestATableIsBounded(t *testing.T) {
	table := newTestTable(t, ops.Table{Key: tensor.Int64, Value: tensor.String, Mutable: true})
	table.env.Limits.TensorBytes = 2500
	long := words(strings.Repeat("a", 1000))
	for range 5 { // a value that is replaced or removed no longer counts
		table.do(ops.TableInsert{}, longs(1), long)
		table.do(ops.TableInsert{}, longs(2), long)
		table.do(ops.TableRemove{}, longs(2))
	}
	table.do(ops.TableInsert{}, longs(2), long)
	graphtest.ExpectError(t, table.try(ops.TableInsert{}, longs(3), long), "2500 bytes in one table", "--max-tensor-bytes")
	graphtest.ExpectError(t, table.try(ops.TableInsert{}, longs(1), words(strings.Repeat("a", 2000))), "one table")
	graphtest.ExpectError(t, table.try(ops.TableImport{}, convertedTo(tensor.Int64, offsets(20)), copies("", 20)), "one table")
	opstest.Equal(t, table.do(ops.TableFind{}, longs(1), scalar(""))[0], long)
	opstest.Equal(t, table.do(ops.TableSize{})[0], scalar[int64](2))
}
