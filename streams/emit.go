package streams

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/plan"
)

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
		b.lane.Tasks[b.skips[last]].Target = len(b.lane.Tasks)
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

func (b *branches) add(tasks []guardedTask) {
	for _, t := range tasks {
		b.enter(t.guard)
		b.lane.add(b.frame, t.Task)
	}
}

// emitAll writes the lane's tasks.
func (l *lane) emitAll() error {
	if err := l.emitShared(l.planner.Root, map[*graph.Node]bool{}); err != nil {
		return err
	}
	return l.emitFrame(l.planner.Root)
}

// emitShared starts the lane with its own copy of each input and handle that it reads.
func (l *lane) emitShared(frame *analysis.Frame, emitted map[*graph.Node]bool) error {
	for _, at := range l.planner.track(frame, l).places {
		if at.Loop != nil {
			if err := l.emitShared(at.Loop, emitted); err != nil {
				return err
			}
			continue
		}
		if l.planner.laneOf(at.Unit) != l {
			continue
		}
		for _, p := range at.inputs() {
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
	return nil
}

// emitFrame writes the lane's part of the root graph, or of one turn of a loop.
func (l *lane) emitFrame(frame *analysis.Frame) error {
	track, open := l.planner.track(frame, l), &branches{lane: l, frame: frame}
	for _, at := range track.places {
		open.add(at.waits)
		open.enter(at.Guard)
		if err := l.emit(at.step); err != nil {
			return err
		}
		open.add(at.signals)
	}
	open.add(track.end.waits)
	open.enter(nil)
	return nil
}

func (l *lane) emit(s step) error {
	if err := l.planner.ctx.Err(); err != nil {
		return err
	}
	switch {
	case s.Loop != nil && l.planner.laneOf(s.Unit) == l:
		return l.emitLoop(s.Loop)
	case s.Loop != nil:
		return l.emitLoopAsGuest(s.Loop)
	case s.merges != nil:
		l.emitMerges(s)
		return nil
	default:
		task, err := l.taskFor(s.Node)
		l.add(s.Frame, task)
		return err
	}
}

// emitLoop writes a loop on its home, which decides whether each turn happens.
func (l *lane) emitLoop(loop *analysis.Frame) error {
	turns := l.planner.loops[loop].turns
	begin := plan.Task{Kind: plan.BeginLoop, Token: plan.NoSlot, Activates: turns}
	for _, enter := range loop.Enters {
		begin.Inputs = append(begin.Inputs, l.slot(value{enter, 0}))
	}
	at := l.add(loop.Parent, begin)
	if err := l.emitFrame(loop); err != nil {
		return err
	}
	end := plan.Task{Kind: plan.EndLoop, Token: plan.NoSlot, Activates: turns, Target: at + 1}
	for _, u := range loop.Units {
		if u.Loop == nil && graph.Is[graph.NextIteration](u.Node) {
			end.Needs = append(end.Needs, l.slot(value{u.Node, 0}))
		}
	}
	l.add(loop, end)
	l.Tasks[at].Target = len(l.Tasks)
	return nil
}

// emitLoopAsGuest writes a loop on another of its streams, which hears from the home before each turn.
func (l *lane) emitLoopAsGuest(loop *analysis.Frame) error {
	shared := l.planner.loops[loop]
	event := shared.turns[slices.Index(shared.guests, l)]
	turn := []plan.Slot{l.planner.plan.Events[event].Slot}
	wait := plan.Task{Kind: plan.Wait, Token: plan.NoSlot, Index: event, Outputs: turn}
	at := l.add(loop.Parent, wait, plan.Task{Kind: plan.BeginLoop, Token: plan.NoSlot, Inputs: turn})
	if err := l.emitFrame(loop); err != nil {
		return err
	}
	l.add(loop, wait, plan.Task{Kind: plan.EndLoop, Token: plan.NoSlot, Needs: turn, Target: at + 1})
	l.Tasks[at].Target = len(l.Tasks)
	return nil
}

// emitMerges writes the lane's task for a group of merges: the one that gets their results, or one that only sends inputs.
func (l *lane) emitMerges(s step) {
	join := l.planner.joins[s.Unit]
	task, nothing := plan.Task{Kind: plan.Activate, Token: plan.NoSlot, Index: join.index}, l.newSlot(s.Frame)
	for i, p := range s.inputs() {
		if join.senders[i] == l {
			task.Inputs = append(task.Inputs, l.input(p))
		} else {
			task.Inputs = append(task.Inputs, nothing)
		}
	}
	if l.planner.laneOf(s.Unit) != l {
		task.Kind, task.Node = plan.Contribute, describe(s.Node)
		l.add(s.Frame, task)
		return
	}
	planned, from := &l.planner.plan.Joins[join.index], 0
	for _, u := range s.merges {
		merge := l.mergeFor(u.Node, from)
		task.Merges, from = append(task.Merges, merge), merge.To
		planned.Copied = planned.Copied || merge.Copied
		for _, slot := range []plan.Slot{merge.Value, merge.Index, merge.Token} {
			if slot != plan.NoSlot {
				task.Outputs = append(task.Outputs, slot)
			}
		}
	}
	if graph.Is[graph.Merge](s.Node) {
		task.Kind = plan.Select
	}
	planned.Task = l.add(s.Frame, task)
}

func (l *lane) mergeFor(n *graph.Node, from int) plan.Merge {
	merge := plan.Merge{
		Node: describe(n), From: from, To: from + len(n.Inputs()), Value: l.slot(value{n, 0}), Index: plan.NoSlot, Token: l.token(n),
		Copied: slices.ContainsFunc(n.Inputs(), func(p graph.Port) bool { return servesMerge(p.Node) && graph.Is[graph.MemcpyAsync](p.Node) }),
	}
	if len(n.Out(1).Users()) > 0 {
		merge.Index = l.slot(value{n, 1})
	}
	return merge
}
