package kit

import "github.com/gerun/gerun/tensor"

// AxisLines sees a tensor as outer*inner lines along one axis, whose elements lie inner apart.
type AxisLines struct{ Outer, Length, Inner int }

// LinesAlong returns the lines along an axis, or ends the running kernel if it is out of range.
func LinesAlong(shape tensor.Shape, axis int) AxisLines {
	outer, length, inner := SplitAtAxis(shape, AxisOf(axis, len(shape)))
	return AxisLines{outer, length, inner}
}

// Count is the number of lines.
func (l AxisLines) Count() int { return l.Outer * l.Inner }

// Start is the offset of a line's first element.
func (l AxisLines) Start(line int) int {
	if l.Inner == 1 {
		return line * l.Length
	}
	return line/l.Inner*l.Length*l.Inner + line%l.Inner
}

// ThroughLast joins the axis with all that follow it.
func (l AxisLines) ThroughLast() AxisLines { return AxisLines{l.Outer, l.Length * l.Inner, 1} }
