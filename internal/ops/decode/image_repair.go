package decode

import (
	"encoding/binary"
	"hash/crc32"
	"image"
	"strings"
)

// PNGSignature is how a PNG file starts.
const PNGSignature = "\x89PNG\r\n\x1a\n"

// withoutDamagedNotes drops a PNG's optional chunks whose checksums are wrong, as libpng does. Go would refuse the file.
func withoutDamagedNotes(file string) string {
	rest, isPNG := strings.CutPrefix(file, PNGSignature)
	const framing, optionalBit = 12, 0x20
	kept := []string{PNGSignature}
	for isPNG && len(rest) >= framing {
		length := framing + int64(binary.BigEndian.Uint32([]byte(rest[:4])))
		if length > int64(len(rest)) {
			break
		}
		chunk := rest[:length]
		if chunk[4]&optionalBit == 0 || crc32.ChecksumIEEE([]byte(chunk[4:length-4])) == binary.BigEndian.Uint32([]byte(chunk[length-4:])) {
			kept = append(kept, chunk)
		}
		rest = rest[length:]
	}
	if !isPNG {
		return file
	}
	return strings.Join(append(kept, rest), "")
}

// restoreAlpha gives a decoded 32-bit BMP the fourth byte of each pixel, which Go takes for padding under the older headers.
func restoreAlpha(pixels *image.NRGBA, file string) {
	const offsetAt, heightAt = 10, 22
	data, height := file[binary.LittleEndian.Uint32([]byte(file[offsetAt:offsetAt+4])):], pixels.Rect.Dy()
	bottomUp := int32(binary.LittleEndian.Uint32([]byte(file[heightAt:heightAt+4]))) > 0
	for y := range height {
		stored := y
		if bottomUp {
			stored = height - 1 - y
		}
		for at := 3; at < pixels.Stride; at += 4 {
			pixels.Pix[y*pixels.Stride+at] = data[stored*pixels.Stride+at]
		}
	}
}
