package feed

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/picture"
	"github.com/gerun/gerun/tensor"
)

func isPicture(file string) bool {
	return slices.Contains([]string{".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".tif", ".tiff"}, strings.ToLower(filepath.Ext(file)))
}

func isSound(file string) bool { return strings.EqualFold(filepath.Ext(file), ".wav") }

func isMedia(file string) bool { return isPicture(file) || isSound(file) }

// readMedia reads a picture or a sound. A string input gets the file's bytes, since the model decodes them.
func (p Parser) readMedia(file string, want graph.Desc) (*tensor.Tensor, error) {
	data, err := readFile(file, p.Limits)
	switch {
	case err != nil:
		return nil, err
	case want.DType == tensor.String:
		return tensor.Wrap([]string{string(data)}, slices.Repeat([]int{1}, len(want.Shape))...)
	case isSound(file):
		return p.readSound(file, data, want)
	default:
		return p.readPicture(file, data, want)
	}
}

func (p Parser) readPicture(file string, data []byte, want graph.Desc) (*tensor.Tensor, error) {
	decoded, err := picture.Decode(data, p.Limits.TensorBytes)
	if err != nil {
		return nil, err
	}
	options := p.Pictures
	options.MaxBytes = p.Limits.TensorBytes
	t, _, err := picture.Prepare(decoded, want, options)
	if err == nil && options.Scale == 0 && t.DType().IsFloat() {
		p.tell(fmt.Sprintf("%s is read as %s, with its samples divided by 255; --scale 1 keeps them from 0 to 255", file, t))
	}
	return t, err
}

func (p Parser) tell(how string) {
	if p.Guessed != nil {
		p.Guessed(how)
	}
}

// looksLikePicture reports whether an input is more likely a picture than not.
func looksLikePicture(d graph.Desc) bool {
	isChannels := func(axis int) bool { return slices.Contains([]int{1, 3, 4}, d.Dim(axis)) }
	return (d.DType.IsFloat() || d.DType == tensor.Uint8) &&
		(d.Rank() == 4 && (isChannels(1) || isChannels(3)) || d.Rank() == 3 && (d.Dim(0) == 3 || d.Dim(2) == 3))
}
