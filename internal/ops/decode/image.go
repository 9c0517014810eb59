package decode

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	_ "image/gif" // each of these registers its format with package image
	_ "image/jpeg"
	_ "image/png"
	"io"
	"slices"
	"strings"

	_ "golang.org/x/image/bmp"
)

// Picture is a decoded image.
type Picture struct {
	Format        string // png, jpeg, gif or bmp
	Height, Width int
	Channels      int  // as the file has them: grey, grey and alpha, RGB, or RGBA
	Deep          bool // the file has 16 bits a sample
	pixels        image.Image
}

// Image decodes a file, or the first frame of an animation, once admit has accepted its size.
// It calls progress for every few bytes that it reads.
func Image(file string, progress func(), admit func(height, width int) error) (*Picture, error) {
	file = withoutDamagedNotes(file)
	config, format, err := image.DecodeConfig(strings.NewReader(file))
	// The program may have registered other formats, which TensorFlow does not read.
	if errors.Is(err, image.ErrFormat) || !slices.Contains([]string{"png", "jpeg", "gif", "bmp"}, format) {
		return nil, errors.New("the data is not a PNG, JPEG, GIF or BMP image")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot decode the %s image: %w", format, err)
	}
	if err := admit(config.Height, config.Width); err != nil {
		return nil, fmt.Errorf("an image of %d by %d pixels: %w", config.Width, config.Height, err)
	}
	pixels, _, err := image.Decode(smallReader{strings.NewReader(file), progress})
	if err != nil {
		return nil, fmt.Errorf("cannot decode the %s image: %w", format, err)
	}
	if screen := image.Rect(0, 0, config.Width, config.Height); pixels.Bounds() != screen { // a GIF's frame may be smaller
		whole := image.NewNRGBA(screen)
		draw.Draw(whole, screen, pixels, image.Point{}, draw.Src)
		pixels = whole
	}
	p := &Picture{Format: format, Height: config.Height, Width: config.Width, Channels: 3, pixels: pixels}
	p.readLayout(file)
	return p, nil
}

// smallReader reads little at a time, since a byte of a file may stand for thousands of pixels.
type smallReader struct {
	from     io.Reader
	progress func()
}

func (s smallReader) Read(p []byte) (int, error) {
	const most = 512
	s.progress()
	return s.from.Read(p[:min(len(p), most)])
}

// readLayout looks at the file's header, since Go's image types do not tell all layouts apart.
func (p *Picture) readLayout(file string) {
	const pngDepth, pngColourType, bmpDepth = 24, 25, 28
	switch pixels := p.pixels.(type) {
	case *image.Gray:
		p.Channels = 1
	case *image.Paletted:
		if _, hasAlpha := pixels.Palette[0].(color.NRGBA); hasAlpha {
			p.Channels = 4
		} else if p.Format == "bmp" {
			p.Channels = 1
		}
	default:
		if p.Format == "png" {
			p.Channels, p.Deep = [...]int{0: 1, 2: 3, 4: 2, 6: 4}[file[pngColourType]], file[pngDepth] == 16
		} else if p.Format == "bmp" && file[bmpDepth] == 32 {
			p.Channels = 4
			restoreAlpha(pixels.(*image.NRGBA), file)
		}
	}
}

// Row fills dst with one row of 16-bit samples, channels to a pixel. An 8-bit sample is in both bytes.
func (p *Picture) Row(dst []uint16, y, channels int) {
	planes, isJPEG := p.pixels.(*image.YCbCr)
	for x := range p.Width {
		var c color.NRGBA64
		switch {
		case isJPEG && channels < 3:
			c = widen(color.YCbCrToRGB(planes.Y[planes.YOffset(x, y)], 128, 128))
		case isJPEG:
			c = widen(smoothColour(planes, x, y))
		default:
			c = unpremultiplied(p.pixels.At(x, y))
		}
		if channels < 3 {
			c.R, c.G = p.grey(c), c.A
		}
		samples := [...]uint16{c.R, c.G, c.B, c.A}
		copy(dst[x*channels:], samples[:channels])
	}
}

// grey weighs the colours as libpng does.
func (p *Picture) grey(c color.NRGBA64) uint16 {
	weigh := func(shift int) int { return 9797*int(c.R>>shift) + 19234*int(c.G>>shift) + 3737*int(c.B>>shift) }
	if p.Deep {
		return uint16((weigh(0) + 1<<14) >> 15)
	}
	return uint16(weigh(8)>>15) * 0x101
}

func widen(r, g, b uint8) color.NRGBA64 {
	return color.NRGBA64{R: uint16(r) * 0x101, G: uint16(g) * 0x101, B: uint16(b) * 0x101, A: 0xffff}
}

// unpremultiplied keeps the colour of a transparent pixel, which Go's conversion multiplies away.
func unpremultiplied(c color.Color) color.NRGBA64 {
	if c, ok := c.(color.NRGBA); ok {
		wide := widen(c.R, c.G, c.B)
		wide.A = uint16(c.A) * 0x101
		return wide
	}
	return color.NRGBA64Model.Convert(c).(color.NRGBA64)
}

// smoothColour interpolates colour planes of half the resolution, as libjpeg does. Go would repeat each sample.
func smoothColour(m *image.YCbCr, x, y int) (r, g, b uint8) {
	otherX, otherY := x, y
	if m.SubsampleRatio == image.YCbCrSubsampleRatio420 || m.SubsampleRatio == image.YCbCrSubsampleRatio422 {
		otherX = min(max(x-1+x%2*2, 0), m.Rect.Max.X-1)
	}
	if m.SubsampleRatio == image.YCbCrSubsampleRatio420 || m.SubsampleRatio == image.YCbCrSubsampleRatio440 {
		otherY = min(max(y-1+y%2*2, 0), m.Rect.Max.Y-1)
	}
	near, beside, above, far := m.COffset(x, y), m.COffset(otherX, y), m.COffset(x, otherY), m.COffset(otherX, otherY)
	blend := func(plane []uint8) uint8 {
		return uint8((9*int(plane[near]) + 3*int(plane[beside]) + 3*int(plane[above]) + int(plane[far]) + 8 - x%2) / 16)
	}
	return color.YCbCrToRGB(m.Y[m.YOffset(x, y)], blend(m.Cb), blend(m.Cr))
}
