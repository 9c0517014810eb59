package importer

import (
	"bytes"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
)

func TestUnmarshalAgreesWithProtobuf(t *testing.T) {
	weights := func(size int) *onnxpb.TensorProto {
		return &onnxpb.TensorProto{Dims: []int64{int64(size)}, RawData: bytes.Repeat([]byte{7}, size), FloatData: make([]float32, size/4)}
	}
	model := &onnxpb.ModelProto{Graph: &onnxpb.GraphProto{Initializer: []*onnxpb.TensorProto{weights(3), weights(largeField), weights(5)}}}
	data, err := proto.Marshal(model)
	if err != nil {
		t.Fatal(err)
	}
	var got onnxpb.ModelProto
	if err := FromBytes(data).Unmarshal(&got, "a model", limit.Default); err != nil || !proto.Equal(&got, model) {
		t.Errorf("the model came back changed; error %v", err)
	}
	for length := 1; length < len(data); length += 1 + length/3 {
		if FromBytes(data[:length]).Unmarshal(&got, "a model", limit.Default) == nil {
			t.Errorf("the first %d of %d bytes passed for a model", length, len(data))
		}
	}
}

func TestTextDepthSkipsStringsAndComments(t *testing.T) {
	for text, want := range map[string]int{
		`a { b < c {} > } d {}`:     3,
		`a { b: "{{\"{" c: '<"<' }`: 1,
		`a { b: "\\" c { } }`:       2,
		"a { # }}} \" \\\n b { } }": 2,
	} {
		if got := textDepth([]byte(text)); got != want {
			t.Errorf("%s is %d deep, want %d", text, got, want)
		}
	}
}

func TestTextMayStartWithAByteOrderMark(t *testing.T) {
	var got onnxpb.GraphProto
	err := FromBytes([]byte("\ufeffname: 'g'\r\n")).UnmarshalFromText(&got, "a graph", limit.Default, prototext.UnmarshalOptions{})
	if err != nil || got.GetName() != "g" {
		t.Errorf("got %v and %v", &got, err)
	}
}
