package ops_test

import (
	"image"
	"image/jpeg"
	"image/png"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func TestDecodeRawAndCSV(t *testing.T) {
	table := ops.DecodeCSV{Columns: 2, Delimiter: ',', Quotes: true, Missing: "NA"}
	opstest.Run(t, []opstest.Case{
		{Name: "raw", Op: ops.DecodeRaw{DType: tensor.Int16, BigEndian: true}, In: list{scalar("\x01\x02")}, Want: list{tensor.Vector[int16](258)}},
		{Name: "padded", Op: ops.DecodeRaw{DType: tensor.Int32}, In: list{words("\x07", "\x01\x01\x00\x00x"), longs(4)}, Want: list{i32(shape{2, 1}, 7, 257)}},
		{Name: "unequal", Op: ops.DecodeRaw{DType: tensor.Uint8}, In: list{words("a", "bc")}, Err: "string 1 has 2 bytes"},
		{Name: "csv", Op: table, In: list{words(`1,"a"",b"`, "NA,c\r\n"), longs(7), words()}, Want: list{longs(1, 7), words(`a",b`, "c")}},
		{Name: "required", Op: table, In: list{words("1,"), longs(7), words()}, Err: "record 0, field 1: a value is required"},
		{Name: "too many", Op: table, In: list{words("1,a,b"), longs(7), words()}, Err: "want 2 fields, got 3"},
		{Name: "selected", Op: ops.DecodeCSV{Columns: 1, Selected: []int{1}, Delimiter: ';'}, In: list{words(`";2;x`), longs()}, Want: list{longs(2)}},
	})
}

// exampleWith encodes an Example of one feature, whose list is that field of its message.
func exampleWith(key string, field protowire.Number, values string) string {
	wrap := func(number protowire.Number, content string) string {
		return string(protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), content))
	}
	return wrap(1, wrap(1, wrap(1, key)+wrap(2, wrap(field, wrap(1, values)))))
}

func TestParseExample(t *testing.T) {
	full := exampleWith("n", 3, "\x09") + exampleWith("s", 1, "hi") + exampleWith("n", 3, "\x01\x02") + exampleWith("f", 2, "\x00\x00\x80\x3f")
	records := words(full, "")
	dense := func(dtype tensor.DType, dims ...int) ops.ParseExample {
		return ops.ParseExample{Dense: []graph.Desc{graph.Describe(dtype, dims...)}}
	}
	opstest.Run(t, []opstest.Case{
		{Name: "default", Op: dense(tensor.Int64, 2), In: list{records, longs(7, 8), words("n")}, Want: list{i64(shape{2, 2}, 1, 2, 7, 8)}},
		{Name: "padded", Op: dense(tensor.Int64, -1), In: list{records, scalar[int64](5), words("n")}, Want: list{i64(shape{2, 2}, 1, 2, 5, 5)}},
		{Name: "one record", Op: dense(tensor.Float32), In: list{scalar(full), f32(shape{0}), words("f")}, Want: list{scalar[float32](1)}},
		{
			Name: "sparse and ragged",
			Op:   ops.ParseExample{Sparse: []tensor.DType{tensor.String}, Ragged: []tensor.DType{tensor.Int64}, RaggedSplits: []tensor.DType{tensor.Int32}},
			In:   list{records, words("s"), words("n")},
			Want: list{i64(shape{1, 2}, 0, 0), words("hi"), longs(2, 1), longs(1, 2), i32(shape{3}, 0, 2, 2)},
		},
		{Name: "required", Op: dense(tensor.Int64, 2), In: list{records, longs(), words("n")}, Err: `"n": it is required, but record 1`},
		{Name: "wrong count", Op: dense(tensor.Int64, 3), In: list{records, longs(), words("n")}, Err: "has 2 values"},
		{Name: "wrong type", Op: dense(tensor.Int64), In: list{records, longs(), words("s")}, Err: "holds string values"},
		{Name: "damaged", Op: dense(tensor.Int64), In: list{words(full[:5]), longs(), words("n")}, Err: "not a serialised Example"},
	})
}

func TestDecodeImage(t *testing.T) {
	var pngFile, jpegFile strings.Builder
	op.Check(png.Encode(&pngFile, &image.NRGBA{Pix: []byte{200, 100, 7, 0, 13, 250, 90, 255}, Stride: 8, Rect: image.Rect(0, 0, 2, 1)}))
	op.Check(jpeg.Encode(&jpegFile, &image.RGBA{Pix: []byte{128, 128, 128, 255}, Stride: 4, Rect: image.Rect(0, 0, 1, 1)}, nil))
	in, pixels := list{scalar(pngFile.String())}, opstest.T[uint8]
	opstest.Run(t, []opstest.Case{
		{Name: "as stored", Op: ops.DecodeImage{DType: tensor.Uint8}, In: in, Want: list{pixels(shape{1, 2, 4}, 200, 100, 7, 0, 13, 250, 90, 255)}},
		{Name: "grey", Op: ops.DecodeImage{Channels: 1, DType: tensor.Float32}, In: in, Want: list{f32(shape{1, 2, 1}, 119.0/255, 160.0/255)}},
		{Name: "jpeg", Op: ops.DecodeImage{DType: tensor.Uint8}, In: list{scalar(jpegFile.String())}, Want: list{pixels(shape{1, 1, 3}, 128, 128, 128)}},
		{Name: "cut short", Op: ops.DecodeImage{}, In: list{scalar(pngFile.String()[:45])}, Err: "cannot decode the png"},
		{Name: "huge", Op: ops.DecodeImage{}, In: list{scalar("GIF89a\xff\xff\xff\xff\x00\x00\x00")}, Err: "65535 by 65535 pixels: past the limit"},
		{Name: "text", Op: ops.DecodeImage{}, In: list{scalar("hello")}, Err: "not a PNG"},
	})
}
