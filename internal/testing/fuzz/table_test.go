package fuzz

import (
	"cmp"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/golang/snappy"

	"github.com/gerun/gerun/internal/base/maskedcrc"
)

// tableLayout says how to write an index. The zero value gives one plain block.
type tableLayout struct {
	rowsPerBlock int
	compressed   bool
}

// index writes the rows in LevelDB's table format.
func (all rows) index(t testing.TB, layout tableLayout) []byte {
	const handlesSize, magic = 40, "\x57\xfb\x80\x8b\x24\x75\x47\xdb"
	var file, handles []byte
	addBlock := func(rows []byte) (handle []byte) {
		const oneRestart = "\x00\x00\x00\x00\x01\x00\x00\x00"
		block, kind, start := append(rows, oneRestart...), byte(0), len(file)
		if layout.compressed {
			block, kind = snappy.Encode(nil, block), 1
		}
		file = append(append(file, block...), kind)
		file = binary.LittleEndian.AppendUint32(file, maskedcrc.Sum(file[start:]))
		return binary.AppendUvarint(binary.AppendUvarint(nil, uint64(start)), uint64(len(block)))
	}
	for chunk := range slices.Chunk(all, cmp.Or(layout.rowsPerBlock, len(all))) {
		var block []byte
		previous := ""
		for _, r := range chunk {
			block, previous = appendRow(block, previous, r.key, encoded(t, r.value)), r.key
		}
		handles = appendRow(handles, "", previous, addBlock(block))
	}
	footer := make([]byte, handlesSize)
	copy(footer, append(addBlock(nil), addBlock(handles)...))
	return append(append(file, footer...), magic...)
}

// appendRow leaves out the start that the key shares with the previous one.
func appendRow(block []byte, previous, key string, value []byte) []byte {
	shared := 0
	for shared < min(len(previous), len(key)) && previous[shared] == key[shared] {
		shared++
	}
	for _, size := range []int{shared, len(key) - shared, len(value)} {
		block = binary.AppendUvarint(block, uint64(size))
	}
	return append(append(block, key[shared:]...), value...)
}
