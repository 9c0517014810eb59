package plan

import "iter"

// Guards yields the index of each task, with the tokens of the Skip tasks that may jump over it. The slice is reused.
func (s *Stream) Guards() iter.Seq2[int, []Slot] {
	return func(yield func(int, []Slot) bool) {
		var tokens []Slot
		var ends []int
		for at := range s.Tasks {
			for len(ends) > 0 && ends[len(ends)-1] <= at {
				tokens, ends = tokens[:len(ends)-1], ends[:len(ends)-1]
			}
			if !yield(at, tokens) {
				return
			}
			if task := &s.Tasks[at]; task.Kind == Skip {
				tokens, ends = append(tokens, task.Inputs[0]), append(ends, task.Target)
			}
		}
	}
}
