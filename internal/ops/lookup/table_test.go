package lookup_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gerun/gerun/internal/ops/lookup"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/internal/testing/graphtest"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// testTable runs ops on one table.
type testTable struct {
	*testing.T
	env    *runenv.Env
	handle *tensor.Tensor
}

func newTestTable(t *testing.T, o lookup.Table) testTable {
	env := runenv.NewEnv(t.Context())
	return testTable{t, env, op.Must(op.Eval(env, o))[0]}
}

func (t testTable) try(o op.Op, inputs ...*tensor.Tensor) error {
	_, err := op.Eval(t.env, o, append(Tensors{t.handle}, inputs...)...)
	return err
}

func (t testTable) do(o op.Op, inputs ...*tensor.Tensor) Tensors {
	t.Helper()
	outputs, err := op.Eval(t.env, o, append(Tensors{t.handle}, inputs...)...)
	if err != nil {
		t.Fatal(err)
	}
	return outputs
}

func TestStaticTable(t *testing.T) {
	table := newTestTable(t, lookup.Table{Key: tensor.Int64, Value: tensor.String})
	keys, values, missing := tensor.Vector[int64](4, 9), tensor.Vector("four", "nine"), tensor.Scalar("?")
	graphtest.ExpectError(t, table.try(lookup.TableFind{}, keys, missing), "not initialised")
	graphtest.ExpectError(t, table.try(lookup.TableImport{}, tensor.Vector[int64](4, 4), values), "different values", "4")
	table.do(lookup.TableImport{}, keys, values)
	table.do(lookup.TableImport{}, keys, values)
	Equal(t, table.do(lookup.TableFind{}, T[int64](Shape{2, 1}, 9, 5), missing)[0], T(Shape{2, 1}, "nine", "?"))
	graphtest.ExpectError(t, table.try(lookup.TableImport{}, keys, tensor.Vector("a", "b")), "already initialised")
	graphtest.ExpectError(t, table.try(lookup.TableInsert{}, keys, values), "static")
	graphtest.ExpectError(t, table.try(lookup.TableFind{}, values, missing), "maps int64 to string")
}

func TestMutableTable(t *testing.T) {
	table := newTestTable(t, lookup.Table{Key: tensor.String, Value: tensor.Float32, Row: Shape{2}, Mutable: true})
	table.do(lookup.TableInsert{}, tensor.Vector("a", "b", "c", "b"), F32(Shape{4, 2}, 1, 2, 3, 4, 5, 6, 7, 8))
	table.do(lookup.TableRemove{}, tensor.Vector("a", "z"))
	Equal(t, table.do(lookup.TableSize{})[0], Scalar[int64](2))
	Equal(t, table.do(lookup.TableFind{}, tensor.Vector("c", "a"), F32(Shape{2, 2}, -1, -2, -3, -4))[0], F32(Shape{2, 2}, 5, 6, -3, -4))
	exported := table.do(lookup.TableExport{})
	Equal(t, exported[0], tensor.Vector("c", "b"))
	Equal(t, exported[1], F32(Shape{2, 2}, 5, 6, 7, 8))
	graphtest.ExpectError(t, table.try(lookup.TableInsert{}, tensor.Vector("a"), F32(Shape{3}, 1, 2, 3)), "shape [2]")
	graphtest.ExpectError(t, table.try(lookup.TableFind{}, tensor.Vector("a"), F32(Shape{3}, 1, 2, 3)), "default")
}

func TestTableFromFile(t *testing.T) {
	numbered := lookup.TableFromFile{Key: lookup.WholeLine, Value: lookup.LineNumber, Lines: -1}
	columns := lookup.TableFromFile{Key: 1, Value: 0, Delimiter: ",", Lines: -1}
	for name, c := range map[string]struct {
		o    lookup.TableFromFile
		text string
		want []int64
		err  string
	}{
		"lines":            {o: numbered, text: "a\nb", want: []int64{0, 1}},
		"saved on Windows": {o: numbered, text: "\ufeffa\r\nb\r\n", want: []int64{0, 1}},
		"first line only":  {o: lookup.TableFromFile{Key: lookup.WholeLine, Value: lookup.LineNumber, Lines: 1, Offset: 5}, text: "a\nb\n", want: []int64{5, -1}},
		"columns":          {o: columns, text: "7,b,x\n 8,a\n", want: []int64{8, 7}},
		"empty line":       {o: numbered, text: "a\n\nb\n", err: "line 2 is empty"},
		"too short":        {o: lookup.TableFromFile{Key: lookup.WholeLine, Value: lookup.LineNumber, Lines: 3}, text: "a\n", err: "has 1 lines"},
		"missing column":   {o: columns, text: "7\n", err: "line 1 has 1 columns"},
		"not a number":     {o: columns, text: "x,a\n", err: `"x" is not a valid int64`},
	} {
		t.Run(name, func(t *testing.T) {
			table := newTestTable(t, lookup.Table{Key: tensor.String, Value: tensor.Int64})
			table.env.Files.Model = fstest.MapFS{"words.txt": {Data: []byte(c.text)}}
			if c.err != "" {
				graphtest.ExpectError(t, table.try(c.o, tensor.Scalar("words.txt")), "words.txt", c.err)
				return
			}
			table.do(c.o, tensor.Scalar("words.txt"))
			Equal(t, table.do(lookup.TableFind{}, tensor.Vector("a", "b"), Scalar[int64](-1))[0], tensor.Vector(c.want...))
		})
	}
}

func TestATableIsBounded(t *testing.T) {
	table := newTestTable(t, lookup.Table{Key: tensor.Int64, Value: tensor.String, Mutable: true})
	table.env.Limits.TensorBytes = 2500
	long := Strings(strings.Repeat("a", 1000))
	for range 5 { // a value that is replaced or removed no longer counts
		table.do(lookup.TableInsert{}, Int64s(1), long)
		table.do(lookup.TableInsert{}, Int64s(2), long)
		table.do(lookup.TableRemove{}, Int64s(2))
	}
	table.do(lookup.TableInsert{}, Int64s(2), long)
	graphtest.ExpectError(t, table.try(lookup.TableInsert{}, Int64s(3), long), "2500 bytes in one table", "--max-tensor-bytes")
	graphtest.ExpectError(t, table.try(lookup.TableInsert{}, Int64s(1), Strings(strings.Repeat("a", 2000))), "one table")
	graphtest.ExpectError(t, table.try(lookup.TableImport{}, ConvertedTo(tensor.Int64, Offsets(20)), Copies("", 20)), "one table")
	Equal(t, table.do(lookup.TableFind{}, Int64s(1), Scalar(""))[0], long)
	Equal(t, table.do(lookup.TableSize{})[0], Scalar[int64](2))
}
