package analysis

import "container/heap"

// Picker chooses which of the units that are ready runs next.
type Picker interface {
	// Add offers a unit whose sources have all been taken.
	Add(u *Unit)
	// Take removes one of the units offered, or returns nil if there is none.
	Take() *Unit
}

// Sort returns the frame's units with each after its sources, and otherwise as the picker prefers.
func (f *Frame) Sort(picker Picker) []*Unit {
	waiting := make(map[*Unit]int, len(f.Units))
	for _, u := range f.Units {
		if waiting[u] = len(u.Sources); len(u.Sources) == 0 {
			picker.Add(u)
		}
	}
	sorted := make([]*Unit, 0, len(f.Units))
	for u := picker.Take(); u != nil; u = picker.Take() {
		sorted = append(sorted, u)
		for _, user := range u.Users {
			if waiting[user]--; waiting[user] == 0 {
				picker.Add(user)
			}
		}
	}
	return sorted
}

// Queue is the Picker that takes the lowest ID first. The zero value is empty.
type Queue struct{ units byID }

// Add implements Picker.
func (q *Queue) Add(u *Unit) { heap.Push(&q.units, u) }

// Take implements Picker.
func (q *Queue) Take() *Unit {
	if len(q.units) == 0 {
		return nil
	}
	first := q.units[0]
	heap.Pop(&q.units)
	return first
}

type byID []*Unit

func (h byID) Len() int           { return len(h) }
func (h byID) Less(i, j int) bool { return h[i].ID < h[j].ID }
func (h byID) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *byID) Push(u any)        { *h = append(*h, u.(*Unit)) }
func (h *byID) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}
