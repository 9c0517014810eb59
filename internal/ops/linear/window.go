package linear

import (
	"fmt"
	"math"
	"slices"

	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/kit"
)

// Padding says how a window's input is padded.
type Padding uint8

// The kinds of padding.
const (
	PadExplicit  Padding = iota // by Window.Pads; without them, not at all (VALID)
	PadSameUpper                // so that there are ⌈input/stride⌉ outputs, with an odd pad at the end (TensorFlow's SAME)
	PadSameLower                // likewise, with an odd pad at the start
)

func (p Padding) String() string {
	return [...]string{PadExplicit: "explicit", PadSameUpper: "same_upper", PadSameLower: "same_lower"}[p]
}

// Window says how a kernel slides over the spatial axes of a channels-last image.
type Window struct {
	Strides, Dilations []int // one for each spatial axis, or none for ones
	Padding            Padding
	Pads               []int // as in ONNX: the start of every spatial axis, then the end of every one
}

// HasPads reports whether any of the explicit pads is not zero.
func (w *Window) HasPads() bool { return !allAre(0, w.Pads) }

func allAre(want int, values []int) bool {
	return !slices.ContainsFunc(values, func(v int) bool { return v != want })
}

// Check reports whether the window suits an image with that many spatial axes.
func (w *Window) Check(spatial int) error {
	if err := CheckPerAxis("strides", w.Strides, spatial, 1); err != nil {
		return err
	}
	if err := CheckPerAxis("dilations", w.Dilations, spatial, 1); err != nil {
		return err
	}
	return CheckPerAxis("pads", w.Pads, 2*spatial, 0)
}

// CheckPerAxis refuses an attribute that is neither empty nor want values long, or that has one below least.
func CheckPerAxis(name string, values []int, want, least int) error {
	if len(values) != 0 && len(values) != want {
		return fmt.Errorf("there are %d %s, want %d", len(values), name, want)
	}
	for _, v := range values {
		if v < least || v > math.MaxInt32 {
			return fmt.Errorf("%s %v are out of range", name, values)
		}
	}
	return nil
}

// Slide lays a checked window along spatial axis i. Output is negative if the kernel is far too large.
func (w *Window) Slide(i, input, kernel int) kernels.ConvAxis {
	a := kernels.ConvAxis{Input: input, Kernel: kernel, Stride: kit.PerAxis(w.Strides, i, 1), Dilation: kit.PerAxis(w.Dilations, i, 1)}
	extent := (kernel-1)*a.Dilation + 1
	if w.Padding == PadExplicit {
		a.Pad = kit.PerAxis(w.Pads, i, 0)
		a.Output = (input + a.Pad + kit.PerAxis(w.Pads, len(w.Pads)/2+i, 0) - extent + a.Stride) / a.Stride
		return a
	}
	a.Output = (input + a.Stride - 1) / a.Stride
	total := max((a.Output-1)*a.Stride+extent-input, 0)
	a.Pad = total / 2
	if w.Padding == PadSameLower {
		a.Pad = total - total/2
	}
	return a
}
