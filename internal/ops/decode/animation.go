package decode

import (
	"errors"
	"fmt"
	"image/gif"
	"strings"
)

// IsGIF reports whether a file starts as a GIF does.
func IsGIF(file string) bool { return strings.HasPrefix(file, "GIF8") }

// Animation decodes all frames of a GIF, each drawn over the one before, to the RGB samples that allocate makes room for.
// It calls progress for every few bytes that it reads.
func Animation(file string, progress func(), allocate func(frames, height, width int) []uint8) error {
	config, err := gif.DecodeConfig(strings.NewReader(file))
	if err != nil {
		return fmt.Errorf("cannot decode the gif image: %w", err)
	}
	frames := countFrames(file)
	dst, size := allocate(frames, config.Height, config.Width), 3*config.Height*config.Width
	decoded, err := gif.DecodeAll(smallReader{strings.NewReader(file), progress})
	if err != nil {
		return fmt.Errorf("cannot decode the gif image: %w", err)
	}
	if len(decoded.Image) != frames {
		return errors.New("cannot decode the gif image: its blocks are malformed")
	}
	clear(dst[:size])
	for i, frame := range decoded.Image {
		progress()
		screen := dst[i*size:][:size]
		copy(screen, dst[max(i-1, 0)*size:])
		for y := frame.Rect.Min.Y; y < frame.Rect.Max.Y; y++ {
			for x := frame.Rect.Min.X; x < frame.Rect.Max.X; x++ {
				if r, g, b, alpha := frame.At(x, y).RGBA(); alpha > 0 {
					copy(screen[3*(y*config.Width+x):], []uint8{uint8(r >> 8), uint8(g >> 8), uint8(b >> 8)})
				}
			}
		}
	}
	return nil
}

// countFrames walks a GIF's blocks, so that its size is known before it is decoded.
func countFrames(file string) (frames int) {
	const screenFlags, extension, descriptor = 10, 0x21, 0x2c
	pastPalette := func(flags int) int {
		if flags >= len(file) || file[flags]&0x80 == 0 {
			return flags + 1
		}
		return flags + 1 + 3<<(1+file[flags]&7)
	}
	for at := pastPalette(screenFlags) + 2; at < len(file); at++ {
		switch file[at] {
		case extension:
			at += 2
		case descriptor:
			frames, at = frames+1, pastPalette(at+9)+1
		default:
			return frames
		}
		for at < len(file) && file[at] != 0 {
			at += 1 + int(file[at])
		}
	}
	return frames
}
