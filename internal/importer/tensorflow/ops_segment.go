package tensorflow

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
)

func init() {
	family := table{"SegmentMean": direct(indexing.Segment{How: indexing.UpdateAdd, Scale: indexing.ScaleByCount, Sorted: true})}
	for name, how := range map[string]indexing.Update{"Sum": indexing.UpdateAdd, "Prod": indexing.UpdateMul, "Min": indexing.UpdateMin, "Max": indexing.UpdateMax} {
		family["Segment"+name] = direct(indexing.Segment{How: how, Sorted: true})
		family["Segment"+name+"V2"] = direct(indexing.Segment{How: how, Sorted: true}, "Tnumsegments")
		family["UnsortedSegment"+name] = direct(indexing.Segment{How: how}, "Tnumsegments")
	}
	for name, scale := range map[string]indexing.SegmentScale{"Sum": indexing.ScaleNone, "Mean": indexing.ScaleByCount, "SqrtN": indexing.ScaleByRootOfCount} {
		family["SparseSegment"+name] = sparseSegment(scale)
		family["SparseSegment"+name+"WithNumSegments"] = sparseSegment(scale)
		family["SparseSegment"+name+"Grad"] = sparseSegmentGrad(scale)
	}
	register(family)
}

// sparseSegment has the inputs data, indices, ids, and perhaps the number of segments.
func sparseSegment(scale indexing.SegmentScale) mapping {
	return func(n *node) []graph.Port {
		n.Ignore("Tsegmentids", "Tnumsegments", "sparse_gradient")
		rows := n.Add(indexing.Gather{NoNegative: true}, n.In(0), n.In(1))
		return n.Emit(indexing.Segment{How: indexing.UpdateAdd, Scale: scale, Sorted: true}, rows, n.In(2), n.Optional(3))
	}
}

// sparseSegmentGrad has the inputs gradient, indices, ids, and the number of the data's rows.
func sparseSegmentGrad(scale indexing.SegmentScale) mapping {
	return func(n *node) []graph.Port {
		n.Ignore("Tsegmentids")
		sum, gather, ids := indexing.Segment{How: indexing.UpdateAdd}, indexing.Gather{NoNegative: true}, n.In(2)
		shares := n.Add(gather, n.In(0), ids)
		if scale != indexing.ScaleNone {
			divisors := n.Add(sum, n.Add(array.FillLike{Ones: true}, shares), ids)
			if scale == indexing.ScaleByRootOfCount {
				divisors = n.Unary(elementwise.Sqrt, divisors)
			}
			shares = n.Binary(elementwise.Div, shares, n.Add(gather, divisors, ids))
		}
		return n.Emit(sum, shares, n.In(1), n.In(3))
	}
}
