package onnx

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func checkDecoded(t *testing.T, got *tensor.Tensor, err error, want *tensor.Tensor, wantErr string) {
	t.Helper()
	if want != nil && err == nil {
		opstest.Equal(t, got, want)
	} else if want != nil || err == nil || !strings.Contains(err.Error(), wantErr) {
		t.Errorf("got %s and error %v, want %s or an error with %q", got, err, want, wantErr)
	}
}

func TestReadTensor(t *testing.T) {
	for name, c := range map[string]struct {
		kind onnxpb.TensorProto_DataType
		def  *onnxpb.TensorProto
		want *tensor.Tensor
		err  string
	}{
		"raw":      {onnxpb.TensorProto_INT16, &onnxpb.TensorProto{RawData: []byte{1, 1}}, tensor.Scalar[int16](257), ""},
		"int8":     {onnxpb.TensorProto_INT8, &onnxpb.TensorProto{Int32Data: []int32{-3}}, tensor.Scalar[int8](-3), ""},
		"float16":  {onnxpb.TensorProto_FLOAT16, &onnxpb.TensorProto{Int32Data: []int32{0x3c00}}, tensor.Scalar(tensor.Half(0x3c00)), ""},
		"uint32":   {onnxpb.TensorProto_UINT32, &onnxpb.TensorProto{Uint64Data: []uint64{1 << 31}}, tensor.Scalar[uint32](1 << 31), ""},
		"complex":  {onnxpb.TensorProto_COMPLEX64, &onnxpb.TensorProto{FloatData: []float32{1, 2}}, tensor.Scalar[complex64](1 + 2i), ""},
		"empty":    {onnxpb.TensorProto_FLOAT, &onnxpb.TensorProto{Dims: []int64{0}}, tensor.Vector[float32](), ""},
		"short":    {onnxpb.TensorProto_FLOAT, &onnxpb.TensorProto{Dims: []int64{2}, FloatData: []float32{1}}, nil, "needs 8 bytes"},
		"negative": {onnxpb.TensorProto_FLOAT, &onnxpb.TensorProto{Dims: []int64{-1}}, nil, "negative"},
		"huge":     {onnxpb.TensorProto_FLOAT, &onnxpb.TensorProto{Dims: []int64{1 << 30}}, nil, "--max-tensor-bytes"},
		"float8":   {onnxpb.TensorProto_FLOAT8E5M2, &onnxpb.TensorProto{RawData: []byte{1}}, nil, "type float8e5m2 is not supported"},
		"no type":  {onnxpb.TensorProto_UNDEFINED, &onnxpb.TensorProto{}, nil, "not an ONNX tensor"},
	} {
		t.Run(name, func(t *testing.T) {
			c.def.DataType = new(int32(c.kind))
			_, got, err := ReadTensor(encoded(c.def), limit.Default)
			checkDecoded(t, got, err, c.want, c.err)
		})
	}
}

func TestSparseTensors(t *testing.T) {
	dense := opstest.T[float32]([]int{2, 3}, 0, 7, 0, 0, 0, 8)
	for name, c := range map[string]struct {
		indices, want *tensor.Tensor
		err           string
	}{
		"offsets":     {tensor.Vector[int64](1, 5), dense, ""},
		"coordinates": {opstest.T[int64]([]int{2, 2}, 0, 1, 1, 2), dense, ""},
		"outside":     {opstest.T[int64]([]int{2, 2}, 0, 3, 1, 2), nil, "outside"},
		"too few":     {tensor.Vector[int64](1), nil, "cannot index 2 values"},
	} {
		t.Run(name, func(t *testing.T) {
			def := &onnxpb.SparseTensorProto{Values: tensorDef("", tensor.Vector[float32](7, 8)), Indices: tensorDef("", c.indices), Dims: []int64{2, 3}}
			got, err := (&file{limits: limit.Default}).decodeSparse(def)
			checkDecoded(t, got, err, c.want, c.err)
		})
	}
}

func TestExternalData(t *testing.T) {
	top := t.TempDir()
	folder, outside := filepath.Join(top, "model"), filepath.Join(top, "outside.bin")
	op.Check(os.MkdirAll(filepath.Join(folder, "sub"), 0o700))
	op.Check(os.WriteFile(filepath.Join(folder, "sub", "w.bin"), []byte{1, 2, 3}, 0o600))
	op.Check(os.WriteFile(outside, []byte{9, 9, 9}, 0o600))
	for link, target := range map[string]string{"near": "sub/w.bin", "far": "../outside.bin", "absolute": outside, "up": "..", "self": "self"} {
		if err := os.Symlink(target, filepath.Join(folder, link)); err != nil {
			t.Skip("cannot make symbolic links:", err)
		}
	}
	root := op.Must(os.OpenRoot(folder))
	defer root.Close()
	for _, c := range []struct{ location, offset, length, err string }{
		{"sub/w.bin", "1", "2", ""},
		{`.\sub\w.bin`, "1", "2", ""},
		{"near", "1", "2", ""},
		{"../outside.bin", "1", "2", "leaves the model's folder"},
		{"sub/../../outside.bin", "1", "2", "leaves the model's folder"},
		{outside, "1", "2", "leaves the model's folder"},
		{"far", "1", "2", "escapes"},
		{"absolute", "1", "2", "escapes"},
		{"up/outside.bin", "1", "2", "escapes"},
		{"self", "1", "2", "symbolic links"},
		{"sub", "1", "2", "not a regular file"},
		{"missing.bin", "1", "2", "missing.bin"},
		{"sub/w.bin", "2", "2", "truncated"},
		{"sub/w.bin", "-1", "2", "not an offset"},
		{"sub/w.bin", "0", "3", "needs 2 bytes"},
	} {
		def := &onnxpb.TensorProto{DataType: new(int32(onnxpb.TensorProto_UINT8)), Dims: []int64{2}, DataLocation: new(onnxpb.TensorProto_EXTERNAL)}
		for key, value := range map[string]string{"location": c.location, "offset": c.offset, "length": c.length} {
			def.ExternalData = append(def.ExternalData, &onnxpb.TensorProto_Entry{Key: &key, Value: &value})
		}
		var want *tensor.Tensor
		if c.err == "" {
			want = tensor.Vector[uint8](2, 3)
		}
		got, err := newFile(root.FS(), limit.Default).decodeTensor(def)
		checkDecoded(t, got, err, want, c.err)
	}
}

func TestWeightsOfLessThanAByte(t *testing.T) {
	for kind, want := range map[onnxpb.TensorProto_DataType][]int32{
		onnxpb.TensorProto_INT4: {-2, 7, 1}, onnxpb.TensorProto_UINT4: {14, 7, 1}, onnxpb.TensorProto_INT2: {-2, -1, -1, 1, 1},
	} {
		g := graphDef("", "y", nodeDef("y = Cast(w)", attrs{"to": typeCode(tensor.Int32)}), nodeDef("z = Neg(w)"))
		g.Initializer = []*onnxpb.TensorProto{{Name: new("w"), DataType: new(int32(kind)), Dims: []int64{int64(len(want))}, RawData: []byte{0x7e, 0x01}}}
		checkModel(t, modelDef(0, g), nil, opstest.Tensors{tensor.Vector(want...)}, "")
		branch := attrs{"then_branch": graphDef("", "r", nodeDef("r = Cast(w)", attrs{"to": typeCode(tensor.Int32)}))}
		branch["else_branch"] = branch["then_branch"]
		outer := graphDef("c", "y", nodeDef("y = If(c)", branch))
		outer.Initializer = g.Initializer
		checkModel(t, modelDef(0, outer), opstest.Tensors{tensor.Scalar(true)}, opstest.Tensors{tensor.Vector(want...)}, "")
		g.Output[0].Name = new("z")
		checkModel(t, modelDef(0, g), nil, nil, "type "+strings.ToLower(kind.String())+" is not supported")
	}
}
