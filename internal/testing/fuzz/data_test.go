package fuzz

import (
	"archive/zip"
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/base/maskedcrc"
	"github.com/gerun/gerun/internal/ops/dataset"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// FuzzTFRecord reads a file that starts with a sound record of any length field, and parses each record as an Example.
func FuzzTFRecord(f *testing.F) {
	const example = "\x0a\x26" + "\x0a\x0a\x0a\x01s\x12\x05\x0a\x03\x0a\x01x" +
		"\x0a\x0d\x0a\x01f\x12\x08\x12\x06\x0a\x04\x00\x00\x80\x3f" + "\x0a\x09\x0a\x01i\x12\x04\x1a\x02\x08\x07"
	f.Add([]byte(example), int64(0), read(f, "../../../testdata/training/rows.tfrecord"))
	f.Add([]byte(example), int64(1)<<62, []byte{})
	parse := dataset.ParseExample{
		Sparse: []tensor.DType{tensor.String}, Dense: []graph.Desc{graph.Describe(tensor.Float32, -1)},
		Ragged: []tensor.DType{tensor.Int64}, RaggedSplits: []tensor.DType{tensor.Int64},
	}
	f.Fuzz(func(t *testing.T, first []byte, lengthError int64, rest []byte) {
		length := binary.LittleEndian.AppendUint64(nil, uint64(int64(len(first))+lengthError))
		var file []byte
		for _, part := range [][]byte{length, first} {
			file = binary.LittleEndian.AppendUint32(append(file, part...), maskedcrc.Sum(part))
		}
		file = append(file, rest...)
		judge(t, file, func() (all error) {
			for r, number := bufio.NewReaderSize(bytes.NewReader(file), 64), 1; ; number++ {
				record, err := state.TFRecord(r, number, limit.Limits(small))
				if number == 1 && lengthError == 0 && len(first) <= int(small.TensorBytes) && record != string(first) {
					t.Errorf("got %q and %v, want %q", record, err, first)
				}
				if err != nil {
					return errors.Join(all, err)
				}
				_, err = op.Eval(t.Context(), parse, tensor.Vector(record), tensor.Scalar[float32](0), tensor.Vector("s", "f", "i"))
				all = errors.Join(all, err)
			}
		})
	})
}

// FuzzNumPy reads the bytes as an array, as an archive, and as a sound archive's member. The header is apart, so that its length is right.
func FuzzNumPy(f *testing.F) {
	archive := read(f, "../../../tensor/testdata/numpy.npz")
	f.Add("", archive)
	members, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	must(f, err)
	for _, member := range members.File {
		r, err := member.Open()
		must(f, err)
		file, err := io.ReadAll(r)
		must(f, err)
		f.Add("", file)
		header, data, _ := bytes.Cut(file[bytes.IndexByte(file, '{'):], []byte("\n"))
		f.Add(string(bytes.TrimSpace(header)), data)
	}
	f.Add("{'descr':'<U0','fortran_order':True,'shape':(99999999,0,9999999999)}", []byte{})
	f.Fuzz(func(t *testing.T, header string, file []byte) {
		if header != "" {
			file = append(append(binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header))), header...), file...)
		}
		judge(t, file, func() error {
			array, err := tensor.ReadNPY(bytes.NewReader(file), small.TensorBytes)
			if err == nil {
				err = tensor.WriteNPY(io.Discard, array)
			}
			_, asArchive := readNPZ(file)
			_, asMember := readNPZ(zipped(t, zip.Store, file))
			return errors.Join(err, asArchive, asMember)
		})
	})
}

func readNPZ(file []byte) (map[string]*tensor.Tensor, error) {
	return tensor.ReadNPZ(bytes.NewReader(file), int64(len(file)), small.TensorBytes)
}

func zipped(t *testing.T, method uint16, members ...[]byte) []byte {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for i, data := range members {
		member, err := w.CreateHeader(&zip.FileHeader{Name: string(rune('a'+i)) + ".npy", Method: method})
		must(t, err)
		_, err = member.Write(data)
		must(t, err)
	}
	must(t, w.Close())
	return archive.Bytes()
}
