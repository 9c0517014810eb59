package streams

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/tensor"
)

// lane is a stream being planned.
type lane struct {
	*plan.Stream
	planner *planner
	index   int
	places  []*place
	free    float64 // estimated time at which its last place finishes
	clock   []int

	slots  map[value]plan.Slot
	scopes []*analysis.Frame // by slot: the frame in one turn of which it is filled and emptied
	frames []*analysis.Frame // by task
	// lastBatch is the batch of the latest task, if that is a merge which others may join.
	lastBatch int
}

func (p *planner) addLane(name string, kind plan.StreamKind) *lane {
	l := &lane{
		Stream:  &plan.Stream{Name: name, Kind: kind, Constants: map[plan.Slot]*tensor.Tensor{}},
		planner: p, index: len(p.lanes), slots: map[value]plan.Slot{},
	}
	p.lanes = append(p.lanes, l)
	return l
}

func (l *lane) slot(v value) plan.Slot {
	slot, ok := l.slots[v]
	if !ok {
		scope := l.planner.OutputFrame(v.node)
		if enter, ok := v.node.Op.(graph.Enter); ok && enter.Invariant {
			scope = scope.Parent
		}
		slot = l.newSlot(scope)
		l.slots[v] = slot
	}
	return slot
}

func (l *lane) newSlot(scope *analysis.Frame) plan.Slot {
	l.scopes = append(l.scopes, scope)
	l.Slots++
	return plan.Slot(l.Slots - 1)
}

func (l *lane) add(frame *analysis.Frame, tasks ...plan.Task) int {
	for _, task := range tasks {
		l.Tasks, l.frames, l.lastBatch = append(l.Tasks, task), append(l.frames, frame), 0
	}
	return len(l.Tasks) - 1
}

// branches tracks the Skip tasks of one frame whose ends are not yet known.
type branches struct {
	lane  *lane
	frame *analysis.Frame
	guard *analysis.Guard // nil when none is open
	skips []int
}

// enter makes the tasks that follow run only under guard, or with nil, always.
func (b *branches) enter(guard *analysis.Guard) {
	for len(b.skips) > 0 && (guard == nil || !guard.Within(b.guard)) {
		last := len(b.skips) - 1
		b.lane.Tasks[b.skips[last]].Target, b.lane.lastBatch = len(b.lane.Tasks), 0
		b.guard, b.skips = b.guard.Parent, b.skips[:last]
	}
	if guard != nil && guard.Depth > len(b.skips) {
		for _, gate := range guard.Switches()[len(b.skips):] {
			token := b.lane.slot(value{gate.Node, tokenIndex})
			b.skips = append(b.skips, b.lane.add(b.frame, plan.Task{Kind: plan.Skip, Token: plan.NoSlot, Inputs: []plan.Slot{token}}))
		}
		b.guard = guard
	}
}

// emitAll writes the lane's tasks. Events stay outside its branches, since each is sent once whichever way those go.
func (l *lane) emitAll() error {
	root := l.planner.Root
	if err := l.emitShared(); err != nil {
		return err
	}
	open := &branches{lane: l, frame: root}
	var signals []plan.Task
	for _, at := range l.places {
		if len(at.waits) > 0 || at.Guard.Depth == 0 {
			open.enter(nil)
			l.add(root, append(signals, at.waits...)...)
			signals = nil
		}
		if err := l.emit(open, at.step); err != nil {
			return err
		}
		signals = append(signals, at.signals...)
	}
	open.enter(nil)
	l.add(root, signals...)
	return nil
}

// emitShared starts the lane with its own copy of each input and handle that it reads.
func (l *lane) emitShared() error {
	emitted := map[*graph.Node]bool{}
	for _, at := range l.places {
		for _, n := range at.Nodes() {
			for _, p := range n.Inputs() {
				if source := valueAt(p).node; everywhere(source) && !graph.Is[graph.Const](source) && !emitted[source] {
					emitted[source] = true
					task, err := l.taskFor(source)
					if err != nil {
						return err
					}
					l.add(l.planner.Root, task)
				}
			}
		}
	}
	return nil
}

func (l *lane) emit(open *branches, s step) error {
	if err := l.planner.ctx.Err(); err != nil {
		return err
	}
	open.enter(s.Guard)
	switch {
	case s.Loop != nil:
		return l.emitLoop(s.Loop)
	case graph.IsMerge(s.Node):
		l.emitMerge(s)
		return nil
	default:
		task, err := l.taskFor(s.Node)
		l.add(s.Frame, task)
		return err
	}
}

func (l *lane) emitLoop(loop *analysis.Frame) error {
	begin, end := plan.Task{Kind: plan.BeginLoop, Token: plan.NoSlot}, plan.Task{Kind: plan.EndLoop, Token: plan.NoSlot}
	for _, enter := range loop.Enters {
		begin.Inputs = append(begin.Inputs, l.slot(value{enter, 0}))
	}
	at := l.add(loop.Parent, begin)
	end.Target = at + 1
	open := &branches{lane: l, frame: loop}
	for _, s := range order(loop) {
		if err := l.emit(open, s); err != nil {
			return err
		}
		if s.Loop == nil && graph.Is[graph.NextIteration](s.Node) {
			end.Needs = append(end.Needs, l.slot(value{s.Node, 0}))
		}
	}
	open.enter(nil)
	l.add(loop, end)
	l.Tasks[at].Target = len(l.Tasks)
	return nil
}

func (l *lane) emitMerge(s step) {
	n, kind := s.Node, plan.Activate
	if graph.Is[graph.Merge](n) {
		kind = plan.Select
	}
	if l.lastBatch != s.batch || l.Tasks[len(l.Tasks)-1].Kind != kind {
		l.add(s.Frame, plan.Task{Kind: kind, Token: plan.NoSlot})
	}
	l.lastBatch = s.batch
	merge := plan.Merge{
		Node: describe(n), Width: len(n.Inputs()), Value: l.slot(value{n, 0}), Index: plan.NoSlot, Token: l.token(n),
		Copied: slices.ContainsFunc(n.Inputs(), func(p graph.Port) bool { return servesMerge(p.Node) && graph.Is[graph.MemcpyAsync](p.Node) }),
	}
	if len(n.Out(1).Users()) > 0 {
		merge.Index = l.slot(value{n, 1})
	}
	task := &l.Tasks[len(l.Tasks)-1]
	task.Merges = append(task.Merges, merge)
	for _, p := range n.Inputs() {
		task.Inputs = append(task.Inputs, l.input(p))
	}
	for _, slot := range []plan.Slot{merge.Value, merge.Index, merge.Token} {
		if slot != plan.NoSlot {
			task.Outputs = append(task.Outputs, slot)
		}
	}
}
