package state

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/binary"
	"io"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gerun/gerun/internal/base/maskedcrc"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/op"
)

// fromTensorFlow is what tf.io.TFRecordWriter writes for the records "hi" and "".
const fromTensorFlow = "\x02\x00\x00\x00\x00\x00\x00\x00\x78\x27\x0b\x34hi\x13\xd6\x08\x56\x00\x00\x00\x00\x00\x00\x00\x00\x29\x03\x98\x07\xd8\xea\x82\xa2"

func withChecksum(data []byte) string {
	return string(binary.LittleEndian.AppendUint32(data, maskedcrc.Sum(data)))
}

func recordHead(length uint64) string {
	return withChecksum(binary.LittleEndian.AppendUint64(nil, length))
}

func compressed[W io.WriteCloser](newWriter func(io.Writer) W, data string) string {
	var packed bytes.Buffer
	w := newWriter(&packed)
	op.Must(io.WriteString(w, data))
	op.Check(w.Close())
	return packed.String()
}

func TestFormats(t *testing.T) {
	long, gzipped := strings.Repeat("x", 100_000), compressed(gzip.NewWriter, fromTensorFlow)
	shown, fixed := `"`+long[:60]+`"...`, op.Must(FixedLength(2, 3, 1))
	for name, c := range map[string]struct {
		format                  Format
		compression, data, want string
	}{
		"records":         {TFRecord, "", fromTensorFlow, `"hi" ""`},
		"gzip":            {TFRecord, "GZIP", gzipped, `"hi" ""`},
		"zlib":            {TFRecord, "ZLIB", compressed(zlib.NewWriter, fromTensorFlow), `"hi" ""`},
		"long record":     {TFRecord, "", recordHead(100_000) + withChecksum([]byte(long)), shown},
		"empty":           {TFRecord, "GZIP", "", ""},
		"damaged data":    {TFRecord, "", strings.Replace(fromTensorFlow, "hi", "ho", 1), `<file "data": record 1 is damaged: its checksum does not match>`},
		"truncated":       {TFRecord, "", fromTensorFlow[:len(fromTensorFlow)-4], `"hi" <file "data": record 2 is truncated>`},
		"false length":    {TFRecord, "", recordHead(1 << 30), `<file "data": record 1 is truncated>`},
		"past the limit":  {TFRecord, "", recordHead(1 << 63), `<file "data": record 1 is past the limit of 2147483648 bytes in one tensor (raise it with --max-tensor-bytes)>`},
		"undeclared gzip": {TFRecord, "", gzipped, `<file "data": it is compressed with gzip, but the graph does not give the compression type GZIP>`},
		"not gzip":        {TFRecord, "GZIP", fromTensorFlow, `<file "data": gzip: invalid header>`},
		"lines":           {TextLine, "", "\ufeffa\r\n\n" + long + "\nlast", `"a" "" ` + shown + ` "last"`},
		"final newline":   {TextLine, "", "a\n", `"a"`},
		"carriage return": {TextLine, "", "a\rb\n", `"ab"`},
		"empty zlib":      {TFRecord, "ZLIB", "", ""},
		"fixed":           {fixed, "", "HHabcdefF", `"abc" "def"`},
		"fixed and short": {fixed, "", "HHabcdeF", `"abc" <file "data": record 2 is truncated>`},
	} {
		env := runenv.NewEnv(t.Context())
		env.Files.Model = fstest.MapFS{"data": {Data: []byte(c.data)}}
		if got := drain(env, op.Must(Records([]string{"data"}, c.compression, c.format))); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestEveryDamagedByteOfARecordIsNoticed(t *testing.T) {
	for i := range len(fromTensorFlow) {
		data := []byte(fromTensorFlow)
		data[i] ^= 4
		env := runenv.NewEnv(t.Context())
		env.Files.Model = fstest.MapFS{"bad": {Data: data}, "good": {Data: []byte(fromTensorFlow)}}
		got := drain(env, op.Must(Records([]string{"bad", "good"}, "", TFRecord)))
		if !strings.Contains(got, `<file "bad": record`) || !strings.HasSuffix(got, `> "hi" ""`) {
			t.Errorf("byte %d: got %s", i, got)
		}
	}
}
