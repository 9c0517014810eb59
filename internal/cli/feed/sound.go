package feed

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/decode"
	"github.com/gerun/gerun/tensor"
)

// SoundOptions say how a WAV file becomes a tensor.
type SoundOptions struct {
	// Rate, unless it is zero, is the only sample rate to accept.
	Rate int
	// Window, unless it is zero, cuts the sound into rows of that many frames.
	Window int
}

// soundLayout is what an input asks of a sound.
type soundLayout struct {
	// frames is negative if the model leaves it free.
	frames, channels int
	// The input has an axis for the batch, and one for the channels, which comes before the frames if it is planar.
	batched, hasChannels, planar bool
}

// soundLayoutOf takes a dimension of 1 or 2 for the channels, unless it is the first, which is the batch.
func soundLayoutOf(want graph.Desc) (soundLayout, error) {
	isChannels := func(axis int) bool { return want.Dim(axis) == 1 || want.Dim(axis) == 2 }
	switch rank := want.Rank(); {
	case !want.Ranked:
		return soundLayout{frames: -1, channels: 1, batched: true}, nil
	case rank == 1:
		return soundLayout{frames: want.Dim(0), channels: 1}, nil
	case (rank == 2 || rank == 3) && isChannels(rank-1):
		return soundLayout{frames: want.Dim(rank - 2), channels: want.Dim(rank - 1), batched: rank == 3, hasChannels: true}, nil
	case rank == 2:
		return soundLayout{frames: want.Dim(1), channels: 1, batched: true}, nil
	case rank == 3 && isChannels(1):
		return soundLayout{frames: want.Dim(2), channels: want.Dim(1), batched: true, hasChannels: true, planar: true}, nil
	default:
		return soundLayout{}, fmt.Errorf("the model takes %s, which is not the shape of a waveform; give a .npy file of its features", want)
	}
}

func (l soundLayout) shape(windows int) tensor.Shape {
	var shape tensor.Shape
	if l.batched {
		shape = append(shape, windows)
	}
	switch {
	case l.planar:
		return append(shape, l.channels, l.frames)
	case l.hasChannels:
		return append(shape, l.frames, l.channels)
	default:
		return append(shape, l.frames)
	}
}

// readSound gives floats from -1 to 1, or int16. A sound that is longer than the input becomes several rows, and silence fills the last.
func (p Parser) readSound(file string, data []byte, want graph.Desc) (*tensor.Tensor, error) {
	dtype := cmp.Or(want.DType, tensor.Float32)
	if !dtype.IsFloat() && dtype != tensor.Int16 {
		return nil, fmt.Errorf("the model takes %s, but a sound gives floats or int16", want)
	}
	sound, err := decode.AnyWAV(data)
	if err != nil {
		return nil, err
	}
	layout, err := p.Sounds.layoutFor(sound, want)
	if err != nil {
		return nil, err
	}
	shape := layout.shape((sound.Frames + layout.frames - 1) / layout.frames)
	count, err := shape.Count()
	if err := cmp.Or(err, p.Limits.OrDefault().CheckTensor(count, tensor.Float32.Size())); err != nil {
		return nil, fmt.Errorf("the sound is %w", err)
	}
	t, err := tensor.Wrap(layout.samples(sound, count, dtype == tensor.Int16), shape...)
	if err == nil {
		t, err = t.Convert(dtype)
	}
	if err == nil && p.Sounds.Rate == 0 {
		p.tell(fmt.Sprintf("%s is read as %s, from %d frames at %d Hz; --sample-rate checks that against the model's rate", file, t, sound.Frames, sound.Rate))
	}
	return t, err
}

// layoutFor settles the number of frames in a row.
func (o SoundOptions) layoutFor(sound decode.Sound, want graph.Desc) (soundLayout, error) {
	l, err := soundLayoutOf(want)
	if err != nil {
		return l, err
	}
	if l.frames < 0 {
		l.frames = cmp.Or(o.Window, sound.Frames)
	}
	switch {
	case sound.Frames == 0 || l.frames == 0:
		return l, errors.New("the sound has no samples")
	case o.Rate != 0 && sound.Rate != o.Rate:
		return l, fmt.Errorf("the sound is at %d Hz, not %d: resample it, as with ffmpeg -ar %[2]d", sound.Rate, o.Rate)
	case o.Window != 0 && o.Window != l.frames:
		return l, fmt.Errorf("the model fixes the window at %d frames, not %d", l.frames, o.Window)
	case sound.Frames > l.frames && !l.batched:
		return l, fmt.Errorf("the sound has %d frames, but the model takes %d and has no axis for more windows", sound.Frames, l.frames)
	case l.channels > 1 && sound.Channels > l.channels:
		return l, fmt.Errorf("the sound has %d channels, but the model takes %d", sound.Channels, l.channels)
	}
	return l, nil
}

func (l soundLayout) samples(sound decode.Sound, count int, asInt16 bool) []float32 {
	samples := make([]float32, count)
	for frame := range sound.Frames {
		for channel := range l.channels {
			sample := sound.At(frame, min(channel, sound.Channels-1))
			if l.channels == 1 {
				sample = mixDown(sound, frame)
			}
			if asInt16 {
				sample = float32(min(max(math.Round(float64(sample)*-math.MinInt16), math.MinInt16), math.MaxInt16))
			}
			at := frame*l.channels + channel
			if l.planar {
				at = (frame/l.frames*l.channels+channel)*l.frames + frame%l.frames
			}
			samples[at] = sample
		}
	}
	return samples
}

func mixDown(sound decode.Sound, frame int) float32 {
	var sum float32
	for channel := range sound.Channels {
		sum += sound.At(frame, channel)
	}
	return sum / float32(sound.Channels)
}
