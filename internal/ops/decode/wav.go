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
	width                  int // of a sample, in bytes
	floats                 bool
}

// At returns one sample, between -1 and 1.
func (s Sound) At(frame, channel int) float32 {
	sample := s.samples[s.width*(frame*s.Channels+channel):][:s.width]
	switch {
	case s.floats && s.width == 4:
		return math.Float32frombits(binary.LittleEndian.Uint32(sample))
	case s.floats:
		return float32(math.Float64frombits(binary.LittleEndian.Uint64(sample)))
	case s.width == 1: // the only width that is unsigned
		return (float32(sample[0]) - 128) / 128
	default:
		var word [4]byte
		copy(word[4-s.width:], sample)
		return float32(int32(binary.LittleEndian.Uint32(word[:]))) / (1 << 31)
	}
}

// WAV reads a file of 16-bit PCM, the only kind that TensorFlow does.
func WAV(file []byte) (Sound, error) {
	s, err := AnyWAV(file)
	if err == nil && s.width != 2 {
		return Sound{}, fmt.Errorf("the WAV file has %d-bit samples: convert it to 16-bit PCM", 8*s.width)
	}
	return s, err
}

// AnyWAV reads a file of PCM with 8, 16, 24 or 32 bits, or of floats with 32 or 64.
func AnyWAV(file []byte) (Sound, error) {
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
	const pcm, ieeeFloat, extensible = 1, 3, 0xfffe
	if len(format) < 16 {
		return Sound{}, errors.New("the WAV file has no format chunk before its data")
	}
	field := func(at int) int { return int(binary.LittleEndian.Uint16(format[at:])) }
	encoding, channels, bits := field(0), field(2), field(14)
	if encoding == extensible && len(format) >= 26 {
		encoding = field(24)
	}
	if known := encoding == pcm && bits%8 == 0 && bits >= 8 && bits <= 32 || encoding == ieeeFloat && (bits == 32 || bits == 64); !known {
		return Sound{}, fmt.Errorf("the WAV file has %d-bit samples in encoding %d: convert it to 16-bit PCM", bits, encoding)
	}
	if channels == 0 {
		return Sound{}, errors.New("the WAV file has no channels")
	}
	rate := int(binary.LittleEndian.Uint32(format[4:]))
	return Sound{Channels: channels, Frames: len(samples) / (bits / 8 * channels), Rate: rate, samples: samples, width: bits / 8, floats: encoding == ieeeFloat}, nil
}
