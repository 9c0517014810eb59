package feed

import (
	"bytes"
	"image"
	"image/jpeg"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/picture"
	"github.com/gerun/gerun/tensor"
)

// expect feeds a file to an input, and looks for some words in the tensor or the error.
func expect(t *testing.T, p Parser, name, content string, desc graph.Desc, want string) {
	t.Helper()
	file := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	var value *tensor.Tensor
	var got string
	sources, err := p.Parse(file)
	if err == nil {
		sources[0].Desc = desc
		value, err = sources[0].Read()
	}
	if err != nil {
		got = err.Error()
	} else {
		got = value.String() + value.Sample(12)
	}
	if !strings.Contains(got, want) {
		t.Errorf("%.40q as %s: got %s, want %s", content, desc, got, want)
	}
}

func TestJSON(t *testing.T) {
	for text, want := range map[string]string{
		"\ufeff[[1,\r\n2.0]]\r\n":  "int32[1,2][1 2]",
		"\xff\xfe[\x007\x00]\x00":  "int32[1][7]",
		"[\x007\x00]\x00":          "not UTF-8",
		"[[],[]]":                  "int32[2,0]",
		"[[1],[2,3]]":              "ragged",
		"[[1],2]":                  "ragged",
		"[1,[]]":                   "ragged",
		"[2147483648]":             "2147483648 does not fit",
		"[null]":                   "null is not",
		"[1,\n2,\n]":               "line 3",
		`{"x": [1], "x": [2]}`:     "twice",
		`{"x": {"values": [1.5]}}`: "got an object",
	} {
		expect(t, Parser{}, "x.json", text, graph.Desc{DType: tensor.Int32}, want)
	}
	expect(t, Parser{}, "x.json", "[1e39]", graph.Desc{DType: tensor.Float32}, "does not fit")
	expect(t, Parser{}, "x.json", "[9007199254740993]", graph.Desc{DType: tensor.Int64}, "[9007199254740993]")
	expect(t, Parser{}, "x.json", `["a\"],", "\\"]`, graph.Desc{}, `string[2]["a\"]," "\\"]`)
}

func TestPictureLayouts(t *testing.T) {
	var file bytes.Buffer
	if err := png.Encode(&file, &image.NRGBA{Pix: []byte{1, 2, 3, 255, 4, 5, 6, 0}, Stride: 8, Rect: image.Rect(0, 0, 2, 1)}); err != nil {
		t.Fatal(err)
	}
	p := Parser{Pictures: picture.Options{Format: graph.NCHW}}
	for want, shape := range map[string][]int{
		"[1,3,1,2][1 4 2 5 3 6]":     {-1, -1, -1, -1},
		"[1,1,2,3][1 2 3 4 5 6]":     {1, -1, -1, 3},
		"[1,2,4][1 2 3 255 4 5 6 0]": {-1, -1, 4},
		"[3,5,10]":                   {3, 5, -1},
		"[1,28,28]":                  {-1, 28, 28},
		"[1,784]":                    {-1, 784},
		"not the shape":              {-1, 10},
	} {
		expect(t, p, "x.png", file.String(), graph.Describe(tensor.Uint8, shape...), want)
	}
	p.Pictures.BGR = true
	expect(t, p, "x.png", file.String(), graph.Describe(tensor.Uint8, -1, -1, 3), "[3 2 1 6 5 4]")
	expect(t, p, "x.png", file.String()[:50], graph.Desc{}, "cannot decode")
}

func TestPhotoIsTurnedUpright(t *testing.T) {
	var file bytes.Buffer
	if err := jpeg.Encode(&file, image.NewGray(image.Rect(0, 0, 8, 5)), nil); err != nil {
		t.Fatal(err)
	}
	const quarterTurn = "\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00"
	photo := slices.Insert(file.Bytes(), 2, []byte(quarterTurn)...)
	expect(t, Parser{}, "x.JPG", string(photo), graph.Describe(tensor.Float32, -1, -1, 3), "float32[8,5,3]")
}

func TestPicturesThatExpandHugelyAreRefused(t *testing.T) {
	p := Parser{Limits: limit.Limits{TensorBytes: 1 << 20}}
	for want, size := range map[string]image.Point{
		"a picture of 400x400 pixels is past the limit":         {400, 400},
		"resizing a picture of 1x5000 pixels is past the limit": {1, 5000},
	} {
		var file bytes.Buffer
		if err := png.Encode(&file, image.NewGray(image.Rectangle{Max: size})); err != nil {
			t.Fatal(err)
		}
		expect(t, p, "x.png", file.String(), graph.Describe(tensor.Float32, 1, 100, 100, 3), want)
	}
}
