package integer

import "slices"

// row asks for one row of x times several whole panels, which have as many steps as each other. Such a product takes its
// weights as fast as memory gives them, and memory gives about half as much again to several streams as to one.
type row struct {
	x           []byte
	panels      []panel // isa.streams of them
	sums, start []int32
}

func rowSumsGo(r *row) {
	for i := range r.panels {
		at := i * len(r.panels[i].weights) / (r.panels[i].steps * stepDepth)
		r.panels[i].addUp(r.sums[at:], r.start[at:], r.x)
	}
}

// multiplyRow sets sums to x times the panels, plus start.
func (w *workspace) multiplyRow(set *isa, sums, start []int32, x []byte, panels []panel) {
	for i := 0; i < len(panels); {
		at, some := i*set.panelColumns(), panels[i:min(i+set.streams, len(panels))]
		unlike := func(p panel) bool { return p.steps != some[0].steps || p.vectors != set.vectors }
		if len(some) == set.streams && set.rowSums != nil && !slices.ContainsFunc(some, unlike) {
			w.row = row{x, some, sums[at:], start[at:]}
			set.rowSums(&w.row)
			i += set.streams
		} else {
			w.tile.multiply(set, sums[at:], start[at:], x, 0, 1, &panels[i])
			i++
		}
	}
}
