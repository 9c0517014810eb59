package gerun

import "github.com/gerun/gerun/passes"

// Pin holds the model's nodes whose names match a pattern on one compute stream of their device, counted from zero.
// A * in the pattern matches any text. A pin also holds for the node that a match is fused into, and inside loops and
// branches. Where several match a node, the first wins. One that matches nothing fails Compile.
func Pin(pattern string, stream int) Option {
	return func(s *settings) { s.passes.Pins = append(s.passes.Pins, passes.Pin{Pattern: pattern, Stream: stream}) }
}

// CutAt says where a graph goes on from one device to the next. What the first tensor needs runs on device 0,
// what only the second needs on device 1, and so on; the rest runs on the last. Without it, a device description
// with several devices has the graph cut into stages that take about as long as each other.
func CutAt(tensors ...string) Option {
	return func(s *settings) { s.passes.Cuts = append(s.passes.Cuts, tensors...) }
}
