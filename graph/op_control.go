package graph

// Switch passes input 0 to output 1 if input 1 is true, and else to output 0. The other output is dead.
type Switch struct{}

// Spec implements Op.
func (Switch) Spec() Spec { return Spec{Name: "Switch", Inputs: 2, Outputs: 2} }

// Merge gives its first live input and that input's index. It ignores dead control inputs.
// The Merge of a loop variable has the loop's NextIteration among its inputs.
type Merge struct {
	// MultiBatch marks a Merge that joins the branches of a lowered Case.
	MultiBatch bool
}

// Spec implements Op.
func (Merge) Spec() Spec { return Spec{Name: "Merge", Inputs: 1, Optional: Many, Outputs: 2} }

// Enter takes a value into the loop named Frame: for the first turn, or for all if Invariant.
type Enter struct {
	Frame     string
	Invariant bool
}

// Spec implements Op.
func (Enter) Spec() Spec { return Spec{Name: "Enter", Inputs: 1, Outputs: 1} }

// Exit takes a value out of a loop, in the turn in which it is live.
type Exit struct{}

// Spec implements Op.
func (Exit) Spec() Spec { return Spec{Name: "Exit", Inputs: 1, Outputs: 1} }

// NextIteration takes a value to the loop's next turn. The loop ends when all of them are dead.
type NextIteration struct{}

// Spec implements Op.
func (NextIteration) Spec() Spec { return Spec{Name: "NextIteration", Inputs: 1, Outputs: 1} }

// StreamSwitch is live when its input equals Side. A stream jumps over the nodes that it controls when it is not.
type StreamSwitch struct{ Side bool }

// Spec implements Op.
func (StreamSwitch) Spec() Spec { return Spec{Name: "StreamSwitch", Inputs: 1} }

// StreamMerge is a Merge that the StreamMerge actor carries out.
type StreamMerge struct{}

// Spec implements Op.
func (StreamMerge) Spec() Spec {
	return Spec{Name: "StreamMerge", Inputs: 1, Optional: Many, Outputs: 2}
}

// StreamActive wakes the StreamMerge that it controls, once a branch has delivered its value.
type StreamActive struct{}

// Spec implements Op.
func (StreamActive) Spec() Spec { return Spec{Name: "StreamActive"} }

// MemcpyAsync has the copy engine move N tensors. It copies those whose memory the host will reuse, and hands the others over.
type MemcpyAsync struct{ N int }

// Spec implements Op.
func (o MemcpyAsync) Spec() Spec { return Spec{Name: "MemcpyAsync", Inputs: o.N, Outputs: o.N} }

// MemcpyAddrAsync passes a tensor's address on, and never copies.
type MemcpyAddrAsync struct{}

// Spec implements Op.
func (MemcpyAddrAsync) Spec() Spec { return Spec{Name: "MemcpyAddrAsync", Inputs: 1, Outputs: 1} }

// EndOfSequence lets the nodes that it controls run once its input, an iterator's element, has come.
// If the data ends instead, it ends the run.
type EndOfSequence struct{}

// Spec implements Op.
func (EndOfSequence) Spec() Spec { return Spec{Name: "EndOfSequence", Inputs: 1, Effect: Stateful} }

// IsMerge reports whether n is a Merge or a StreamMerge.
func IsMerge(n *Node) bool { return Is[Merge](n) || Is[StreamMerge](n) }
