package state

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/tensor"
)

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
	bytes int64 // about what the entries take
}

func newTableRows(room int) *tableRows { return &tableRows{index: make(map[tableKey]int, room)} }

func (t *Table) insert(env *runenv.Env, rows *tableRows, keys, values *tensor.Tensor) error {
	if err := t.checkTypes(keys, values); err != nil {
		return err
	}
	if values.Len() != keys.Len()*t.kind.Row.Len() {
		return fmt.Errorf("table %q needs a value of shape %s for each key", t.name, t.kind.Row)
	}
	given := t.rowsOf(values)
	for i := range keys.Len() {
		if err := cmp.Or(stoppedAt(env, i), t.put(env.Limits, rows, keyAt(keys, i), &given, i)); err != nil {
			return err
		}
	}
	return nil
}

// put gives a key the value in row i of given. It copies strings, which may be small parts of a large input.
func (t *Table) put(limits limit.Limits, rows *tableRows, key tableKey, given *tableRows, i int) error {
	texts, plain := t.row(given, i)
	bytes := rows.bytes + entrySize(key, texts, plain)
	row, exists := rows.index[key]
	if exists {
		oldTexts, oldPlain := t.row(rows, row)
		if !t.kind.Mutable && (!slices.Equal(oldTexts, texts) || !slices.Equal(oldPlain, plain)) {
			return fmt.Errorf("table %q is given different values for the same key %s", t.name, t.quote(key))
		}
		bytes -= entrySize(key, oldTexts, oldPlain)
	}
	if err := limits.CheckTotal(bytes, "one table"); err != nil {
		return fmt.Errorf("table %q, which has %d entries, would be %w", t.name, len(rows.keys), err)
	}
	rows.bytes = bytes
	if exists {
		t.copyRow(rows, row, given, i)
	} else {
		row, key.text = len(rows.keys), strings.Clone(key.text)
		rows.index[key] = row
		rows.keys, rows.texts, rows.plain = append(rows.keys, key), append(rows.texts, texts...), append(rows.plain, plain...)
	}
	texts, _ = t.row(rows, row)
	for j, s := range texts {
		texts[j] = strings.Clone(s)
	}
	return nil
}

func entrySize(key tableKey, texts []string, plain []byte) int64 {
	return ItemOverhead + int64(len(key.text)+len(texts)*tensor.String.Size()+len(plain)) + textBytes(texts)
}

// remove puts the last row in the removed one's place.
func (t *Table) remove(rows *tableRows, key tableKey) {
	row, exists := rows.index[key]
	if !exists {
		return
	}
	oldTexts, oldPlain := t.row(rows, row)
	rows.bytes -= entrySize(key, oldTexts, oldPlain)
	last := len(rows.keys) - 1
	t.copyRow(rows, row, rows, last)
	rows.keys[row], rows.index[rows.keys[last]] = rows.keys[last], row
	delete(rows.index, key)
	texts, plain := t.widths()
	rows.keys, rows.texts = slices.Delete(rows.keys, last, last+1), slices.Delete(rows.texts, last*texts, len(rows.texts))
	rows.plain = rows.plain[:last*plain]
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
