package state

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gerun/gerun/internal/machine"
	"github.com/gerun/gerun/internal/memory"
	"github.com/gerun/gerun/tensor"
)

// TableKind says what a table holds.
type TableKind struct {
	Key, Value tensor.DType
	// Row is the shape of the value under one key.
	Row tensor.Shape
	// Mutable tables start empty. The others are filled once, before their first use.
	Mutable bool
	// Markers are the keys that stand for empty and deleted buckets in the checkpoint of a table with open addressing.
	Markers []*tensor.Tensor
}

// Table maps strings or integers to values.
type Table struct {
	name   string
	kind   TableKind
	handle *tensor.Tensor

	mu     sync.RWMutex
	rows   *tableRows // nil until a static table is filled
	shared bool       // another table has the same rows, so a write needs a copy
}

// tableKey is a string or an integer, whichever the table's keys are.
type tableKey struct {
	text   string
	number int64
}

// tableRows keeps the values one after another, in texts or in plain as their type needs.
type tableRows struct {
	index map[tableKey]int
	keys  []tableKey
	texts []string
	plain []byte
}

// NewTable returns a table that no store holds.
func NewTable(name string, kind TableKind) *Table {
	t := &Table{name: name, kind: kind}
	t.handle = Handle(t)
	if kind.Mutable {
		t.rows = newTableRows(0)
	}
	return t
}

func newTableRows(room int) *tableRows { return &tableRows{index: make(map[tableKey]int, room)} }

// TableNamed returns the store's table of that name, which it makes on first use.
func TableNamed(store *machine.Store, name string, kind TableKind) (*Table, error) {
	t, err := machine.Shared(store, name, func() *Table { return NewTable(name, kind) })
	if err == nil && (t.kind.Key != kind.Key || t.kind.Value != kind.Value || !t.kind.Row.Equal(kind.Row)) {
		return nil, fmt.Errorf("table %q is declared twice, with different types", name)
	}
	return t, err
}

// CopyTo gives another store a table with the same name and entries. They share them until either is written.
func (t *Table) CopyTo(store *machine.Store) error {
	other, err := TableNamed(store, t.name, t.kind)
	if err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.shared, other.shared, other.rows = true, true, t.rows
	return nil
}

// Handle returns the tensor that stands for the table.
func (t *Table) Handle() *tensor.Tensor { return t.handle }

// Kind says what the table holds.
func (t *Table) Kind() TableKind { return t.kind }

// Len is the number of keys.
func (t *Table) Len() int {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if t.rows == nil {
		return 0
	}
	return len(t.rows.keys)
}

// Find writes each key's value to values. A missing key gets otherwise, which is one row or has a row for every key.
func (t *Table) Find(keys, otherwise, values *tensor.Tensor) error {
	if err := t.checkTypes(keys, otherwise); err != nil {
		return err
	}
	if otherwise.Len() != t.kind.Row.Len() && otherwise.Len() != values.Len() {
		return fmt.Errorf("the default must have shape %s or %s", t.kind.Row, values.Shape())
	}
	t.mu.RLock()
	defer t.mu.RUnlock()
	if t.rows == nil {
		return t.unfilled()
	}
	found, defaults, perKey := t.rowsOf(values), t.rowsOf(otherwise), otherwise.Len() == values.Len()
	for i := range keys.Len() {
		if row, ok := t.rows.index[keyAt(keys, i)]; ok {
			t.copyRow(&found, i, t.rows, row)
		} else if perKey {
			t.copyRow(&found, i, &defaults, i)
		} else {
			t.copyRow(&found, i, &defaults, 0)
		}
	}
	return nil
}

// Import replaces all entries. A static table that is filled already stays as it is.
func (t *Table) Import(keys, values *tensor.Tensor) error {
	rows := newTableRows(keys.Len())
	if err := t.insert(rows, keys, values); err != nil {
		return err
	}
	for _, marker := range t.kind.Markers {
		t.remove(rows, keyAt(marker, 0))
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.kind.Mutable || t.rows == nil:
		t.rows, t.shared = rows, false
	case !slices.Equal(t.rows.keys, rows.keys) || !slices.Equal(t.rows.texts, rows.texts) || !slices.Equal(t.rows.plain, rows.plain):
		return fmt.Errorf("table %q is already initialised, with other entries", t.name)
	}
	return nil
}

// Insert adds entries, or changes their values.
func (t *Table) Insert(keys, values *tensor.Tensor) error {
	return t.write(func() error { return t.insert(t.rows, keys, values) })
}

// Remove removes those of the keys that the table has.
func (t *Table) Remove(keys *tensor.Tensor) error {
	if keys.DType() != t.kind.Key {
		return fmt.Errorf("table %q has %s keys", t.name, t.kind.Key)
	}
	return t.write(func() error {
		for i := range keys.Len() {
			t.remove(t.rows, keyAt(keys, i))
		}
		return nil
	})
}

// Export writes all entries to the two tensors that allocate returns for their number.
func (t *Table) Export(allocate func(count int) (keys, values *tensor.Tensor)) error {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if t.rows == nil {
		return t.unfilled()
	}
	if t.kind.Markers != nil {
		return errors.New("exporting the buckets of a dense table is not supported")
	}
	keys, values := allocate(len(t.rows.keys))
	exported := t.rowsOf(values)
	copy(exported.texts, t.rows.texts)
	copy(exported.plain, t.rows.plain)
	for i, key := range t.rows.keys {
		switch t.kind.Key {
		case tensor.String:
			memory.As[string](keys)[i] = key.text
		case tensor.Int32:
			memory.As[int32](keys)[i] = int32(key.number)
		default:
			memory.As[int64](keys)[i] = key.number
		}
	}
	return nil
}

func (t *Table) write(change func() error) error {
	if !t.kind.Mutable {
		return fmt.Errorf("table %q is static, and cannot be changed", t.name)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if r := t.rows; t.shared {
		t.rows, t.shared = &tableRows{maps.Clone(r.index), slices.Clone(r.keys), slices.Clone(r.texts), slices.Clone(r.plain)}, false
	}
	return change()
}

func (t *Table) insert(rows *tableRows, keys, values *tensor.Tensor) error {
	if err := t.checkTypes(keys, values); err != nil {
		return err
	}
	if values.Len() != keys.Len()*t.kind.Row.Len() {
		return fmt.Errorf("table %q needs a value of shape %s for each key", t.name, t.kind.Row)
	}
	given := t.rowsOf(values)
	for i := range keys.Len() {
		key := keyAt(keys, i)
		texts, plain := t.row(&given, i)
		row, exists := rows.index[key]
		if !exists {
			key.text = strings.Clone(key.text) // it may be a small part of a large input
			rows.index[key] = len(rows.keys)
			rows.keys, rows.texts, rows.plain = append(rows.keys, key), append(rows.texts, texts...), append(rows.plain, plain...)
			continue
		}
		if oldTexts, oldPlain := t.row(rows, row); !t.kind.Mutable && (!slices.Equal(oldTexts, texts) || !slices.Equal(oldPlain, plain)) {
			return fmt.Errorf("table %q is given different values for the same key %s", t.name, t.quote(key))
		}
		t.copyRow(rows, row, &given, i)
	}
	return nil
}

// remove puts the last row in the removed one's place.
func (t *Table) remove(rows *tableRows, key tableKey) {
	row, exists := rows.index[key]
	if !exists {
		return
	}
	last := len(rows.keys) - 1
	t.copyRow(rows, row, rows, last)
	rows.keys[row], rows.index[rows.keys[last]] = rows.keys[last], row
	delete(rows.index, key)
	texts, plain := t.widths()
	rows.keys, rows.texts, rows.plain = rows.keys[:last], rows.texts[:last*texts], rows.plain[:last*plain]
}

// widths is the room that one value takes in texts and in plain.
func (t *Table) widths() (texts, plain int) {
	if t.kind.Value == tensor.String {
		return t.kind.Row.Len(), 0
	}
	return 0, t.kind.Row.Len() * t.kind.Value.Size()
}

func (t *Table) row(rows *tableRows, i int) ([]string, []byte) {
	texts, plain := t.widths()
	return rows.texts[i*texts : (i+1)*texts], rows.plain[i*plain : (i+1)*plain]
}

func (t *Table) copyRow(dst *tableRows, to int, src *tableRows, from int) {
	dstTexts, dstPlain := t.row(dst, to)
	srcTexts, srcPlain := t.row(src, from)
	copy(dstTexts, srcTexts)
	copy(dstPlain, srcPlain)
}

// rowsOf shows a tensor of values as rows without keys.
func (t *Table) rowsOf(values *tensor.Tensor) tableRows {
	if t.kind.Value == tensor.String {
		return tableRows{texts: memory.As[string](values)}
	}
	return tableRows{plain: values.Bytes()}
}

func keyAt(keys *tensor.Tensor, i int) tableKey {
	switch keys.DType() {
	case tensor.String:
		return tableKey{text: memory.As[string](keys)[i]}
	case tensor.Int32:
		return tableKey{number: int64(memory.As[int32](keys)[i])}
	default:
		return tableKey{number: memory.As[int64](keys)[i]}
	}
}

func (t *Table) quote(key tableKey) string {
	if t.kind.Key == tensor.String {
		return strconv.Quote(key.text)
	}
	return strconv.FormatInt(key.number, 10)
}

func (t *Table) checkTypes(keys, values *tensor.Tensor) error {
	if keys.DType() != t.kind.Key || values.DType() != t.kind.Value {
		return fmt.Errorf("table %q maps %s to %s", t.name, t.kind.Key, t.kind.Value)
	}
	return nil
}

func (t *Table) unfilled() error {
	return fmt.Errorf("table %q is not initialised (uninitialized): run its initialiser first, as with --init", t.name)
}
