// Package maskedcrc computes the checksum that TensorFlow's checkpoints and record files store.
package maskedcrc

import (
	"hash/crc32"
	"math/bits"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Sum is the CRC-32C of the parts, one after another, rotated and offset as those formats ask.
func Sum(parts ...[]byte) uint32 {
	var crc uint32
	for _, part := range parts {
		crc = crc32.Update(crc, castagnoli, part)
	}
	return bits.RotateLeft32(crc, -15) + 0xa282ead8
}
