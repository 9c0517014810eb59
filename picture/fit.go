package picture

import (
	"cmp"
	"fmt"
	"image"
	"math"

	"github.com/gerun/gerun/internal/base/limit"
)

// Fit is a way to give a picture an input's size. Each resizes with an antialiased bilinear filter.
type Fit uint8

const (
	// Stretch changes the picture's proportions.
	Stretch Fit = iota
	// Crop keeps the proportions and cuts out the centre, as most classifiers expect.
	Crop
	// Letterbox keeps the proportions and all of the picture, centred between two bars, as most detectors expect.
	Letterbox
)

// Placement says where a picture lies in its tensor.
type Placement struct {
	// Picture is the picture's own bounds.
	Picture image.Rectangle
	// Tensor is where all of it went, in the tensor's pixels. After Crop that reaches past the tensor's edges.
	Tensor image.Rectangle
}

// Point returns the place in the picture of one in the tensor's pixels, such as a keypoint that a model has found.
func (p Placement) Point(x, y float64) (float64, float64) {
	return float64(p.Picture.Min.X) + (x-float64(p.Tensor.Min.X))*float64(p.Picture.Dx())/float64(p.Tensor.Dx()),
		float64(p.Picture.Min.Y) + (y-float64(p.Tensor.Min.Y))*float64(p.Picture.Dy())/float64(p.Tensor.Dy())
}

// Box returns the part of the picture that a box in the tensor's pixels covers.
func (p Placement) Box(left, top, right, bottom float64) image.Rectangle {
	corner := func(x, y float64) image.Point {
		x, y = p.Point(x, y)
		return image.Pt(int(math.Round(x)), int(math.Round(y)))
	}
	return image.Rectangle{Min: corner(left, top), Max: corner(right, bottom)}.Intersect(p.Picture)
}

// place rounds as torchvision does for a crop, and as Ultralytics does for a letterbox.
func (o Options) place(bounds image.Rectangle, canvas image.Point, limits limit.Limits) (Placement, error) {
	ownX, ownY, width, height := float64(bounds.Dx()), float64(bounds.Dy()), float64(canvas.X), float64(canvas.Y)
	share, roundOffset := cmp.Or(o.CropShare, 1), math.Floor
	switch o.Fit {
	case Stretch:
	case Crop:
		if valid := share > 0 && share <= 1; !valid {
			return Placement{}, fmt.Errorf("a crop keeps a share from 0 to 1, not %g", share)
		}
		width, height, roundOffset = math.Round(width/share), math.Round(height/share), math.RoundToEven
		width, height = max(width, math.Floor(height*ownX/ownY)), max(height, math.Floor(width*ownY/ownX))
	case Letterbox:
		scale := min(width/ownX, height/ownY)
		width, height = max(1, math.RoundToEven(ownX*scale)), max(1, math.RoundToEven(ownY*scale))
	default:
		return Placement{}, fmt.Errorf("there is no way to fit a picture with the number %d", o.Fit)
	}
	// Resizing goes through a picture of the new width and the old height, and has two weights for each old row or column.
	const pixelBytes, weightBytes = 4, 32
	most := max(width*max(ownY, height)*pixelBytes, max(ownX, ownY, width, height)*weightBytes)
	if err := limits.CheckTensor(int(min(most, math.MaxInt/2)), 1); err != nil {
		return Placement{}, fmt.Errorf("resizing a picture of %dx%d pixels is %w", bounds.Dx(), bounds.Dy(), err)
	}
	size := image.Pt(int(width), int(height))
	corner := image.Pt(int(roundOffset(float64(canvas.X-size.X)/2)), int(roundOffset(float64(canvas.Y-size.Y)/2)))
	return Placement{Picture: bounds, Tensor: image.Rectangle{Min: corner, Max: corner.Add(size)}}, nil
}
