// Package plan is a plan as the actors run it: tasks that work on slots. Package streams writes it, and shows users
// only its outline, so that the rest can change.
package plan

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Plan is never changed once made.
type Plan struct {
	Streams []*Stream
	Events  []Event
	Joins   []Join
	Inputs  []Input
	Outputs []graph.Output
	// Ends says that the plan reads an iterator, whose data may end.
	Ends bool
	// Changes says that a run has effects besides its outputs, so that it cannot be repeated unnoticed.
	Changes bool
}

// Input converts to a streams.Input.
type Input struct {
	Name     string
	Desc     graph.Desc
	Optional bool
}

// Event is a message from one stream to another, by their indexes. Each signal of it meets one wait: both tasks are in the
// same loop and the same branch. It is not sent again before that wait has passed.
type Event struct {
	From, To int
	// Name is the node or tensor that it announces.
	Name string
	// Slot receives what it carries. NoSlot means that it only orders the streams.
	Slot Slot
	// Desc describes the tensor that it carries, so that one from another process can be checked.
	Desc graph.Desc
}

// Join is a group of merges that the StreamMerge actor settles together.
type Join struct {
	// Stream and Task locate the Activate task, which gets the results.
	Stream, Task int
	// Parts is how many streams send inputs: that one, and each that has a Contribute task for the join.
	Parts int
	// Copied says that the inputs go by way of the MemcpyAsync actor, since some merge needs it.
	Copied bool
}

// StreamKind says which actor runs a stream.
type StreamKind string

const (
	// ComputeStream is a Stream actor that runs kernels.
	ComputeStream StreamKind = "compute"
	// FetchStream is a Stream actor that reads an iterator.
	FetchStream StreamKind = "fetch"
	// CopyStream is a MemcpyAsync actor.
	CopyStream StreamKind = "copy"
	// EndStream is an EndOfSequence actor.
	EndStream StreamKind = "end"
)

// Stream is tasks that run in order, on slots of its own.
type Stream struct {
	Name string
	Kind StreamKind
	// Device counts from zero, in a plan that is cut over several.
	Device int
	// Peer marks the CopyStream that takes tensors from its device to the others.
	Peer bool
	// Far marks a stream that runs in another process.
	Far   bool
	Tasks []Task
	Slots int
	// Constants are in their slots from the start, and stay there.
	Constants map[Slot]*tensor.Tensor
}

// Slot is a stream's place for one tensor, or for a token that says a node ran. An empty slot is dead.
type Slot int32

// NoSlot stands for a value that nothing reads.
const NoSlot Slot = -1

// TaskKind says what a task does.
type TaskKind uint8

const (
	// Compute runs Kernel.
	Compute TaskKind = iota
	// Forward passes each input on to the output of the same index.
	Forward
	// Feed gives the plan's input Index, or else the task's own input.
	Feed
	// Fresh gives a copy of its input.
	Fresh
	// Switch sets Token if its input equals Side.
	Switch
	// Skip jumps to Target if its input, the token of a Switch, is dead.
	Skip
	// BeginLoop jumps to Target, past the loop, if one of its inputs is dead.
	BeginLoop
	// EndLoop jumps back to Target if one of Needs, the loop's next values, is live.
	EndLoop
	// Activate sends its inputs to the StreamMerge actor for join Index, and waits for the results of Merges.
	Activate
	// Contribute is the StreamActive of a branch on another stream than its merge. It sends its inputs for join Index, and
	// goes on. Each task of a join has all the join's inputs, and those that another stream sends are dead in it.
	Contribute
	// Select is Activate on the stream itself, for a Merge that stays a Merge.
	Select
	// Signal sends event Index, with its input if it has one.
	Signal
	// Wait waits for event Index.
	Wait
	// Copy is the task of a CopyStream.
	Copy
	// Gate is the task of an EndStream.
	Gate
	// Deliver hands its inputs to the caller.
	Deliver
)

func (k TaskKind) String() string {
	return [...]string{
		"compute", "forward", "feed", "fresh", "switch", "skip", "begin-loop", "end-loop",
		"activate", "contribute", "select", "signal", "wait", "copy", "gate", "deliver",
	}[k]
}

// Task is one step of a stream. Unless its kind says otherwise, it does nothing when one of Inputs or Needs is dead.
type Task struct {
	Kind TaskKind
	// Side is for Switch, and Widen is the Spec.Widen of Kernel's op.
	Side, Widen bool
	// Token is set when the task has run.
	Token                  Slot
	Inputs, Needs, Outputs []Slot
	// Release lists the slots to empty after the task, whether it ran or not; for EndLoop, after the last turn.
	Release []Slot
	// Spent has bit i set if Kernel may overwrite input i.
	Spent  uint64
	Kernel op.Kernel

	// Index is the input for Feed, the event for Signal and Wait, and the join for Activate and Contribute.
	Index int
	// Target is the task that a jump leads to. Abandon lists the slots that the tasks jumped over would have released.
	Target  int
	Abandon []Slot
	// Activates lists the events with which BeginLoop and EndLoop tell the loop's other streams whether a turn follows.
	Activates []int
	Merges    []Merge

	// Node describes the graph's node. It is nil for tasks that the planner added.
	Node *Node
}

// Merge is one merge of an Activate or Select task.
type Merge struct {
	Node *Node
	// Its inputs are the task's [From:To].
	From, To            int
	Value, Index, Token Slot
	// Copied says that its inputs go through the MemcpyAsync actor.
	Copied bool
}

// TaskOf returns the Activate task of a join.
func (p *Plan) TaskOf(join int) *Task {
	return &p.Streams[p.Joins[join].Stream].Tasks[p.Joins[join].Task]
}

// LaneNames names the plan's actors: those of its streams, and the two that serve its merges.
func (p *Plan) LaneNames() []string {
	var names []string
	for _, s := range p.Streams {
		names = append(names, s.Name)
	}
	return append(names, "MemcpyAsync", "StreamMerge")
}

// Label converts to a streams.Node.
type Label struct {
	Name, Op string
	Origins  []graph.Origin
}

// Node is what a plan remembers of a node. It holds no weights.
type Node struct {
	Label
	// InputNames are the model's names for its inputs, or "" where there is none.
	InputNames []string
	// Value is the model's name for the node's output, in a graph that was compiled to keep its values.
	Value string
	// Computes is the op of a Compute task, before it was prepared.
	Computes op.Op
}

// NodeFor describes a node that no model has.
func NodeFor(name, op string) *Node {
	return &Node{Label: Label{Name: name, Op: op, Origins: []graph.Origin{{Name: name, Op: op}}}}
}

// FirstNode is the task's node, or that of its first merge.
func (t *Task) FirstNode() *Node {
	if len(t.Merges) > 0 {
		return t.Merges[0].Node
	}
	return t.Node
}
