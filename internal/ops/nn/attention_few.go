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

// runFew attends with all the queries of some heads that share their keys and values. The keys are the left operand of the
// first product, so that they are read once, where they lie, and it is the few queries that are packed.
func (a *attentionKernel) runFew(firstHead int) {
	heads, perHead, size, keys, width := a.heads(), a.q.rows(), a.k.rows(), a.k.columns(), a.v.columns()
	rows := a.together * perHead
	buffer := borrowScores(size*fewQueries + 2*rows*keys + rows*width)
	defer scoreBuffers.Put(buffer)
	queries, rest := (*buffer)[:size*fewQueries], (*buffer)[size*fewQueries:]
	byKey, scores, mixed := rest[:rows*keys], rest[rows*keys:][:rows*keys], rest[2*rows*keys:]

	clear(queries)
	for row := range rows {
		for i, x := range a.q.from(heads, firstHead+row/perHead, row%perHead)[:size] {
			queries[i*fewQueries+row] = x
		}
	}
	a.multiply(&kernels.Product{
		Rows: keys, Depth: size, Columns: rows, C: byKey, CStride: rows,
		A: kernels.Matrix{Data: a.k.from(heads, firstHead, 0), Stride: max(a.k.strides[a.k.rank-1], size)}, B: kernels.Matrix{Data: queries, Stride: fewQueries},
	})
	kernels.Transpose(scores, keys, byKey, rows, keys, rows)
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
