package tensor_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/tensor"
)

func npy(descr, shape, data string) string {
	header := fmt.Sprintf("{'descr': %s, 'fortran_order': False, 'shape': %s, }\n", descr, shape)
	return "\x93NUMPY\x01\x00" + string([]byte{byte(len(header)), 0}) + header + data
}

func readNPZ(data []byte, maxBytes int64) (map[string]*tensor.Tensor, error) {
	return tensor.ReadNPZ(bytes.NewReader(data), int64(len(data)), maxBytes)
}

func zipped(content string, names ...string) []byte {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, name := range names {
		must(must(archive.Create(name)).Write([]byte(content)))
	}
	must(0, archive.Close())
	return data.Bytes()
}

func TestReadsWhatNumpyWrites(t *testing.T) {
	got := must(readNPZ(must(os.ReadFile("testdata/numpy.npz")), 0))
	for name, want := range map[string]string{
		"fortran":      "int32[2,3,2] [0 1 2 3 4 5 6 7 8 9 10 11]",
		"fortran_text": `string[2,2] ["a" "b" "cc" "d"]`,
		"big_endian":   "float64[2] [1.5 -2]",
		"big_complex":  "complex64[1] [(1+2i)]",
		"big_text":     `string[2] ["né" "日本🙂"]`,
		"bytes":        `string[2] ["a\x00b" ""]`,
		"scalar":       "bool[] true",
		"half":         "float16[1] [0.5]",
		"empty":        "uint16[0,3] []",
	} {
		expect(t, got[name], want)
	}
	expect(t, must(tensor.ReadNPY(strings.NewReader(npy("'|u1'", "(1L, 2L)", "\x01\x02")), 0)), "uint8[1,2] [1 2]")
}

func TestReadNPYRefuses(t *testing.T) {
	for want, file := range map[string]string{
		"not a .npy file": "1,2,3,4,5,6",
		"version 4":       "\x93NUMPY\x04\x00",
		"claims to be":    "\x93NUMPY\x02\x00\xff\xff\xff\xff",
		"is damaged":      npy("'<f4'", "3", ""),
		"cut short":       npy("'<f4'", "(2,)", "1234"),
		"astype(str)":     npy("'|O'", "(1,)", ""),
		"named fields":    npy("[('a', '<i4')]", "(1,)", ""),
		`"M8[ns]"`:        npy("'<M8[ns]'", "(1,)", ""),
		"negative":        npy("'<f4'", "(-1,)", ""),
		"too many":        npy("'<f4'", "(2000000000, 2000000000, 2000000000)", ""),
		"past the limit":  npy("'|S2000'", "(2000000,)", ""),
	} {
		_, err := tensor.ReadNPY(strings.NewReader(file), 0)
		expectError(t, err, want)
	}
}

func TestReadNPYDoesNotAllocateWhatAHeaderClaims(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := tensor.ReadNPY(strings.NewReader(npy("'<f4'", "(10000000,)", "1234")), 0)
	runtime.ReadMemStats(&after)
	expectError(t, err, "cut short")
	if grown := after.TotalAlloc - before.TotalAlloc; grown > 1<<20 {
		t.Errorf("allocated %d bytes", grown)
	}
}

func TestWriteNPYMatchesNumpy(t *testing.T) {
	var got strings.Builder
	must(0, tensor.WriteNPY(&got, tensor.Vector("ab", "c")))
	want := fmt.Sprintf("\x93NUMPY\x01\x00v\x00%-117s\nabc\x00", "{'descr': '|S2', 'fortran_order': False, 'shape': (2,), }")
	if got.String() != want {
		t.Errorf("got %q, want %q", got.String(), want)
	}
}

func TestNPZRoundTrip(t *testing.T) {
	want := map[string]*tensor.Tensor{"a/b:0": tensor.Scalar("text"), "nothing": tensor.Vector[string]()}
	for dtype := tensor.Float32; dtype.IsPlain(); dtype++ {
		want[dtype.String()] = must(must(tensor.Wrap([]int8{0, 1, 2, 3}, 2, 1, 2)).Convert(dtype))
	}
	var data bytes.Buffer
	w := tensor.NewNPZWriter(&data)
	for name, x := range want {
		must(0, w.Add(name, x))
	}
	expectError(t, w.Add("bool", tensor.Scalar(true)), "already")
	expectError(t, w.Add("list", tensor.Scalar(tensor.Object{})), "numbers or strings")
	must(0, w.Close())
	want["bfloat16"] = want["float32"]
	got := must(readNPZ(data.Bytes(), 0))
	for name, x := range want {
		expect(t, got[name], show(x))
	}
	_, err := readNPZ(bytes.Replace(data.Bytes(), []byte("text"), []byte("test"), 1), 0)
	expectError(t, err, "checksum")
}

func TestReadNPZLimits(t *testing.T) {
	const size = 1 << 20
	zeros := npy("'|u1'", fmt.Sprintf("(%d,)", size), strings.Repeat("\x00", size))
	if got := must(readNPZ(zipped(zeros, "a.npy", "__MACOSX/._a.npy"), size)); len(got) != 1 {
		t.Errorf("got %v, want one array", got)
	}
	if _, err := readNPZ(zipped(zeros, "a.npy"), size-1); !errors.Is(err, limit.ErrExceeded) {
		t.Errorf("one large array: got %v", err)
	}
	if _, err := readNPZ(zipped(zeros, "a.npy", "b.npy"), size); !errors.Is(err, limit.ErrExceeded) {
		t.Errorf("an archive that expands hugely: got %v", err)
	}
	_, err := readNPZ(zipped(zeros, "a.npy", "a.npy"), 0)
	expectError(t, err, "two arrays")
	_, err = readNPZ([]byte("text"), 0)
	expectError(t, err, "not a .npz file")
}
