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
		waiting[u] = len(u.Sources)
		if len(u.Sources) == 0 {
			picker.Add(u)
		}
	}
	sorted := make([]*Unit, 0, len(f.Units))
	for u := picker.Take(); u != nil; u = picker.Take() {
		sorted = append(sorted, u)
		for _, user := range u.Users {
			waiting[user]--
			if waiting[user] == 0 {
				picker.Add(user)
			}
		}
	}
	return sorted
}

// Queue is the Picker that takes the lowest ID first. The zero value is empty.
type Queue struct {
	// Rank, if set, has by ID what to compare in its place.
	Rank  []int
	units byRank
}

// Add implements Picker.
func (q *Queue) Add(u *Unit) {
	rank := u.ID
	if q.Rank != nil {
		rank = q.Rank[u.ID]
	}
	heap.Push(&q.units, ranked{u, rank})
}

// Take implements Picker.
func (q *Queue) Take() *Unit {
	if len(q.units) == 0 {
		return nil
	}
	first := q.units[0].unit
	heap.Pop(&q.units)
	return first
}

type ranked struct {
	unit *Unit
	rank int
}

type byRank []ranked

func (h byRank) Len() int           { return len(h) }
func (h byRank) Less(i, j int) bool { return h[i].rank < h[j].rank }
func (h byRank) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *byRank) Push(r any)        { *h = append(*h, r.(ranked)) }
func (h *byRank) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}
