package streams

import (
	"slices"

	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/plan"
)

// planReleases says when each slot lets go of its buffer: after its last reader, or when a jump passes that reader.
// The buffer then serves a later task, and a loop's memory does not grow with its turns.
func (l *lane) planReleases() {
	filled, last := l.lifetimes()
	for slot, at := range last {
		if l.Constants[plan.Slot(slot)] == nil {
			l.Tasks[at].Release = append(l.Tasks[at].Release, plan.Slot(slot))
		}
	}
	var jumps []int // the forward jumps that pass the current task, outermost first
	for at := range l.Tasks {
		task := &l.Tasks[at]
		jumps = slices.DeleteFunc(jumps, func(jump int) bool { return l.Tasks[jump].Target <= at })
		for _, slot := range task.Release {
			for _, jump := range jumps {
				if filled[slot] < jump {
					l.Tasks[jump].Abandon = append(l.Tasks[jump].Abandon, slot)
				}
			}
		}
		if task.Kind == plan.Skip || task.Kind == plan.BeginLoop {
			jumps = append(jumps, at)
		}
		task.Spent = spentInputs(task)
	}
}

// lifetimes returns, by slot, the task that fills it and the last that needs it.
func (l *lane) lifetimes() (filled, last []int) {
	ends := map[*analysis.Frame]int{}
	filled, last = make([]int, l.Slots), slices.Repeat([]int{-1}, l.Slots)
	for at, task := range l.Tasks {
		if task.Kind == plan.EndLoop {
			ends[l.frames[at]] = at
		}
	}
	for at, task := range l.Tasks {
		for _, slot := range append(slices.Clip(task.Outputs), task.Token) {
			if slot != plan.NoSlot {
				filled[slot] = at
			}
		}
		if task.Kind == plan.EndLoop {
			continue // it only looks at the next turn's values
		}
		for _, slot := range slices.Concat(task.Inputs, task.Needs) {
			// What a loop reads from outside itself must last through all its turns.
			needed := at
			for frame := l.frames[at]; frame.Depth > l.scopes[slot].Depth; frame = frame.Parent {
				needed = ends[frame]
			}
			last[slot] = max(last[slot], needed)
		}
	}
	for slot, at := range last {
		if at < 0 {
			last[slot] = filled[slot]
		}
	}
	return filled, last
}

// spentInputs marks the inputs that a task is the last to read, and reads only once.
func spentInputs(task *plan.Task) (spent uint64) {
	for i, slot := range task.Inputs[:min(len(task.Inputs), 64)] {
		if slices.Contains(task.Release, slot) && slices.Index(task.Inputs, slot) == i && !slices.Contains(task.Inputs[i+1:], slot) {
			spent |= 1 << i
		}
	}
	return spent
}
