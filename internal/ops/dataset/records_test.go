package dataset_test

import (
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/dataset"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestDecodeRawAndCSV(t *testing.T) {
	table := dataset.DecodeCSV{Columns: 2, Delimiter: ',', Quotes: true, Missing: "NA"}
	Run(t, []Case{
		{Name: "raw", Op: dataset.DecodeRaw{DType: tensor.Int16, BigEndian: true}, In: Tensors{Scalar("\x01\x02")}, Want: Tensors{tensor.Vector[int16](258)}},
		{Name: "padded", Op: dataset.DecodeRaw{DType: tensor.Int32}, In: Tensors{Strings("\x07", "\x01\x01\x00\x00x"), Int64s(4)}, Want: Tensors{I32(Shape{2, 1}, 7, 257)}},
		{Name: "unequal", Op: dataset.DecodeRaw{DType: tensor.Uint8}, In: Tensors{Strings("a", "bc")}, Err: "string 1 has 2 bytes"},
		{Name: "csv", Op: table, In: Tensors{Strings(`1,"a"",b"`, "NA,c\r\n"), Int64s(7), Strings()}, Want: Tensors{Int64s(1, 7), Strings(`a",b`, "c")}},
		{Name: "required", Op: table, In: Tensors{Strings("1,"), Int64s(7), Strings()}, Err: "record 0, field 1: a value is required"},
		{Name: "too many", Op: table, In: Tensors{Strings("1,a,b"), Int64s(7), Strings()}, Err: "want 2 fields, got 3"},
		{Name: "selected", Op: dataset.DecodeCSV{Columns: 1, Selected: []int{1}, Delimiter: ';'}, In: Tensors{Strings(`";2;x`), Int64s()}, Want: Tensors{Int64s(2)}},
	})
}

func TestParseExample(t *testing.T) {
	full := ExampleWith("n", 3, "\x09") + ExampleWith("s", 1, "hi") + ExampleWith("n", 3, "\x01\x02") + ExampleWith("f", 2, "\x00\x00\x80\x3f")
	records := Strings(full, "")
	dense := func(dtype tensor.DType, dims ...int) dataset.ParseExample {
		return dataset.ParseExample{Dense: []graph.Desc{graph.Describe(dtype, dims...)}}
	}
	Run(t, []Case{
		{Name: "default", Op: dense(tensor.Int64, 2), In: Tensors{records, Int64s(7, 8), Strings("n")}, Want: Tensors{I64(Shape{2, 2}, 1, 2, 7, 8)}},
		{Name: "padded", Op: dense(tensor.Int64, -1), In: Tensors{records, Scalar[int64](5), Strings("n")}, Want: Tensors{I64(Shape{2, 2}, 1, 2, 5, 5)}},
		{Name: "one record", Op: dense(tensor.Float32), In: Tensors{Scalar(full), F32(Shape{0}), Strings("f")}, Want: Tensors{Scalar[float32](1)}},
		{
			Name: "sparse and ragged",
			Op:   dataset.ParseExample{Sparse: []tensor.DType{tensor.String}, Ragged: []tensor.DType{tensor.Int64}, RaggedSplits: []tensor.DType{tensor.Int32}},
			In:   Tensors{records, Strings("s"), Strings("n")},
			Want: Tensors{I64(Shape{1, 2}, 0, 0), Strings("hi"), Int64s(2, 1), Int64s(1, 2), I32(Shape{3}, 0, 2, 2)},
		},
		{Name: "required", Op: dense(tensor.Int64, 2), In: Tensors{records, Int64s(), Strings("n")}, Err: `"n": it is required, but record 1`},
		{Name: "wrong count", Op: dense(tensor.Int64, 3), In: Tensors{records, Int64s(), Strings("n")}, Err: "has 2 values"},
		{Name: "wrong type", Op: dense(tensor.Int64), In: Tensors{records, Int64s(), Strings("s")}, Err: "holds string values"},
		{Name: "damaged", Op: dense(tensor.Int64), In: Tensors{Strings(full[:5]), Int64s(), Strings("n")}, Err: "not a serialised Example"},
	})
}
