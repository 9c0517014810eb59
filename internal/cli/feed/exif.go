package feed

import (
	"bytes"
	"encoding/binary"
	"image"
	_ "image/jpeg" // each of these registers its format with package image
	_ "image/png"
)

// decodeUpright decodes a picture, and turns and mirrors a JPEG as its EXIF data asks.
func decodeUpright(file []byte) (*image.NRGBA, error) {
	decoded, _, err := image.Decode(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	return orientationIn(exifOf(file)).apply(toNRGBA(decoded)), nil
}

// orientation says how to show a stored picture: mirror its columns, mirror its rows, and then swap the two.
type orientation struct{ mirrorX, mirrorY, transpose bool }

// orientations goes by the value of EXIF's Orientation tag.
var orientations = map[uint16]orientation{
	2: {mirrorX: true},
	3: {mirrorX: true, mirrorY: true},
	4: {mirrorY: true},
	5: {transpose: true},
	6: {mirrorY: true, transpose: true},
	7: {mirrorX: true, mirrorY: true, transpose: true},
	8: {mirrorX: true, transpose: true},
}

func (o orientation) apply(stored *image.NRGBA) *image.NRGBA {
	if o == (orientation{}) {
		return stored
	}
	size := stored.Rect.Size()
	place := func(x, y int) image.Point {
		if o.mirrorX {
			x = size.X - 1 - x
		}
		if o.mirrorY {
			y = size.Y - 1 - y
		}
		if o.transpose {
			return image.Pt(y, x)
		}
		return image.Pt(x, y)
	}
	bounds := stored.Rect
	if o.transpose {
		bounds = image.Rect(0, 0, size.Y, size.X)
	}
	shown := image.NewNRGBA(bounds)
	for y := range size.Y {
		for x := range size.X {
			to := place(x, y)
			shown.SetNRGBA(to.X, to.Y, stored.NRGBAAt(x, y))
		}
	}
	return shown
}

// exifOf returns the EXIF data among a JPEG file's segments, or nil.
func exifOf(file []byte) []byte {
	const startOfImage, app1, startOfScan = "\xff\xd8", 0xe1, 0xda
	rest, isJPEG := bytes.CutPrefix(file, []byte(startOfImage))
	for isJPEG && len(rest) >= 4 && rest[0] == 0xff && rest[1] != startOfScan {
		end := 2 + int(binary.BigEndian.Uint16(rest[2:]))
		if end < 4 || end > len(rest) {
			return nil
		}
		if exif, found := bytes.CutPrefix(rest[4:end], []byte("Exif\x00\x00")); found && rest[1] == app1 {
			return exif
		}
		rest = rest[end:]
	}
	return nil
}

// orientationIn reads the Orientation tag from the first directory of EXIF data. Damaged data leaves the picture as stored.
func orientationIn(exif []byte) orientation {
	const headerSize, entrySize, orientationTag = 8, 12, 0x0112
	if len(exif) < headerSize {
		return orientation{}
	}
	order := map[string]binary.ByteOrder{"II": binary.LittleEndian, "MM": binary.BigEndian}[string(exif[:2])]
	if order == nil || int64(order.Uint32(exif[4:]))+2 > int64(len(exif)) {
		return orientation{}
	}
	directory := exif[order.Uint32(exif[4:]):]
	for left, entry := order.Uint16(directory), directory[2:]; left > 0 && len(entry) >= entrySize; left, entry = left-1, entry[entrySize:] {
		if order.Uint16(entry) == orientationTag {
			return orientations[order.Uint16(entry[8:])]
		}
	}
	return orientation{}
}
