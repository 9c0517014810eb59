package vision

import (
	"errors"
	"fmt"
	"math"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// NonMaxSuppression keeps the best of boxes that overlap. Inputs: boxes [n,4] as two opposite corners,
// scores [n], the most boxes to keep, the overlap (intersection over union) above which a box is dropped,
// and optionally the score that a box must exceed and soft suppression's sigma. A positive sigma
// lowers the scores of overlapping boxes instead. Outputs: int32 indices, their scores and their number.
type NonMaxSuppression struct {
	Pad bool // fill the indices and scores with zeros up to the most to keep
}

func (NonMaxSuppression) Spec() graph.Spec {
	return graph.Spec{Name: "NonMaxSuppression", Inputs: 4, Optional: 2, Outputs: 3, Widen: true}
}

func (o NonMaxSuppression) Infer(in []graph.Desc) []graph.Desc {
	count := -1
	if most, ok := kit.KnownInts(in[2]); ok && o.Pad && len(most) == 1 {
		count = max(most[0], -1)
	}
	return []graph.Desc{graph.Describe(tensor.Int32, count), graph.Describe(in[1].DType, count), graph.Describe(tensor.Int32)}
}

func (NonMaxSuppression) Cost(in, _ []graph.Desc) float64 {
	return suppressionCost * op.Elements(in[1])
}

const suppressionCost = 100 // for each score

func (o NonMaxSuppression) Run(c *op.Call) error {
	boxes, scores, most := c.In(0), c.In(1), kit.IntOf(c.In(2))
	if scores.Rank() != 1 || !boxes.Shape().Equal(tensor.Shape{scores.Len(), 4}) {
		return errors.New("want boxes of shape [n,4] and scores of shape [n]")
	}
	sigma := scalarOr(c, c.In(5), 0)
	if most < 0 || !(sigma >= 0) {
		return errors.New("the most boxes to keep and sigma must not be negative")
	}
	s := newSuppressor(c, scores.Len(), most, c.In(3), c.In(4))
	s.rank(op.Values[float32](scores), 1)
	var kept []candidate
	if sigma > 0 {
		kept = s.keepSoftly(op.Values[float32](boxes), sigma)
	} else {
		kept = s.keep(op.Values[float32](boxes), 4)
	}
	count := len(kept)
	if o.Pad {
		count = most
	}
	indices, keptScores := op.Values[int32](kit.ZeroedOutput(c, 0, tensor.Int32, count)), op.Values[float32](kit.ZeroedOutput(c, 1, tensor.Float32, count))
	for i, k := range kept {
		indices[i], keptScores[i] = int32(k.index()), k.score()
	}
	op.Values[int32](c.Output(2, tensor.Int32))[0] = int32(len(kept))
	return nil
}

// scalarOr returns the one element of an optional numeric input.
func scalarOr(c *op.Call, t *tensor.Tensor, otherwise float32) float32 {
	if t == nil {
		return otherwise
	}
	return op.Value[float32](kit.AsType(c, t, tensor.Float32))
}

// ClassSuppression is NonMaxSuppression for each image and class. Inputs: boxes [images,n,4], scores
// [images,classes,n], and optionally the most boxes to keep of a class (else none), the overlap
// threshold (else 0) and the score threshold. Its output has an int64 row (image, class, box) for each box kept.
type ClassSuppression struct {
	Centered bool // a box is (x, y, width, height) around its centre
}

func (ClassSuppression) Spec() graph.Spec {
	return graph.Spec{Name: "ClassSuppression", Inputs: 2, Optional: 3, Outputs: 1, Widen: true}
}

func (ClassSuppression) Infer([]graph.Desc) []graph.Desc {
	return kit.One(graph.Describe(tensor.Int64, -1, 3))
}

func (ClassSuppression) Cost(in, _ []graph.Desc) float64 { return suppressionCost * op.Elements(in[1]) }

func (o ClassSuppression) Run(c *op.Call) error {
	shape, most := c.In(1).Shape(), 0
	if len(shape) != 3 || !c.In(0).Shape().Equal(tensor.Shape{shape[0], shape[2], 4}) {
		return errors.New("want boxes of shape [images,n,4] and scores of shape [images,classes,n]")
	}
	classes, n := shape[1], shape[2]
	if c.In(2) != nil {
		most = min(max(kit.IntOf(c.In(2)), 0), n)
	}
	s := newSuppressor(c, n, most, c.In(3), c.In(4))
	s.centered = o.Centered
	boxes, scores, room := op.Values[float32](c.In(0)), op.Values[float32](c.In(1)), c.Alloc(tensor.Int64, shape[0], classes, most, 3)
	rows := op.Values[int64](room)[:0]
	for line := 0; line*n < len(scores); line++ {
		image := line / classes
		s.rank(scores[line*n:], 1)
		for _, k := range s.keep(boxes[image*n*4:], 4) {
			rows = append(rows, int64(image), int64(line%classes), int64(k.index()))
		}
	}
	copy(op.Values[int64](c.Output(0, tensor.Int64, len(rows)/3, 3)), rows)
	return nil
}

// CombinedSuppression is NonMaxSuppression for each image and class, followed by a choice of each image's best.
// Inputs: boxes [images,n,1 or classes,4], scores [images,n,classes], the most to keep of a class and of an
// image, and both thresholds. Outputs: boxes, scores and classes, all float32 and padded with zeros, and their int32 numbers.
type CombinedSuppression struct {
	PadPerClass bool // pad no further than the classes could fill
	Clip        bool // keep coordinates between 0 and 1
}

func (CombinedSuppression) Spec() graph.Spec {
	return graph.Spec{Name: "CombinedSuppression", Inputs: 6, Outputs: 4}
}

func (o CombinedSuppression) Infer(in []graph.Desc) []graph.Desc {
	images, count := in[1].Dim(0), -1
	if most, ok := kit.KnownInts(in[3]); ok && !o.PadPerClass && len(most) == 1 {
		count = max(most[0], -1)
	}
	list := graph.Describe(tensor.Float32, images, count)
	return []graph.Desc{graph.Describe(tensor.Float32, images, count, 4), list, list, graph.Describe(tensor.Int32, images)}
}

func (CombinedSuppression) Cost(in, _ []graph.Desc) float64 {
	return suppressionCost * op.Elements(in[1])
}

func (o CombinedSuppression) Run(c *op.Call) error {
	shape, boxShape := c.In(1).Shape(), c.In(0).Shape()
	if len(shape) != 3 || len(boxShape) != 4 || !boxShape[:2].Equal(shape[:2]) || boxShape[2] != 1 && boxShape[2] != shape[2] || boxShape[3] != 4 {
		return errors.New("want boxes of shape [images,n,1 or classes,4] and scores of shape [images,n,classes]")
	}
	images, n, classes, variants := shape[0], shape[1], shape[2], boxShape[2]
	perClass, perImage := kit.IntOf(c.In(2)), kit.IntOf(c.In(3))
	if perClass < 1 || perImage < 1 {
		return fmt.Errorf("the most boxes to keep, %d of a class and %d of an image, must be positive", perClass, perImage)
	}
	if o.PadPerClass {
		perImage = min(perImage, min(perClass, perImage)*classes)
	}
	if n*classes > math.MaxInt32 {
		return errors.New("there are too many scores")
	}
	zeroed := func(output int, shape ...int) []float32 {
		return op.Values[float32](kit.ZeroedOutput(c, output, tensor.Float32, shape...))
	}
	outBoxes, outScores, outClasses := zeroed(0, images, perImage, 4), zeroed(1, images, perImage), zeroed(2, images, perImage)
	counts := op.Values[int32](c.Output(3, tensor.Int32, images))
	s, room := newSuppressor(c, n, perClass, c.In(4), c.In(5)), allocCandidates(c, classes*min(perClass, n))
	for image := range images {
		boxes, scores, all := op.Values[float32](c.In(0))[image*n*variants*4:], op.Values[float32](c.In(1))[image*n*classes:], room[:0]
		for class := 0; class < classes && n > 0; class++ {
			s.rank(scores[class:], classes)
			for _, k := range s.keep(boxes[class%variants*4:], variants*4) {
				all = append(all, newCandidate(k.score(), class*n+k.index()))
			}
		}
		kit.SortNumbers(&s.poller, all)
		all = all[:min(len(all), perImage)]
		counts[image] = int32(len(all))
		for i, k := range all {
			at, class := image*perImage+i, k.index()/n
			outScores[at], outClasses[at] = k.score(), float32(class)
			copy(outBoxes[at*4:][:4], boxes[(k.index()%n*variants+class%variants)*4:])
		}
	}
	for i := 0; o.Clip && i < len(outBoxes); i++ {
		outBoxes[i] = min(max(outBoxes[i], 0), 1)
	}
	return nil
}
