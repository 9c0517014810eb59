package picture

import (
	"image"
	"image/color"
	"image/draw"
	"math"
)

// toNRGBA copies a picture to eight bits a sample, with its corner at the origin.
func toNRGBA(decoded image.Image) *image.NRGBA {
	bounds := decoded.Bounds()
	picture := image.NewNRGBA(image.Rectangle{Max: bounds.Size()})
	switch decoded := decoded.(type) {
	case *image.NRGBA:
		for y := range bounds.Dy() {
			copy(picture.Pix[y*picture.Stride:][:picture.Stride], decoded.Pix[decoded.PixOffset(bounds.Min.X, bounds.Min.Y+y):])
		}
		return picture
	case *image.YCbCr, *image.Gray, *image.CMYK:
		// These are opaque, so their bytes are the same as RGBA, which package draw writes quickly.
		draw.Draw((*image.RGBA)(picture), picture.Rect, decoded, bounds.Min, draw.Src)
		return picture
	}
	// Package draw would multiply by alpha and divide again, which loses the colour of transparent pixels.
	for y := range bounds.Dy() {
		for x := range bounds.Dx() {
			picture.SetNRGBA(x, y, colourAt(decoded, bounds.Min.X+x, bounds.Min.Y+y))
		}
	}
	return picture
}

func colourAt(picture image.Image, x, y int) color.NRGBA {
	switch p := picture.(type) {
	case *image.NYCbCrA:
		c := p.NYCbCrAAt(x, y)
		red, green, blue := color.YCbCrToRGB(c.Y, c.Cb, c.Cr)
		return color.NRGBA{R: red, G: green, B: blue, A: c.A}
	case *image.NRGBA64:
		c := p.NRGBA64At(x, y)
		return color.NRGBA{R: uint8(c.R >> 8), G: uint8(c.G >> 8), B: uint8(c.B >> 8), A: uint8(c.A >> 8)}
	case *image.RGBA:
		if c := p.RGBAAt(x, y); c.A == math.MaxUint8 {
			return color.NRGBA(c)
		}
	}
	return color.NRGBAModel.Convert(picture.At(x, y)).(color.NRGBA)
}

// makeGrey gives each pixel its luma, as ITU-R BT.601 defines it.
func makeGrey(picture *image.NRGBA) {
	for p := picture.Pix; len(p) > 0; p = p[4:] {
		luma := roundToByte(0.299*float64(p[0]) + 0.587*float64(p[1]) + 0.114*float64(p[2]))
		p[0], p[1], p[2] = luma, luma, luma
	}
}

func roundToByte(v float64) uint8 { return uint8(min(v+0.5, math.MaxUint8)) }

// resize is bilinear, and averages over all the pixels that it shrinks. It changes the width first, and rounds after each axis.
func resize(picture *image.NRGBA, width, height int) *image.NRGBA {
	if old := picture.Rect.Size(); old.X != width {
		resized, columns := image.NewNRGBA(image.Rect(0, 0, width, old.Y)), triangleFilters(old.X, width)
		for y := range old.Y {
			for x, f := range columns {
				f.blend(resized.Pix[resized.PixOffset(x, y):], picture.Pix[picture.PixOffset(f.first, y):], 4)
			}
		}
		picture = resized
	}
	if old := picture.Rect.Size(); old.Y != height {
		resized := image.NewNRGBA(image.Rect(0, 0, width, height))
		for y, f := range triangleFilters(old.Y, height) {
			for x := range width {
				f.blend(resized.Pix[resized.PixOffset(x, y):], picture.Pix[picture.PixOffset(x, f.first):], picture.Stride)
			}
		}
		picture = resized
	}
	return picture
}

// filter makes one new pixel from the old ones that start at first.
type filter struct {
	first   int
	weights []float64
}

// triangleFilters returns a filter for each new pixel of an axis.
func triangleFilters(from, to int) []filter {
	step := float64(from) / float64(to)
	reach := max(step, 1)
	filters := make([]filter, to)
	for i := range filters {
		centre := (float64(i)+0.5)*step - 0.5
		first, last := max(int(math.Ceil(centre-reach)), 0), min(int(centre+reach), from-1)
		weights, total := make([]float64, last-first+1), 0.0
		for j := range weights {
			weights[j] = max(1-math.Abs(float64(first+j)-centre)/reach, 0)
			total += weights[j]
		}
		for j := range weights {
			weights[j] /= total
		}
		filters[i] = filter{first, weights}
	}
	return filters
}

// blend writes one pixel from those that lie stride bytes apart in source. Each counts as much as it is opaque.
func (f filter) blend(pixel, source []uint8, stride int) {
	var red, green, blue, alpha float64
	for i, weight := range f.weights {
		p := source[i*stride:][:4]
		share := float64(p[3]) * weight
		red, green, blue, alpha = red+float64(p[0])*share, green+float64(p[1])*share, blue+float64(p[2])*share, alpha+share
	}
	if alpha > 0 {
		scale := 1 / alpha
		pixel[0], pixel[1], pixel[2], pixel[3] = roundToByte(red*scale), roundToByte(green*scale), roundToByte(blue*scale), roundToByte(alpha)
	}
}
