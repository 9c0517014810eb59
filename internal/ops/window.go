package ops

import (
	"fmt"
	"math"
	"slices"

	"github.com/gerun/gerun/internal/kernels"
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

// check reports whether the window suits an image with that many spatial axes.
func (w *Window) check(spatial int) error {
	if err := checkPerAxis("strides", w.Strides, spatial, 1); err != nil {
		return err
	}
	if err := checkPerAxis("dilations", w.Dilations, spatial, 1); err != nil {
		return err
	}
	return checkPerAxis("pads", w.Pads, 2*spatial, 0)
}

func checkPerAxis(name string, values []int, want, least int) error {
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

// perAxis returns values[i], or a default when there are none.
func perAxis(values []int, i, otherwise int) int {
	if len(values) == 0 {
		return otherwise
	}
	return values[i]
}

// slide lays a checked window along spatial axis i. Output is negative if the kernel is far too large.
func (w *Window) slide(i, input, kernel int) kernels.ConvAxis {
	a := kernels.ConvAxis{Input: input, Kernel: kernel, Stride: perAxis(w.Strides, i, 1), Dilation: perAxis(w.Dilations, i, 1)}
	extent := (kernel-1)*a.Dilation + 1
	if w.Padding == PadExplicit {
		a.Pad = perAxis(w.Pads, i, 0)
		a.Output = (input + a.Pad + perAxis(w.Pads, len(w.Pads)/2+i, 0) - extent + a.Stride) / a.Stride
		return a
	}
	a.Output = (input + a.Stride - 1) / a.Stride
	total := max((a.Output-1)*a.Stride+extent-input, 0)
	if a.Pad = total / 2; w.Padding == PadSameLower {
		a.Pad = total - total/2
	}
	return a
}
