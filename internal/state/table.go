package state

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/runner/runenv"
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

// NewTable returns a table that no store holds.
func NewTable(name string, kind TableKind) *Table {
	t := &Table{name: name, kind: kind}
	t.handle = Handle(t)
	if kind.Mutable {
		t.rows = newTableRows(0)
	}
	return t
}

// TableNamed returns the store's table of that name, which it makes on first use.
func TableNamed(store *runenv.Store, name string, kind TableKind) (*Table, error) {
	t, err := runenv.Shared(store, name, func() *Table { return NewTable(name, kind) })
	if err == nil && (t.kind.Key != kind.Key || t.kind.Value != kind.Value || !t.kind.Row.Equal(kind.Row)) {
		return nil, fmt.Errorf("table %q is declared twice, with different types", name)
	}
	return t, err
}

// CopyTo gives another store a table with the same name and entries. They share them until either is written.
func (t *Table) CopyTo(store *runenv.Store) error {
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
func (t *Table) Find(env *runenv.Env, keys, otherwise, values *tensor.Tensor) error {
	if err := t.checkTypes(keys, otherwise); err != nil {
		return err
	}
	if otherwise.Len() != t.kind.Row.Len() && otherwise.Len() != values.Len() {
		return fmt.Errorf("the default must have shape %s or %s", t.kind.Row, values.Shape())
	}
	t.mu.RLock()
	defer t.mu.RUnlock()
	if t.rows == nil {
		return t.errNotInitialised()
	}
	found, defaults, perKey := t.rowsOf(values), t.rowsOf(otherwise), otherwise.Len() == values.Len()
	for i := range keys.Len() {
		if err := stoppedAt(env, i); err != nil {
			return err
		}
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
func (t *Table) Import(env *runenv.Env, keys, values *tensor.Tensor) error {
	const mostRoom = 1 << 20 // the keys may repeat, or be too many
	rows := newTableRows(min(keys.Len(), mostRoom))
	if err := t.insert(env, rows, keys, values); err != nil {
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

// Insert adds entries, or changes their values. All entries together may take no more
// bytes than one tensor. If one is refused for that, those before it stay.
func (t *Table) Insert(env *runenv.Env, keys, values *tensor.Tensor) error {
	return t.write(func() error { return t.insert(env, t.rows, keys, values) })
}

// Remove removes those of the keys that the table has.
func (t *Table) Remove(env *runenv.Env, keys *tensor.Tensor) error {
	if keys.DType() != t.kind.Key {
		return fmt.Errorf("table %q has %s keys", t.name, t.kind.Key)
	}
	return t.write(func() error {
		for i := range keys.Len() {
			if err := stoppedAt(env, i); err != nil {
				return err
			}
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
		return t.errNotInitialised()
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
		t.rows, t.shared = &tableRows{maps.Clone(r.index), slices.Clone(r.keys), slices.Clone(r.texts), slices.Clone(r.plain), r.bytes}, false
	}
	return change()
}

// stoppedAt lets a loop over keys notice cancellation.
func stoppedAt(env *runenv.Env, key int) error {
	const keysPerPoll = 256
	if key%keysPerPoll != keysPerPoll-1 {
		return nil
	}
	return env.Stopped()
}

func (t *Table) checkTypes(keys, values *tensor.Tensor) error {
	if keys.DType() != t.kind.Key || values.DType() != t.kind.Value {
		return fmt.Errorf("table %q maps %s to %s", t.name, t.kind.Key, t.kind.Value)
	}
	return nil
}

func (t *Table) errNotInitialised() error {
	return fmt.Errorf("table %q is not initialised (uninitialized): run its initialiser first, as with --init", t.name)
}
