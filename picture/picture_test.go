package picture

import (
	"image"
	"image/color"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gerun/gerun/graph"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/tensor"
)

func TestEveryFormatComesUprightInItsColours(t *testing.T) {
	const lossyError = 3
	for _, name := range []string{"plain.gif", "plain.bmp", "turned.png", "turned.jpg", "turned.tiff", "lossless.webp", "lossy.webp", "lossy_alpha.webp"} {
		file, err := os.ReadFile(filepath.Join("testdata", name))
		if err != nil {
			t.Fatal(err)
		}
		got, err := Decode(file, 0)
		if err != nil || got.Rect != image.Rect(0, 0, 16, 32) {
			t.Errorf("%s: got an error, %v, or another size", name, err)
			continue
		}
		for y, want := range map[int][]int{4: {100, 10, 20}, 28: {200, 230, 250}} {
			for channel, sample := range got.Pix[got.PixOffset(8, y):][:3] {
				if off := int(sample) - want[channel]; max(off, -off) > lossyError {
					t.Errorf("%s: row %d is %v, want %v", name, y, got.NRGBAAt(8, y), want)
				}
			}
		}
		for size := range file {
			orientationIn(exifOf(file[:size:size])) // must not panic
		}
		_, err = Decode(file, 100)
		gt.ExpectError(t, err, "past the limit")
	}
}

func TestFits(t *testing.T) {
	wide := greys(4, 10, 20, 30, 40, 50, 60, 70, 80)
	before := slices.Clone(wide.Pix)
	for _, c := range []struct {
		picture image.Image
		options Options
		side    int
		want    string
		place   image.Rectangle
	}{
		{wide, Options{Fit: Crop}, 2, "[20 30 60 70]", image.Rect(-1, 0, 3, 2)},
		{wide, Options{Fit: Crop, CropShare: 0.5}, 1, "[30]", image.Rect(-2, 0, 2, 2)},
		{wide, Options{Fit: Letterbox}, 4, "[114 114 114 114 10 20 30 40 50 60 70 80 114 114 114 114]", image.Rect(0, 1, 4, 3)},
		{wide.SubImage(image.Rect(1, 0, 2, 2)), Options{Fit: Letterbox, Fill: color.Black}, 2, "[20 0 60 0]", image.Rect(0, 0, 1, 2)},
	} {
		got, placement, err := Prepare(c.picture, graph.Describe(tensor.Uint8, 1, c.side, c.side, 1), c.options)
		if err != nil || got.Sample(16) != c.want || placement.Tensor != c.place {
			t.Fatalf("%+v: got %s at %v, %v, want %s at %v", c.options, got.Sample(16), placement.Tensor, err, c.want, c.place)
		}
	}
	if !slices.Equal(wide.Pix, before) {
		t.Error("the caller's picture was changed")
	}
}

func TestABoxGoesBackToThePicture(t *testing.T) {
	_, placement, err := Prepare(image.NewGray(image.Rect(10, 10, 210, 110)), graph.Describe(tensor.Float32, 1, 3, 20, 20), Options{Fit: Letterbox})
	if got := placement.Box(2, 0, 4.5, 10); err != nil || got != image.Rect(30, 10, 55, 60) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for want, options := range map[string]Options{
		"does not fit":    {Scale: 2},
		"+Inf does not":   {Std: []float64{0}},
		"mean has 2":      {Mean: []float64{1, 2}},
		"a share from 0":  {Fit: Crop, CropShare: 2},
		"past the limit":  {Fit: Crop, CropShare: 1e-300},
		"cannot have":     {Width: -1},
		"no way to fit a": {Fit: 9},
	} {
		_, _, err := Prepare(greys(1, 200), graph.Describe(tensor.Uint8, -1, -1, 3), options)
		gt.ExpectError(t, err, want)
	}
}
