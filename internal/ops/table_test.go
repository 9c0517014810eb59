package ops_test

import (
	"testing"
	"testing/fstest"

	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// testTable runs ops on one table.
type testTable struct {
	*testing.T
	env    *runenv.Env
	handle *tensor.Tensor
}

func newTestTable(t *testing.T, o ops.Table) testTable {
	env := runenv.NewEnv(t.Context())
	return testTable{t, env, op.Must(op.Eval(env, o))[0]}
}

func (t testTable) try(o op.Op, inputs ...*tensor.Tensor) error {
	_, err := op.Eval(t.env, o, append(list{t.handle}, inputs...)...)
	return err
}

func (t testTable) do(o op.Op, inputs ...*tensor.Tensor) list {
	t.Helper()
	outputs, err := op.Eval(t.env, o, append(list{t.handle}, inputs...)...)
	if err != nil {
		t.Fatal(err)
	}
	return outputs
}

func TestStaticTable(t *testing.T) {
	table := newTestTable(t, ops.Table{Key: tensor.Int64, Value: tensor.String})
	keys, values, missing := tensor.Vector[int64](4, 9), tensor.Vector("four", "nine"), tensor.Scalar("?")
	graphtest.ExpectError(t, table.try(ops.TableFind{}, keys, missing), "not initialised")
	graphtest.ExpectError(t, table.try(ops.TableImport{}, tensor.Vector[int64](4, 4), values), "different values", "4")
	table.do(ops.TableImport{}, keys, values)
	table.do(ops.TableImport{}, keys, values)
	opstest.Equal(t, table.do(ops.TableFind{}, opstest.T[int64](shape{2, 1}, 9, 5), missing)[0], opstest.T(shape{2, 1}, "nine", "?"))
	graphtest.ExpectError(t, table.try(ops.TableImport{}, keys, tensor.Vector("a", "b")), "already initialised")
	graphtest.ExpectError(t, table.try(ops.TableInsert{}, keys, values), "static")
	graphtest.ExpectError(t, table.try(ops.TableFind{}, values, missing), "maps int64 to string")
}

func TestMutableTable(t *testing.T) {
	table := newTestTable(t, ops.Table{Key: tensor.String, Value: tensor.Float32, Row: shape{2}, Mutable: true})
	table.do(ops.TableInsert{}, tensor.Vector("a", "b", "c", "b"), f32(shape{4, 2}, 1, 2, 3, 4, 5, 6, 7, 8))
	table.do(ops.TableRemove{}, tensor.Vector("a", "z"))
	opstest.Equal(t, table.do(ops.TableSize{})[0], scalar[int64](2))
	opstest.Equal(t, table.do(ops.TableFind{}, tensor.Vector("c", "a"), f32(shape{2, 2}, -1, -2, -3, -4))[0], f32(shape{2, 2}, 5, 6, -3, -4))
	exported := table.do(ops.TableExport{})
	opstest.Equal(t, exported[0], tensor.Vector("c", "b"))
	opstest.Equal(t, exported[1], f32(shape{2, 2}, 5, 6, 7, 8))
	graphtest.ExpectError(t, table.try(ops.TableInsert{}, tensor.Vector("a"), f32(shape{3}, 1, 2, 3)), "shape [2]")
	graphtest.ExpectError(t, table.try(ops.TableFind{}, tensor.Vector("a"), f32(shape{3}, 1, 2, 3)), "default")
}

func TestTableFromFile(t *testing.T) {
	numbered := ops.TableFromFile{Key: ops.WholeLine, Value: ops.LineNumber, Lines: -1}
	columns := ops.TableFromFile{Key: 1, Value: 0, Delimiter: ",", Lines: -1}
	for name, c := range map[string]struct {
		o    ops.TableFromFile
		text string
		want []int64
		err  string
	}{
		"lines":            {o: numbered, text: "a\nb", want: []int64{0, 1}},
		"saved on Windows": {o: numbered, text: "\ufeffa\r\nb\r\n", want: []int64{0, 1}},
		"first line only":  {o: ops.TableFromFile{Key: ops.WholeLine, Value: ops.LineNumber, Lines: 1, Offset: 5}, text: "a\nb\n", want: []int64{5, -1}},
		"columns":          {o: columns, text: "7,b,x\n 8,a\n", want: []int64{8, 7}},
		"empty line":       {o: numbered, text: "a\n\nb\n", err: "line 2 is empty"},
		"too short":        {o: ops.TableFromFile{Key: ops.WholeLine, Value: ops.LineNumber, Lines: 3}, text: "a\n", err: "has 1 lines"},
		"missing column":   {o: columns, text: "7\n", err: "line 1 has 1 columns"},
		"not a number":     {o: columns, text: "x,a\n", err: `"x" is not a valid int64`},
	} {
		t.Run(name, func(t *testing.T) {
			table := newTestTable(t, ops.Table{Key: tensor.String, Value: tensor.Int64})
			table.env.Files.Model = fstest.MapFS{"words.txt": {Data: []byte(c.text)}}
			if c.err != "" {
				graphtest.ExpectError(t, table.try(c.o, tensor.Scalar("words.txt")), "words.txt", c.err)
				return
			}
			table.do(c.o, tensor.Scalar("words.txt"))
			opstest.Equal(t, table.do(ops.TableFind{}, tensor.Vector("a", "b"), scalar[int64](-1))[0], tensor.Vector(c.want...))
		})
	}
}
