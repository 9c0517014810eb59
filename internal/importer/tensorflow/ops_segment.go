package tensorflow

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops"
)

func init() {
	family := table{"SegmentMean": direct(ops.Segment{How: ops.UpdateAdd, Scale: ops.ScaleByCount, Sorted: true})}
	for name, how := range map[string]ops.Update{"Sum": ops.UpdateAdd, "Prod": ops.UpdateMul, "Min": ops.UpdateMin, "Max": ops.UpdateMax} {
		family["Segment"+name] = direct(ops.Segment{How: how, Sorted: true})
		family["Segment"+name+"V2"] = direct(ops.Segment{How: how, Sorted: true}, "Tnumsegments")
		family["UnsortedSegment"+name] = direct(ops.Segment{How: how}, "Tnumsegments")
	}
	for name, scale := range map[string]ops.SegmentScale{"Sum": ops.ScaleNone, "Mean": ops.ScaleByCount, "SqrtN": ops.ScaleByRootOfCount} {
		family["SparseSegment"+name] = sparseSegment(scale)
		family["SparseSegment"+name+"WithNumSegments"] = sparseSegment(scale)
		family["SparseSegment"+name+"Grad"] = sparseSegmentGrad(scale)
	}
	register(family)
}

// sparseSegment has the inputs data, indices, ids, and perhaps the number of segments.
func sparseSegment(scale ops.SegmentScale) mapping {
	return func(n *node) []graph.Port {
		n.Ignore("Tsegmentids", "Tnumsegments", "sparse_gradient")
		rows := n.Add(ops.Gather{NoNegative: true}, n.In(0), n.In(1))
		return n.Emit(ops.Segment{How: ops.UpdateAdd, Scale: scale, Sorted: true}, rows, n.In(2), n.Optional(3))
	}
}

// sparseSegmentGrad has the inputs gradient, indices, ids, and the number of the data's rows.
func sparseSegmentGrad(scale ops.SegmentScale) mapping {
	return func(n *node) []graph.Port {
		n.Ignore("Tsegmentids")
		sum, gather, ids := ops.Segment{How: ops.UpdateAdd}, ops.Gather{NoNegative: true}, n.In(2)
		shares := n.Add(gather, n.In(0), ids)
		if scale != ops.ScaleNone {
			divisors := n.Add(sum, n.Add(ops.FillLike{Ones: true}, shares), ids)
			if scale == ops.ScaleByRootOfCount {
				divisors = n.Unary(ops.Sqrt, divisors)
			}
			shares = n.Binary(ops.Div, shares, n.Add(gather, divisors, ids))
		}
		return n.Emit(sum, shares, n.In(1), n.In(3))
	}
}
