// Package decode reads the encodings that models take as string tensors: sound, images and Example records.
package decode

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

// Sound is the content of a WAV file.
type Sound struct {
	Channels, Frames, Rate int
	samples                []byte
}

// At returns one sample, between -1 and 1.
func (s Sound) At(frame, channel int) float32 {
	return float32(int16(binary.LittleEndian.Uint16(s.samples[2*(frame*s.Channels+channel):]))) / (1 << 15)
}

// WAV reads a file of 16-bit PCM, the only kind that TensorFlow does.
func WAV(file []byte) (Sound, error) {
	if len(file) < 12 || string(file[:4]) != "RIFF" || string(file[8:12]) != "WAVE" {
		return Sound{}, errors.New("the data is not a WAV file: it does not start with a RIFF header")
	}
	var format []byte
	for rest := file[12:]; len(rest) >= 8; {
		id, size, body := string(rest[:4]), int64(binary.LittleEndian.Uint32(rest[4:])), rest[8:]
		if id == "data" && size == math.MaxUint32 { // written to a pipe, so the size was not known
			size = int64(len(body))
		}
		if size > int64(len(body)) {
			return Sound{}, fmt.Errorf("the WAV file is cut short: its %q chunk has %d of %d bytes", id, len(body), size)
		}
		switch id {
		case "fmt ":
			format = body[:size]
		case "data":
			return sound(format, body[:size])
		}
		rest = body[min(size+size%2, int64(len(body))):]
	}
	return Sound{}, errors.New("the WAV file has no data chunk")
}

func sound(format, samples []byte) (Sound, error) {
	const pcm, extensible = 1, 0xfffe
	if len(format) < 16 {
		return Sound{}, errors.New("the WAV file has no format chunk before its data")
	}
	field := func(at int) int { return int(binary.LittleEndian.Uint16(format[at:])) }
	encoding, channels, bits := field(0), field(2), field(14)
	if encoding == extensible && len(format) >= 26 {
		encoding = field(24)
	}
	if encoding != pcm || bits != 16 {
		return Sound{}, fmt.Errorf("the WAV file has %d-bit samples in encoding %d: convert it to 16-bit PCM", bits, encoding)
	}
	if channels == 0 {
		return Sound{}, errors.New("the WAV file has no channels")
	}
	rate := int(binary.LittleEndian.Uint32(format[4:]))
	return Sound{Channels: channels, Frames: len(samples) / (2 * channels), Rate: rate, samples: samples}, nil
}
