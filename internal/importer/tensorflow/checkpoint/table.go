package checkpoint

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/golang/snappy"

	"github.com/gerun/gerun/internal/base/maskedcrc"
)

// A checkpoint's index is a LevelDB table: blocks of rows, a block whose rows point to those, and a footer that points to it.
// It is walked here because LevelDB's own reader allocates whatever sizes the file claims.

// mostGrowth bounds a block once unpacked, and the keys made from it, as multiples of its size.
// Snappy cannot reach it, and neither can writers, which start a key afresh every 16 rows.
const mostGrowth = 32

const footerSize, magic = 48, "\x57\xfb\x80\x8b\x24\x75\x47\xdb"

var errBlock = errors.New("its blocks are malformed")

// EachRow visits a table's rows in order. The key is valid only during the call.
func EachRow(table []byte, visit func(key, value []byte) error) error {
	if len(table) < footerSize || !bytes.HasSuffix(table, []byte(magic)) {
		return errors.New("it is truncated, or not a checkpoint's index")
	}
	var unusedOffset, unusedSize, next uint64
	handle, _ := uvarints(table[len(table)-footerSize:], &unusedOffset, &unusedSize)
	blocks, _, err := blockAt(table, handle, 0)
	if err != nil {
		return err
	}
	return eachRowOfBlock(blocks, func(_, handle []byte) (err error) {
		var block []byte
		block, next, err = blockAt(table, handle, next)
		if err != nil {
			return err
		}
		return eachRowOfBlock(block, visit)
	})
}

// blockAt returns the block that a handle points to, and where it ends. It must not start before from.
func blockAt(table, handle []byte, from uint64) (block []byte, end uint64, err error) {
	const trailerSize, plain, packed = 5, 0, 1
	var offset, size uint64
	_, ok := uvarints(handle, &offset, &size)
	end = offset + size + trailerSize
	if !ok || offset < from || max(offset, size, end) > uint64(len(table)) {
		return nil, 0, errors.New("it points to a block that it does not have")
	}
	block, trailer := table[offset:][:size], table[offset+size:]
	if maskedcrc.Sum(table[offset:][:size+1]) != binary.LittleEndian.Uint32(trailer[1:]) {
		return nil, 0, errChecksum
	}
	if trailer[0] == plain {
		return block, end, nil
	}
	if unpacked, err := snappy.DecodedLen(block); trailer[0] != packed || err != nil || unpacked > mostGrowth*len(block) {
		return nil, 0, errBlock
	}
	block, err = snappy.Decode(nil, block)
	return block, end, err
}

// eachRowOfBlock reads rows whose keys each start with a part of the one before. The offsets after them serve only to seek.
func eachRowOfBlock(block []byte, visit func(key, value []byte) error) error {
	const word = 4
	if len(block) < word {
		return errBlock
	}
	end := int64(len(block)) - word*(1+int64(binary.LittleEndian.Uint32(block[len(block)-word:])))
	if end < 0 {
		return errBlock
	}
	var key []byte
	for rows, room := block[:end], mostGrowth*len(block); len(rows) > 0; {
		var shared, own, size uint64
		rest, ok := uvarints(rows, &shared, &own, &size)
		if !ok || shared > uint64(len(key)) || max(own, size, own+size) > uint64(len(rest)) || room < 0 {
			return errBlock
		}
		key = append(key[:shared], rest[:own]...)
		if err := visit(key, rest[own:][:size]); err != nil {
			return err
		}
		rows, room = rest[own+size:], room-len(key)
	}
	return nil
}

func uvarints(data []byte, into ...*uint64) (rest []byte, ok bool) {
	for _, number := range into {
		value, size := binary.Uvarint(data)
		if size <= 0 {
			return nil, false
		}
		*number, data = value, data[size:]
	}
	return data, true
}
