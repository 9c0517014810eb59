package feed

import (
	"encoding/binary"
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/tensor"
)

// wav returns a file at 8 kHz.
func wav(encoding, channels, bits uint16, samples string) string {
	file, _ := binary.Append([]byte("RIFF\x00\x00\x00\x00WAVEfmt \x10\x00\x00\x00"), binary.LittleEndian, []uint16{encoding, channels, 8000, 0, 0, 0, 0, bits})
	return string(binary.LittleEndian.AppendUint32(append(file, "data"...), uint32(len(samples)))) + samples
}

func TestEveryKindOfWAVSample(t *testing.T) {
	for _, file := range []string{
		wav(1, 1, 8, "\xc0\x00"), wav(1, 1, 16, "\x00\x40\x00\x80"), wav(1, 1, 24, "\x00\x00\x40\x00\x00\x80"),
		wav(1, 1, 32, "\x00\x00\x00\x40\x00\x00\x00\x80"), wav(3, 1, 32, "\x00\x00\x00\x3f\x00\x00\x80\xbf"),
		wav(3, 1, 64, "\x00\x00\x00\x00\x00\x00\xe0\x3f\x00\x00\x00\x00\x00\x00\xf0\xbf"),
	} {
		expect(t, Parser{}, "x.wav", file, graph.Describe(tensor.Float32, -1), "float32[2][0.5 -1]")
	}
	expect(t, Parser{}, "x.wav", wav(7, 1, 8, "\x00"), graph.Desc{}, "convert it to 16-bit PCM")
}

func TestSoundLayouts(t *testing.T) {
	stereo := wav(1, 2, 16, "\x02\x00\x04\x00\x06\x00\x08\x00\x0a\x00\x0c\x00")
	for want, shape := range map[string][]int{
		"[1,3][3 7 11]":                   {-1, -1},
		"[1,4][3 7 11 0]":                 {1, 4},
		"[3,2][2 4 6 8 10 12]":            {-1, 2},
		"[1,3,1][3 7 11]":                 {1, -1, 1},
		"[1,2,3][2 6 10 4 8 12]":          {-1, 2, -1},
		"has no axis for more":            {2},
		"is not the shape of a waveform;": {1, 80, 3000},
	} {
		expect(t, Parser{}, "x.WAV", stereo, graph.Describe(tensor.Int16, shape...), want)
	}
	expect(t, Parser{Sounds: SoundOptions{Window: 2}}, "x.wav", stereo, graph.Describe(tensor.Int16, -1, 2, -1), "[2,2,2][2 6 4 8 10 0 12 0]")
	expect(t, Parser{Sounds: SoundOptions{Rate: 16000}}, "x.wav", stereo, graph.Desc{}, "at 8000 Hz, not 16000")
}
