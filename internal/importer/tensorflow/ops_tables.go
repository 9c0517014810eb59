package tensorflow

import (
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/lookup"
	"github.com/gerun/gerun/tensor"
)

func init() {
	// Each has a second version, whose handle is a resource and not a reference. That makes no difference here.
	for name, m := range (table{
		"HashTable":                   lookupTable,
		"MutableHashTable":            lookupTable,
		"MutableHashTableOfTensors":   lookupTable,
		"MutableDenseHashTable":       lookupTable,
		"InitializeTable":             direct(lookup.TableImport{}, "Tkey", "Tval"),
		"InitializeTableFromTextFile": tableFromFile,
		"LookupTableImport":           direct(lookup.TableImport{}, "Tout"),
		"LookupTableInsert":           direct(lookup.TableInsert{}, "Tout"),
		"LookupTableFind":             direct(lookup.TableFind{}, "Tout"),
		"LookupTableSize":             direct(lookup.TableSize{}),
		"LookupTableExport":           direct(lookup.TableExport{}, "Tkeys", "Tvalues"),
	}) {
		register(table{name: m, name + "V2": m})
	}
	register(table{
		"LookupTableRemoveV2":                direct(lookup.TableRemove{}),
		"AnonymousHashTable":                 lookupTable,
		"AnonymousMutableHashTable":          lookupTable,
		"AnonymousMutableHashTableOfTensors": lookupTable,
		"AnonymousMutableDenseHashTable":     lookupTable,
	})
}

func lookupTable(n *node) []graph.Port {
	n.Ignore("use_node_name_sharing", "initial_num_buckets", "max_load_factor")
	n.Require("key_dtype", "value_dtype")
	o := lookup.Table{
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
	o := lookup.TableFromFile{
		Key: n.Integer("key_index", 0), Value: n.Integer("value_index", 0),
		Delimiter: n.Text("delimiter", "\t"), Lines: n.Integer("vocab_size", -1), Offset: n.Integer("offset", 0),
	}
	switch {
	case min(o.Key, o.Value) < lookup.WholeLine || max(o.Key, o.Value) > mostOutputs:
		return n.Fail("a column's index must be between %d and %d", lookup.WholeLine, mostOutputs)
	case len(o.Delimiter) != 1:
		return n.Fail("the delimiter must be one character, not %q", o.Delimiter)
	}
	return n.As(o)
}
