package kernels

// Box is the low end along each of two axes, then the high ends, then the area.
type Box [5]float32

// Overlap is the intersection over the union, or 0 if the boxes share no area.
func (a *Box) Overlap(b *Box) float32 {
	if b[0] >= a[2] || b[2] <= a[0] || b[1] >= a[3] || b[3] <= a[1] {
		return 0
	}
	common := float32(max(min(a[2], b[2])-max(a[0], b[0]), 0) * max(min(a[3], b[3])-max(a[1], b[1]), 0))
	if !(common > 0) {
		return 0
	}
	return common / (a[4] + b[4] - common)
}

// Boxes is a list of boxes, kept so that many can be compared at once.
type Boxes struct {
	values []float32 // [groups][members of a Box][boxGroup], with empty boxes to fill the last group
	count  int
}

const (
	boxGroup     = 16
	boxGroupSize = boxGroup * len(Box{})
)

// BoxesRoom is the number of values that a list of that many boxes needs.
func BoxesRoom(count int) int { return (count + boxGroup - 1) / boxGroup * boxGroupSize }

// NewBoxes returns an empty list in the given memory.
func NewBoxes(room []float32) Boxes { return Boxes{values: room[:0:len(room)]} }

// Clear empties the list.
func (l *Boxes) Clear() { l.values, l.count = l.values[:0], 0 }

// Add appends a box.
func (l *Boxes) Add(b *Box) {
	if end := len(l.values); l.count%boxGroup == 0 {
		l.values = l.values[:end+boxGroupSize]
		clear(l.values[end:])
	}
	for i, v := range b {
		l.values[len(l.values)-boxGroupSize+i*boxGroup+l.count%boxGroup] = v
	}
	l.count++
}

// AnyOverlaps reports whether b's Overlap with any box of the list is above the threshold, which is not negative.
func (l *Boxes) AnyOverlaps(b *Box, threshold float32) bool {
	if found, ok := l.anyOverlapsVector(b, threshold); ok {
		return found
	}
	for i := range l.count {
		at := l.values[i/boxGroup*boxGroupSize+i%boxGroup:]
		if b.Overlap(&Box{at[0], at[boxGroup], at[2*boxGroup], at[3*boxGroup], at[4*boxGroup]}) > threshold {
			return true
		}
	}
	return false
}
