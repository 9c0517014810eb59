package vision_test

import (
	"image"
	"image/jpeg"
	"image/png"
	"strings"
	"testing"

	"github.com/gerun/gerun/internal/ops/vision"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func TestDecodeImage(t *testing.T) {
	var pngFile, jpegFile strings.Builder
	op.Check(png.Encode(&pngFile, &image.NRGBA{Pix: []byte{200, 100, 7, 0, 13, 250, 90, 255}, Stride: 8, Rect: image.Rect(0, 0, 2, 1)}))
	op.Check(jpeg.Encode(&jpegFile, &image.RGBA{Pix: []byte{128, 128, 128, 255}, Stride: 4, Rect: image.Rect(0, 0, 1, 1)}, nil))
	in, pixels := Tensors{Scalar(pngFile.String())}, T[uint8]
	Run(t, []Case{
		{Name: "as stored", Op: vision.DecodeImage{DType: tensor.Uint8}, In: in, Want: Tensors{pixels(Shape{1, 2, 4}, 200, 100, 7, 0, 13, 250, 90, 255)}},
		{Name: "grey", Op: vision.DecodeImage{Channels: 1, DType: tensor.Float32}, In: in, Want: Tensors{F32(Shape{1, 2, 1}, 119.0/255, 160.0/255)}},
		{Name: "jpeg", Op: vision.DecodeImage{DType: tensor.Uint8}, In: Tensors{Scalar(jpegFile.String())}, Want: Tensors{pixels(Shape{1, 1, 3}, 128, 128, 128)}},
		{Name: "cut short", Op: vision.DecodeImage{}, In: Tensors{Scalar(pngFile.String()[:45])}, Err: "cannot decode the png"},
		{Name: "huge", Op: vision.DecodeImage{}, In: Tensors{Scalar("GIF89a\xff\xff\xff\xff\x00\x00\x00")}, Err: "65535 by 65535 pixels: past the limit"},
		{Name: "text", Op: vision.DecodeImage{}, In: Tensors{Scalar("hello")}, Err: "not a PNG"},
	})
}
