package vision

import (
	"fmt"
	"math"

	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// SamplePadding says what lies beyond the edge of an image.
type SamplePadding uint8

const (
	SampleZeros SamplePadding = iota
	SampleBorder
	SampleReflection
)

// sampler reads a channels-last image of up to three dimensions between its pixels.
type sampler struct {
	mode         Interpolation
	padding      SamplePadding
	alignCorners bool // reflect about the middle of the outermost pixels, not their edge
	spatial      int
	lengths      [3]int
	groups       int // each pixel's channels are this many groups, which are sampled apart
}

// samplePoint is a place in an image, in pixels.
type samplePoint struct {
	at     [3]float32
	group  int
	weight float32
}

// newSampler ends the running kernel if there is nothing to sample, or too much for the kernels' tables.
func newSampler(mode Interpolation, lengths tensor.Shape, groups int) sampler {
	s := sampler{mode: mode, spatial: len(lengths), groups: groups}
	if copy(s.lengths[:], lengths) < len(lengths) {
		op.Check(fmt.Errorf("sampling in %d dimensions is not supported", len(lengths)))
	}
	if pixels := lengths.Len(); pixels == 0 || pixels > longestResizedAxis/groups {
		op.Check(fmt.Errorf("cannot sample an image of %d pixels", pixels))
	}
	return s
}

func (s *sampler) tapsPerAxis() int { return [...]int{1, 2, 4}[s.mode] }

func (s *sampler) taps() int {
	taps := 1
	for range s.spatial {
		taps *= s.tapsPerAxis()
	}
	return taps
}

// sample fills dst with groups of that many channels, each from the point that pointOf gives.
func (s *sampler) sample(dst, image []float32, channels int, pointOf func(i int) samplePoint) {
	const roomForTaps = 512
	var indices [roomForTaps]int32
	var weights [roomForTaps]float32
	taps, total := s.taps(), len(dst)/channels
	for first := 0; first < total; first += roomForTaps / taps {
		count := min(roomForTaps/taps, total-first)
		b := kernels.NewBlend(count, taps, indices[:], weights[:])
		for i := range count {
			s.setTaps(&b, i, pointOf(first+i))
		}
		b.Apply(dst[first*channels:], image, channels, 0, count)
	}
}

type sampleTap struct {
	index  int
	weight float32
}

func (s *sampler) setTaps(b *kernels.Blend, output int, p samplePoint) {
	along := [3][4]sampleTap{{{0, 1}}, {{0, 1}}, {{0, 1}}}
	counts, lengths := [3]int{1, 1, 1}, [3]int{1, 1, 1}
	for axis := range s.spatial {
		slot := len(along) - s.spatial + axis
		counts[slot], lengths[slot] = s.tapsPerAxis(), s.lengths[axis]
		s.axisTaps(along[slot][:counts[slot]], float64(p.at[axis]), lengths[slot])
	}
	tap := 0
	for _, z := range along[0][:counts[0]] {
		for _, y := range along[1][:counts[1]] {
			for _, x := range along[2][:counts[2]] {
				b.Set(output, tap, ((z.index*lengths[1]+y.index)*lengths[2]+x.index)*s.groups+p.group, p.weight*z.weight*y.weight*x.weight)
				tap++
			}
		}
	}
}

func (s *sampler) axisTaps(taps []sampleTap, position float64, length int) {
	const farthest, cubicA = 1 << 30, -0.75
	if !(math.Abs(position) < farthest) {
		position = math.Copysign(farthest, position)
	}
	first := int(math.Floor(position)) - len(taps)/2 + 1
	if s.mode == InterpolateNearest {
		position = math.RoundToEven(position)
		first = int(position)
	}
	for i := range taps {
		index := first + i
		weight := 1 - math.Abs(float64(index)-position)
		if s.mode == InterpolateCubic {
			weight = cubicFilter(1-weight, cubicA)
		}
		switch {
		case index >= 0 && index < length:
		case s.padding == SampleZeros:
			index, weight = 0, 0
		case s.padding == SampleBorder:
			index = min(max(index, 0), length-1)
		case s.alignCorners:
			period := max(2*length-2, 1)
			index = (index%period + period) % period
			index = min(index, period-index)
		default:
			period := 2 * length
			index = (index%period + period) % period
			index = min(index, period-1-index)
		}
		taps[i] = sampleTap{index, float32(weight)}
	}
}

// eachImage splits a range of items, of which each image has that many, at the images' bounds.
func eachImage(lo, hi, perImage int, body func(image, lo, hi int)) {
	for image := lo / perImage; image*perImage < hi; image++ {
		body(image, max(lo, image*perImage), min(hi, (image+1)*perImage))
	}
}
