package checkpoint

import (
	"encoding/binary"

	"github.com/gerun/gerun/internal/base/maskedcrc"
)

type row struct {
	key   string
	value []byte
}

// encodeTable makes a table of one block from at least one row. The rows are in the order of their keys.
func encodeTable(rows []row) []byte {
	table, data := appendBlock(nil, rows)
	table, filters := appendBlock(table, nil)
	table, index := appendBlock(table, []row{{rows[len(rows)-1].key, data}})
	handles := make([]byte, footerSize-len(magic))
	copy(handles, append(filters, index...))
	return append(append(table, handles...), magic...)
}

// appendBlock appends an uncompressed block in which no key shares a part of another, and returns the handle that points to it.
func appendBlock(table []byte, rows []row) (longer, handle []byte) {
	var block []byte
	restarts := []uint32{0}
	for i, r := range rows {
		if i > 0 {
			restarts = append(restarts, uint32(len(block)))
		}
		block = binary.AppendUvarint(binary.AppendUvarint(append(block, 0), uint64(len(r.key))), uint64(len(r.value)))
		block = append(append(block, r.key...), r.value...)
	}
	for _, word := range append(restarts, uint32(len(restarts))) {
		block = binary.LittleEndian.AppendUint32(block, word)
	}
	handle = binary.AppendUvarint(binary.AppendUvarint(nil, uint64(len(table))), uint64(len(block)))
	block = append(block, 0) // not compressed
	return binary.LittleEndian.AppendUint32(append(table, block...), maskedcrc.Sum(block)), handle
}
