package kernels

import "iter"

// ConvAxis is how a kernel slides along one spatial axis. Tap k of output o
// meets input o*Stride + k*Dilation - Pad, or zero where there is no such input.
type ConvAxis struct {
	Input, Output, Kernel, Stride, Dilation, Pad int
}

// UnitAxis stands for an axis that a convolution does not have.
var UnitAxis = ConvAxis{Input: 1, Output: 1, Kernel: 1, Stride: 1, Dilation: 1}

// inputExtent is the length of padded input that the outputs read.
func (a *ConvAxis) inputExtent() int { return (a.Output-1)*a.Stride + (a.Kernel-1)*a.Dilation + 1 }

// outputsOf returns the outputs whose given tap meets the input, not its padding.
func (a *ConvAxis) outputsOf(tap int) span {
	shift := a.Pad - tap*a.Dilation
	return span{ceilDiv(max(shift, 0), a.Stride), min(ceilDiv(max(a.Input+shift, 0), a.Stride), a.Output)}
}

// ConvShape is the geometry of a channels-last convolution. The input is
// [Batch, inputs..., In], the output is [Batch, outputs..., Out], and the
// filter is [kernel..., In/Groups, Out].
type ConvShape struct {
	Batch, In, Out, Groups int
	Axes                   [3]ConvAxis // with fewer dimensions, the first are UnitAxis
}

// Taps is the number of positions in the kernel.
func (s *ConvShape) Taps() int { return s.Axes[0].Kernel * s.Axes[1].Kernel * s.Axes[2].Kernel }

// OutputPixels is the number of positions in the output, over the whole batch.
func (s *ConvShape) OutputPixels() int {
	return s.Batch * s.Axes[0].Output * s.Axes[1].Output * s.Axes[2].Output
}

// PaddedSize is the number of elements in one image with its padding, which is
// the most that a kernel copies. It is a float because it may be absurdly large.
func (s *ConvShape) PaddedSize() float64 {
	size := float64(max(s.In, s.Out))
	for i := range s.Axes {
		size *= float64(max(s.Axes[i].inputExtent(), 0))
	}
	return size
}

// FilterColumns is the width of the matrices into which a filter is packed.
func (s *ConvShape) FilterColumns() int {
	if s.depthwise() {
		return s.Out
	}
	return s.Out / s.Groups
}

// depthwise reports whether each output channel reads one of several input channels.
func (s *ConvShape) depthwise() bool { return s.Groups > 1 && s.Groups == s.In }

// tapRow is a row of pixels at which one tap joins the input to the output.
// Output pixel output+i meets input pixel input+i*stride, for i up to count.
type tapRow struct{ tap, input, output, count int }

// tapRows yields every such row, in order of output line and then of tap.
func (s *ConvShape) tapRows() iter.Seq[tapRow] {
	d, h, w := &s.Axes[0], &s.Axes[1], &s.Axes[2]
	return func(yield func(tapRow) bool) {
		for line := range s.Batch * d.Output * h.Output {
			image, z, y := line/h.Output/d.Output, line/h.Output%d.Output, line%h.Output
			for tap := range s.Taps() {
				inZ := z*d.Stride + tap/w.Kernel/h.Kernel*d.Dilation - d.Pad
				inY := y*h.Stride + tap/w.Kernel%h.Kernel*h.Dilation - h.Pad
				xs := w.outputsOf(tap % w.Kernel)
				if inZ < 0 || inZ >= d.Input || inY < 0 || inY >= h.Input || xs.len() <= 0 {
					continue
				}
				inX := xs.first*w.Stride + tap%w.Kernel*w.Dilation - w.Pad
				input := ((image*d.Input+inZ)*h.Input+inY)*w.Input + inX
				if !yield(tapRow{tap, input, line*w.Output + xs.first, xs.len()}) {
					return
				}
			}
		}
	}
}
