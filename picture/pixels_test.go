package picture

import (
	"image"
	"image/color"
	"slices"
	"testing"
)

func greys(width int, values ...uint8) *image.NRGBA {
	return toNRGBA(&image.Gray{Pix: values, Stride: width, Rect: image.Rect(0, 0, width, len(values)/width)})
}

func expectPixels(t *testing.T, got, want *image.NRGBA) {
	t.Helper()
	if got.Rect != want.Rect || !slices.Equal(got.Pix, want.Pix) {
		t.Errorf("got %v %v, want %v %v", got.Rect, got.Pix, want.Rect, want.Pix)
	}
}

// photoHeader is the start of a JPEG file whose EXIF data comes after another APP1 segment.
func photoHeader(orientation byte) []byte {
	header := []byte("\xff\xd8\xff\xe1\x00\x05xmp\xff\xe1\x00\x1eExif\x00\x00II\x2a\x00\x08\x00\x00\x00\x01\x00\x12\x01\x03\x00\x01\x00\x00\x00")
	return append(header, orientation, 0, 0, 0)
}

func TestEveryOrientation(t *testing.T) {
	stored := greys(3, 1, 2, 3, 4, 5, 6)
	for tag, want := range map[byte]*image.NRGBA{
		1: stored, 2: greys(3, 3, 2, 1, 6, 5, 4), 3: greys(3, 6, 5, 4, 3, 2, 1), 4: greys(3, 4, 5, 6, 1, 2, 3),
		5: greys(2, 1, 4, 2, 5, 3, 6), 6: greys(2, 4, 1, 5, 2, 6, 3), 7: greys(2, 6, 3, 5, 2, 4, 1), 8: greys(2, 3, 6, 2, 5, 1, 4),
		9: stored,
	} {
		expectPixels(t, orientationIn(exifOf(photoHeader(tag))).apply(stored), want)
	}
}

func TestTruncatedEXIFTurnsNothing(t *testing.T) {
	header := photoHeader(6)
	exif := exifOf(header)
	for size := range header {
		if exifOf(header[:size]) != nil || size < len(exif) && orientationIn(exif[:size]) != (orientation{}) {
			t.Errorf("%d bytes gave an orientation", size)
		}
	}
}

func TestResize(t *testing.T) {
	expectPixels(t, resize(greys(2, 0, 100), 4, 1), greys(4, 0, 25, 75, 100))
	expectPixels(t, resize(greys(1, 0, 70, 140, 210), 1, 2), greys(1, 50, 160))

	halfClear := image.NewNRGBA(image.Rect(0, 0, 2, 1))
	halfClear.SetNRGBA(0, 0, color.NRGBA{R: 200, A: 254})
	halfClear.SetNRGBA(1, 0, color.NRGBA{G: 200})
	expectPixels(t, toNRGBA(halfClear), halfClear)
	if got := resize(halfClear, 1, 1).NRGBAAt(0, 0); got != (color.NRGBA{R: 200, A: 127}) {
		t.Errorf("a transparent pixel lent its colour: %v", got)
	}
}
