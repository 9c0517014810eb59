package nn

import "github.com/gerun/gerun/internal/kernels"

// fewQueries is the most rows that are attended to as a decoder's next token is. It is a whole number of any CPU's vectors.
const fewQueries = 16

// sharers returns how many heads' queries read each head of keys in one go, or zero if they are too many for that.
func (a *attentionKernel) sharers() int {
	if a.q.rows() > fewQueries || a.k.strides[a.k.rank-2] != 1 || a.q.strides[a.q.rank-1] > 1 {
		return 0
	}
	sharers := 1
	for n := 2; n*a.q.rows() <= fewQueries; n++ {
		if a.k.repeats%n == 0 && a.v.repeats%n == 0 {
			sharers = n
		}
	}
	return sharers
}

// runFew attends with all the queries of some heads that share their keys and values, which are read once, where they lie.
func (a *attentionKernel) runFew(firstHead int) {
	heads, perHead, size, keys, width := a.heads(), a.q.rows(), a.k.rows(), a.k.columns(), a.v.columns()
	rows := a.together * perHead
	buffer := borrowScores(rows*(size+keys+width) + size*fewQueries + rows*keys)
	defer scoreBuffers.Put(buffer)
	queries, rest := (*buffer)[:rows*size], (*buffer)[rows*size:]
	scores, mixed, spare := rest[:rows*keys], rest[rows*keys:][:rows*width], rest[rows*(keys+width):]

	for row := range rows {
		copy(queries[row*size:][:size], a.q.from(heads, firstHead+row/perHead, row%perHead))
	}
	a.score(&kernels.Dots{
		Count: rows, Rows: keys, Depth: size, Vectors: queries, Results: scores,
		Matrix: a.k.from(heads, firstHead, 0), Stride: max(a.k.strides[a.k.rank-1], size),
	}, spare)
	for head := range a.together {
		a.weigh(scores[head*perHead*keys:][:perHead*keys], firstHead+head, 0)
	}
	a.multiply(&kernels.Product{
		Rows: rows, Depth: keys, Columns: width, A: kernels.Matrix{Data: scores, Stride: keys}, B: a.v.matrix(heads, firstHead, 0), C: mixed, CStride: width,
	})
	for row := range rows {
		copy(a.y.from(heads, firstHead+row/perHead, row%perHead)[:width], mixed[row*width:])
	}
}

// score multiplies the queries by the keys. In a product the keys are the left operand, so that it is the few queries that are packed.
func (a *attentionKernel) score(d *kernels.Dots, spare []float32) {
	if d.BeatsProduct() {
		d.Run()
		return
	}
	queries, byKey := spare[:d.Depth*fewQueries], spare[d.Depth*fewQueries:]
	clear(queries)
	kernels.Transpose(queries, fewQueries, d.Vectors, d.Depth, d.Count, d.Depth)
	a.multiply(&kernels.Product{
		Rows: d.Rows, Depth: d.Depth, Columns: d.Count, C: byKey, CStride: d.Count,
		A: kernels.Matrix{Data: d.Matrix, Stride: d.Stride}, B: kernels.Matrix{Data: queries, Stride: fewQueries},
	})
	kernels.Transpose(d.Results, d.Rows, byKey, d.Count, d.Rows, d.Count)
}
