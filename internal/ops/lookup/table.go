package lookup

import (
	"errors"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Table gives the handle of the session's lookup table of that name, or without a name of a new table.
// Inputs, for a dense table only: the keys that mark its empty and its deleted buckets.
type Table struct {
	Name       string
	Key, Value tensor.DType
	Row        tensor.Shape // of the value under one key
	Mutable    bool
}

func (Table) Spec() graph.Spec {
	return graph.Spec{Name: "Table", Optional: 2, Outputs: 1, Effect: graph.Stateful}
}

func (o Table) ResourceName() string { return o.Name }

func (o Table) Infer([]graph.Desc) []graph.Desc {
	return kit.One(kit.Holding(graph.Describe(o.Value, o.Row...)))
}

func (o Table) Run(c *op.Call) error {
	kind := state.TableKind{Key: o.Key, Value: o.Value, Row: o.Row, Mutable: o.Mutable}
	for _, marker := range c.Inputs() {
		if marker.DType() != o.Key || marker.Len() != 1 {
			return errTableMarker
		}
		kind.Markers = append(kind.Markers, c.Keep(marker))
	}
	if o.Name == "" {
		c.Set(0, state.NewTable("", kind).Handle())
	} else {
		c.Set(0, op.Must(state.TableNamed(kit.EnvOf(c).Store, o.Name, kind)).Handle())
	}
	return nil
}

var errTableMarker = errors.New("the empty and deleted keys must be single keys of the table's type")

func tableOf(handle *tensor.Tensor) *state.Table {
	return op.Must(state.Behind[state.Table](handle, "a table"))
}

// TableFind gives the value under each key. Inputs: the table, the keys, the value for a missing key.
type TableFind struct{}

func (TableFind) Spec() graph.Spec {
	return graph.Spec{Name: "TableFind", Inputs: 3, Outputs: 1, Effect: graph.Stateful, Handles: 1}
}

func (TableFind) Infer(in []graph.Desc) []graph.Desc {
	row := kit.Held(in[0])
	if handle := in[0].Value; handle != nil {
		if table, err := state.Behind[state.Table](handle, "a table"); err == nil {
			row = graph.Describe(table.Kind().Value, table.Kind().Row...)
		}
	}
	if !row.Ranked || !in[1].Ranked {
		return kit.OnlyType(in[2].DType)
	}
	return kit.One(graph.Describe(row.DType, slices.Concat(in[1].Shape, row.Shape)...))
}

func (TableFind) Run(c *op.Call) error {
	var room kit.Dims
	table, keys := tableOf(c.In(0)), c.In(1)
	shape := append(append(room[:0], keys.Shape()...), table.Kind().Row...)
	return table.Find(kit.EnvOf(c), keys, c.In(2), c.Output(0, table.Kind().Value, shape...))
}

// TableImport fills a table, in place of what it held. Inputs: the table, the keys, their values.
type TableImport struct{}

func (TableImport) Spec() graph.Spec {
	return graph.Spec{Name: "TableImport", Inputs: 3, Effect: graph.SideEffect, Handles: 1}
}

func (TableImport) Run(c *op.Call) error {
	return tableOf(c.In(0)).Import(kit.EnvOf(c), c.In(1), c.In(2))
}

// TableInsert adds to a mutable table. Inputs: the table, the keys, their values.
type TableInsert struct{}

func (TableInsert) Spec() graph.Spec {
	return graph.Spec{Name: "TableInsert", Inputs: 3, Effect: graph.SideEffect, Handles: 1}
}

func (TableInsert) Run(c *op.Call) error {
	return tableOf(c.In(0)).Insert(kit.EnvOf(c), c.In(1), c.In(2))
}

// TableRemove removes keys from a mutable table. Inputs: the table, the keys.
type TableRemove struct{}

func (TableRemove) Spec() graph.Spec {
	return graph.Spec{Name: "TableRemove", Inputs: 2, Effect: graph.SideEffect, Handles: 1}
}

func (TableRemove) Run(c *op.Call) error { return tableOf(c.In(0)).Remove(kit.EnvOf(c), c.In(1)) }

// TableSize gives the number of keys. Input: the table.
type TableSize struct{}

func (TableSize) Spec() graph.Spec {
	return graph.Spec{Name: "TableSize", Inputs: 1, Outputs: 1, Effect: graph.Stateful, Handles: 1}
}

func (TableSize) Infer([]graph.Desc) []graph.Desc { return kit.One(graph.Describe(tensor.Int64)) }

func (TableSize) Run(c *op.Call) error {
	op.Values[int64](c.Output(0, tensor.Int64))[0] = int64(tableOf(c.In(0)).Len())
	return nil
}

// TableExport gives all keys and their values. Input: the table.
type TableExport struct{}

func (TableExport) Spec() graph.Spec {
	return graph.Spec{Name: "TableExport", Inputs: 1, Outputs: 2, Effect: graph.Stateful, Handles: 1}
}

func (TableExport) Run(c *op.Call) error {
	table := tableOf(c.In(0))
	kind := table.Kind()
	return table.Export(func(count int) (keys, values *tensor.Tensor) {
		return c.Output(0, kind.Key, count), c.Output(1, kind.Value, append([]int{count}, kind.Row...)...)
	})
}
