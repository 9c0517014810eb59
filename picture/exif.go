package picture

import (
	"bytes"
	"encoding/binary"
	"image"
)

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

// exifPrefix comes before the data in a JPEG file, and some programs write it in the other formats too.
const exifPrefix = "Exif\x00\x00"

// exifOf returns a file's EXIF data, or nil.
func exifOf(file []byte) []byte {
	switch {
	case bytes.HasPrefix(file, []byte("\xff\xd8")):
		return exifInJPEG(file[2:])
	case bytes.HasPrefix(file, []byte("\x89PNG\r\n\x1a\n")):
		return bytes.TrimPrefix(exifInPNG(file[8:]), []byte(exifPrefix))
	case bytes.HasPrefix(file, []byte("RIFF")) && len(file) >= 12:
		return bytes.TrimPrefix(exifInWebP(file[12:]), []byte(exifPrefix))
	case bytes.HasPrefix(file, []byte("II*\x00")), bytes.HasPrefix(file, []byte("MM\x00*")):
		return file // EXIF data has the form of a TIFF file
	default:
		return nil
	}
}

func exifInJPEG(segments []byte) []byte {
	const marker, app1, startOfScan = 0xff, 0xe1, 0xda
	for len(segments) >= 4 && segments[0] == marker && segments[1] != startOfScan {
		if segments[1] == marker { // a fill byte
			segments = segments[1:]
			continue
		}
		end := 2 + int(binary.BigEndian.Uint16(segments[2:]))
		if end < 4 || end > len(segments) {
			return nil
		}
		if exif, found := bytes.CutPrefix(segments[4:end], []byte(exifPrefix)); found && segments[1] == app1 {
			return exif
		}
		segments = segments[end:]
	}
	return nil
}

// A PNG chunk is its size, its name, its data and a checksum, each but the data in four bytes.
func exifInPNG(chunks []byte) []byte {
	for len(chunks) >= 12 {
		end := 8 + int64(binary.BigEndian.Uint32(chunks))
		if end+4 > int64(len(chunks)) {
			return nil
		}
		if string(chunks[4:8]) == "eXIf" {
			return chunks[8:end]
		}
		chunks = chunks[end+4:]
	}
	return nil
}

// A WebP chunk is its name and its size, in four bytes each, and its data, padded to an even size.
func exifInWebP(chunks []byte) []byte {
	for len(chunks) >= 8 {
		end := 8 + int64(binary.LittleEndian.Uint32(chunks[4:]))
		if end > int64(len(chunks)) {
			return nil
		}
		if string(chunks[:4]) == "EXIF" {
			return chunks[8:end]
		}
		chunks = chunks[min(end+end%2, int64(len(chunks))):]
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
