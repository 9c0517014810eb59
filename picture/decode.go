package picture

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/draw"
	_ "image/gif" // each of these registers its format with package image
	_ "image/jpeg"
	_ "image/png"

	_ "golang.org/x/image/bmp"
	_ "golang.org/x/image/tiff"
	_ "golang.org/x/image/webp"

	"github.com/gerun/gerun/internal/base/limit"
)

var errNoPixels = errors.New("the picture has no pixels")

// Decode reads a PNG, JPEG, WebP, GIF, BMP or TIFF file, and turns it upright as its EXIF data says. Of a GIF or a TIFF it reads the
// first picture. It refuses one of more than maxBytes, at 8 bytes a pixel, from its header; 0 stands for the default of 2 GiB.
func Decode(file []byte, maxBytes int64) (*image.NRGBA, error) {
	const decodedPixelBytes = 8
	config, format, err := image.DecodeConfig(bytes.NewReader(file))
	switch {
	case errors.Is(err, image.ErrFormat):
		return nil, errors.New("this is not a PNG, JPEG, WebP, GIF, BMP or TIFF picture")
	case err != nil:
		return nil, fmt.Errorf("cannot decode the picture: %w", err)
	case config.Width <= 0 || config.Height <= 0:
		return nil, errNoPixels
	}
	if err := (limit.Limits{TensorBytes: maxBytes}).OrDefault().CheckTensor(config.Width, config.Height*decodedPixelBytes); err != nil {
		return nil, fmt.Errorf("a picture of %dx%d pixels is %w", config.Width, config.Height, err)
	}
	decoded, _, err := image.Decode(bytes.NewReader(file))
	if err != nil {
		return nil, fmt.Errorf("cannot decode the picture: %w", err)
	}
	if screen := image.Rect(0, 0, config.Width, config.Height); decoded.Bounds() != screen { // a GIF's frame may be smaller
		whole := image.NewNRGBA(screen)
		draw.Draw(whole, screen, decoded, image.Point{}, draw.Src)
		decoded = whole
	}
	if format == "webp" {
		decoded = fromVideoRange(decoded)
	}
	return orientationIn(exifOf(file)).apply(toNRGBA(decoded)), nil
}

// fromVideoRange gives a lossy WebP its colours. Its luma runs from 16 to 235, as in ITU-R BT.601,
// but package image takes every YCbCr to run from 0 to 255, as in JPEG.
func fromVideoRange(decoded image.Image) image.Image {
	planes, lossy := decoded.(*image.YCbCr)
	if withAlpha, ok := decoded.(*image.NYCbCrA); ok {
		planes, lossy = &withAlpha.YCbCr, true
	}
	if !lossy {
		return decoded
	}
	for i, y := range planes.Y {
		planes.Y[i] = roundToByte(max(float64(y)-16, 0) * 255 / 219)
	}
	for _, plane := range [][]uint8{planes.Cb, planes.Cr} {
		for i, c := range plane {
			plane[i] = roundToByte(max((float64(c)-128)*255/224+128, 0))
		}
	}
	return decoded
}
