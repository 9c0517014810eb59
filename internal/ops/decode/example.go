package decode

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/gerun/gerun/tensor"
)

// An Example record is a protobuf message:
//
//	Example { 1: Features { 1: repeated Entry { 1: key, 2: Feature } } }
//	Feature { one of 1: BytesList, 2: FloatList, 3: Int64List }, each { 1: repeated value }
//	SequenceExample { 1: Features, 2: { 1: repeated Entry { 1: key, 2: { 1: repeated Feature } } } }
//
// It is walked rather than unmarshalled, so that features which nobody asks for cost nothing.

var errNotExample = errors.New("the data is not a serialised Example")

// listTypes maps the fields of a Feature.
var listTypes = map[protowire.Number]tensor.DType{1: tensor.String, 2: tensor.Float32, 3: tensor.Int64}

// Features calls visit with each feature of a record. A key may come again, and then its last feature counts.
func Features(record []byte, visit func(key, feature []byte)) error {
	return eachEntry(record, 1, visit)
}

// FeatureList calls visit with each feature of one list of a SequenceExample, and reports whether the record has that list.
func FeatureList(record []byte, key string, visit func(feature []byte) error) (present bool, err error) {
	var list []byte
	err = eachEntry(record, 2, func(name, value []byte) {
		if string(name) == key {
			list, present = value, true
		}
	})
	return present, cmp.Or(err, eachNumbered(list, 1, visit))
}

func eachEntry(record []byte, field protowire.Number, visit func(key, value []byte)) error {
	return eachNumbered(record, field, func(features []byte) error {
		return eachNumbered(features, 1, func(entry []byte) error {
			var key, feature []byte
			err := eachField(entry, func(number protowire.Number, kind protowire.Type, value []byte) error {
				switch {
				case kind != protowire.BytesType:
					return errNotExample
				case number == 1:
					key = value
				case number == 2:
					feature = value
				}
				return nil
			})
			visit(key, feature)
			return err
		})
	})
}

// Column gathers one feature's values from many records.
type Column struct {
	DType   tensor.DType
	floats  []float32
	ints    []int64
	strings []string
}

// Len is the number of values so far.
func (c *Column) Len() int { return len(c.floats) + len(c.ints) + len(c.strings) }

// Values returns the values so far as a vector.
func (c *Column) Values() *tensor.Tensor {
	switch c.DType {
	case tensor.Float32:
		return tensor.Vector(c.floats...)
	case tensor.Int64:
		return tensor.Vector(c.ints...)
	default:
		return tensor.Vector(c.strings...)
	}
}

// Append adds a feature's values, and reports whether it had a list at all.
func (c *Column) Append(feature []byte) (present bool, err error) {
	err = eachField(feature, func(number protowire.Number, _ protowire.Type, list []byte) error {
		if listTypes[number] != c.DType {
			return fmt.Errorf("it holds %s values, not %s", listTypes[number], c.DType)
		}
		present = true
		return eachField(list, c.appendValues)
	})
	return present, err
}

// appendValues takes one value or a packed run of them, which are encoded alike.
func (c *Column) appendValues(number protowire.Number, _ protowire.Type, data []byte) error {
	switch {
	case number != 1 || c.DType == tensor.Float32 && len(data)%4 != 0:
		return errNotExample
	case c.DType == tensor.String:
		c.strings = append(c.strings, string(data))
	case c.DType == tensor.Float32:
		for word := range slices.Chunk(data, 4) {
			c.floats = append(c.floats, math.Float32frombits(binary.LittleEndian.Uint32(word)))
		}
	default:
		for len(data) > 0 {
			value, size := protowire.ConsumeVarint(data)
			if size < 0 {
				return errNotExample
			}
			c.ints, data = append(c.ints, int64(value)), data[size:]
		}
	}
	return nil
}

func eachNumbered(message []byte, wanted protowire.Number, visit func([]byte) error) error {
	return eachField(message, func(number protowire.Number, kind protowire.Type, value []byte) error {
		if number != wanted || kind != protowire.BytesType {
			return nil
		}
		return visit(value)
	})
}

func eachField(message []byte, visit func(protowire.Number, protowire.Type, []byte) error) error {
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return errNotExample
		}
		_, _, tagSize := protowire.ConsumeTag(message)
		value := message[tagSize:size]
		if kind == protowire.BytesType {
			value, _ = protowire.ConsumeBytes(value)
		}
		if err := visit(number, kind, value); err != nil {
			return err
		}
		message = message[size:]
	}
	return nil
}
