package tensorflow

import (
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/tensor"
)

func init() {
	// Each has a second version, whose handle is a resource and not a reference. That makes no difference here.
	for name, m := range (table{
		"HashTable":                   lookupTable,
		"MutableHashTable":            lookupTable,
		"MutableHashTableOfTensors":   lookupTable,
		"MutableDenseHashTable":       lookupTable,
		"InitializeTable":             direct(ops.TableImport{}, "Tkey", "Tval"),
		"InitializeTableFromTextFile": tableFromFile,
		"LookupTableImport":           direct(ops.TableImport{}, "Tout"),
		"LookupTableInsert":           direct(ops.TableInsert{}, "Tout"),
		"LookupTableFind":             direct(ops.TableFind{}, "Tout"),
		"LookupTableSize":             direct(ops.TableSize{}),
		"LookupTableExport":           direct(ops.TableExport{}, "Tkeys", "Tvalues"),
	}) {
		register(table{name: m, name + "V2": m})
	}
	register(table{
		"LookupTableRemoveV2":                direct(ops.TableRemove{}),
		"AnonymousHashTable":                 lookupTable,
		"AnonymousMutableHashTable":          lookupTable,
		"AnonymousMutableHashTableOfTensors": lookupTable,
		"AnonymousMutableDenseHashTable":     lookupTable,
	})
}

func lookupTable(n *node) []graph.Port {
	n.Ignore("use_node_name_sharing", "initial_num_buckets", "max_load_factor")
	n.Require("key_dtype", "value_dtype")
	o := ops.Table{
		Key: n.dtype("key_dtype", tensor.Unknown), Value: n.dtype("value_dtype", tensor.Unknown),
		Row: n.desc(tensor.Unknown, "value_shape").Shape, Mutable: strings.Contains(n.def.GetOp(), "Mutable"),
	}
	if !strings.HasPrefix(n.def.GetOp(), "Anonymous") {
		o.Name = n.stateName()
	}
	if o.Key != tensor.String && o.Key != tensor.Int32 && o.Key != tensor.Int64 || o.Value == tensor.Opaque {
		return n.Fail("a table from %s to %s is not supported", o.Key, o.Value)
	}
	if _, err := o.Row.Count(); !n.Check(err) {
		return nil
	}
	return n.As(o)
}

func tableFromFile(n *node) []graph.Port {
	n.Require("key_index", "value_index")
	o := ops.TableFromFile{
		Key: n.Integer("key_index", 0), Value: n.Integer("value_index", 0),
		Delimiter: n.Text("delimiter", "\t"), Lines: n.Integer("vocab_size", -1), Offset: n.Integer("offset", 0),
	}
	switch {
	case min(o.Key, o.Value) < ops.WholeLine || max(o.Key, o.Value) > mostOutputs:
		return n.Fail("a column's index must be between %d and %d", ops.WholeLine, mostOutputs)
	case len(o.Delimiter) != 1:
		return n.Fail("the delimiter must be one character, not %q", o.Delimiter)
	}
	return n.As(o)
}
