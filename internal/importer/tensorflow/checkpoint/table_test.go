package checkpoint

import (
	"encoding/binary"
	"strings"
	"testing"

	"github.com/golang/snappy"

	"github.com/gerun/gerun/internal/base/maskedcrc"
	"github.com/gerun/gerun/internal/testing/graphtest"
)

// tableOf returns a table of one block, with sound checksums. The handle, if given, replaces the one that points to it.
func tableOf(block string, kind byte, handle ...uint64) []byte {
	var table []byte
	add := func(block []byte, kind byte) []byte {
		start := len(table)
		table = append(append(table, block...), kind)
		table = binary.LittleEndian.AppendUint32(table, maskedcrc.Sum(table[start:]))
		return binary.AppendUvarint(binary.AppendUvarint(nil, uint64(start)), uint64(len(block)))
	}
	pointer := add([]byte(block), kind)
	if handle != nil {
		pointer = binary.AppendUvarint(binary.AppendUvarint(nil, handle[0]), handle[1])
	}
	footer := make([]byte, 40)
	copy(footer[2:], add(append(append([]byte{0, 0, byte(len(pointer))}, pointer...), 0, 0, 0, 0), 0))
	return append(append(table, footer...), "\x57\xfb\x80\x8b\x24\x75\x47\xdb"...)
}

func TestTablesWithSoundChecksums(t *testing.T) {
	const noOffsets = "\x00\x00\x00\x00"
	const rows = "\x00\x02\x01abx" + "\x01\x01\x01cy" + noOffsets
	for _, table := range [][]byte{tableOf(rows, 0), tableOf(string(snappy.Encode(nil, []byte(rows))), 1)} {
		got := ""
		err := EachRow(table, func(key, value []byte) error {
			got += string(key) + "=" + string(value) + " "
			return nil
		})
		if err != nil || got != "ab=x ac=y " {
			t.Errorf("got %q and %v", got, err)
		}
	}
	longKey := "\x00\xe8\x07\x00" + strings.Repeat("k", 1000)
	for _, table := range [][]byte{
		tableOf(rows, 0, 0, 1<<40),
		tableOf("\xff\xff\xff\xff\x0f", 1), // unpacks to 4 GiB
		tableOf("\x09\x00\x00\x00", 0),
		tableOf("\x07\x00\x00"+noOffsets, 0),
		tableOf("\x00\x00\x7f"+noOffsets, 0),
		tableOf(longKey+strings.Repeat("\xe8\x07\x00\x00", 1000)+noOffsets, 0),
	} {
		graphtest.ExpectError(t, EachRow(table, func(_, _ []byte) error { return nil }), "block")
	}
}
