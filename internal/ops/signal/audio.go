package signal

import (
	"cmp"
	"errors"
	"math"
	"math/bits"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/decode"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// DecodeWav gives a WAV file's samples as [frames, channels], and its sample rate. Input: the file.
type DecodeWav struct {
	Frames   int // if positive, cut the sound or pad it with silence
	Channels int // if positive, drop channels or repeat the last one
}

func (DecodeWav) Spec() graph.Spec { return graph.Spec{Name: "DecodeWav", Inputs: 1, Outputs: 2} }

func (o DecodeWav) Infer([]graph.Desc) []graph.Desc {
	return []graph.Desc{graph.Describe(tensor.Float32, o.shape(-1, -1)...), graph.Describe(tensor.Int32)}
}

func (o DecodeWav) shape(frames, channels int) tensor.Shape {
	return tensor.Shape{cmp.Or(max(o.Frames, 0), frames), cmp.Or(max(o.Channels, 0), channels)}
}

func (o DecodeWav) Run(c *op.Call) error {
	sound, err := decode.WAV([]byte(op.Value[string](c.In(0))))
	if err != nil {
		return err
	}
	shape := o.shape(sound.Frames, sound.Channels)
	dst := op.Values[float32](kit.ZeroedOutput(c, 0, tensor.Float32, shape...))
	for frame := range min(shape[0], sound.Frames) {
		for channel := range shape[1] {
			dst[frame*shape[1]+channel] = sound.At(frame, min(channel, sound.Channels-1))
		}
	}
	c.Set(1, tensor.Scalar(int32(sound.Rate)))
	return nil
}

// Spectrogram turns sound [samples, channels] into magnitudes [channels, frames, bins].
// Each frame is weighed by a Hann window and padded to a power of two.
type Spectrogram struct {
	Window, Stride int
	Squared        bool
}

func (Spectrogram) Spec() graph.Spec { return graph.Spec{Name: "Spectrogram", Inputs: 1, Outputs: 1} }

func (o Spectrogram) Infer(in []graph.Desc) []graph.Desc {
	if o.Window < 2 || o.Stride < 1 {
		return kit.One(graph.Desc{})
	}
	return kit.One(graph.Describe(tensor.Float32, in[0].Dim(1), o.frames(in[0].Dim(0)), o.padded()/2+1))
}

func (Spectrogram) Cost(_, out []graph.Desc) float64 { return 100 * op.Elements(out[0]) }

func (o Spectrogram) padded() int { return 1 << bits.Len(uint(o.Window-1)) }

func (o Spectrogram) frames(samples int) int {
	if samples < o.Window {
		return min(samples, 0) // an unknown length stays unknown
	}
	return (samples-o.Window)/o.Stride + 1
}

func (o Spectrogram) Run(c *op.Call) error {
	x := c.In(0)
	if x.Rank() != 2 || o.Window < 2 || o.Stride < 1 {
		return errors.New("want sound of shape [samples, channels], a window of at least 2 and a positive stride")
	}
	channels, frames, bins := x.Shape()[1], o.frames(x.Shape()[0]), o.padded()/2+1
	src, dst := op.Values[float32](x), op.Values[float32](c.Output(0, tensor.Float32, channels, frames, bins))
	if len(dst) == 0 {
		return nil
	}
	checkFourierLength(c, o.padded())
	run := kit.NewPoller(c)
	window := op.Values[float64](c.Apply(CosineWindow{Terms: [3]float64{0.5, 0.5}, Periodic: true}, tensor.Scalar(int64(o.Window))))
	c.Parallel(channels*frames, 20*o.padded(), func(lo, hi int) {
		p := takeFourierPlan(run, o.padded())
		defer p.release()
		for row := lo; row < hi; row++ {
			samples := src[row%frames*o.Stride*channels+row/frames:]
			clear(p.line)
			for i, weight := range window {
				p.line[i] = complex(float64(samples[i*channels])*weight, 0)
			}
			p.forwardReal()
			for i, v := range p.line[:bins] {
				power := real(v)*real(v) + imag(v)*imag(v)
				if !o.Squared {
					power = math.Sqrt(power)
				}
				dst[row*bins+i] = float32(power)
			}
		}
	})
	return nil
}

// CosineWindow gives the float64 weights a - b cos t + c cos 2t over one turn of t. Input: their number.
type CosineWindow struct {
	Terms    [3]float64
	Periodic bool // leave out the end of the turn
}

func (CosineWindow) Spec() graph.Spec { return graph.Spec{Name: "CosineWindow", Inputs: 1, Outputs: 1} }

func (CosineWindow) Infer([]graph.Desc) []graph.Desc {
	return kit.One(graph.Describe(tensor.Float64, -1))
}

func (o CosineWindow) Run(c *op.Call) error {
	dst := op.Values[float64](c.Output(0, tensor.Float64, kit.IntOf(c.In(0))))
	period := float64(len(dst))
	if !o.Periodic {
		period--
	}
	p := kit.NewPoller(c)
	for i := range dst {
		p.Spend(kit.FormulaCost)
		cos := math.Cos(2 * math.Pi * float64(i) / period)
		dst[i] = o.Terms[0] - o.Terms[1]*cos + o.Terms[2]*(2*cos*cos-1)
	}
	return nil
}

// Frames cuts signals [batch, samples] or [batch, samples, parts] into [batch, frames, length, parts].
// Inputs: signals, the step from one frame to the next, length.
type Frames struct{}

func (Frames) Spec() graph.Spec { return graph.Spec{Name: "Frames", Inputs: 3, Outputs: 1} }

func (Frames) Infer(in []graph.Desc) []graph.Desc {
	y := graph.Describe(in[0].DType, in[0].Dim(0), -1, -1, in[0].Dim(2))
	if length, _ := kit.KnownInts(in[2]); len(length) == 1 && length[0] > 0 {
		y.Shape[2] = length[0]
	}
	return kit.One(y)
}

func (Frames) Run(c *op.Call) error {
	x, step, length := c.In(0), kit.IntOf(c.In(1)), kit.IntOf(c.In(2))
	if x.Rank() != 2 && x.Rank() != 3 || !x.DType().IsPlain() {
		return errors.New("want signals of shape [batch, samples] or [batch, samples, parts]")
	}
	batch, samples, parts := kit.SplitAtAxis(x.Shape(), 1)
	if step < 1 || length < 1 || length > samples {
		return kit.Misfit("cannot cut %d samples into frames of %d, %d apart", samples, length, step)
	}
	frames := (samples-length)/step + 1
	walk := []kit.StridedDim{{Count: batch, From: samples * parts}, {Count: frames, From: min(step, samples) * parts}, {Count: length * parts, From: 1}}
	c.Set(0, kit.ReadStrided(c, x, 0, walk, []int{batch, frames, length, parts}))
	return nil
}
