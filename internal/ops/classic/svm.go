package classic

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// SquaredDistances gives the squared distance from each row of one matrix to each row of another.
// It subtracts first, which keeps the precision that a matrix product would lose for rows far from zero.
type SquaredDistances struct{}

func (SquaredDistances) Spec() graph.Spec {
	return graph.Spec{Name: "SquaredDistances", Inputs: 2, Outputs: 1}
}

func (SquaredDistances) Infer(in []graph.Desc) []graph.Desc {
	return kit.One(graph.Describe(in[0].DType, in[0].Dim(0), in[1].Dim(0)))
}

func (SquaredDistances) Cost(in, out []graph.Desc) float64 {
	return 3 * op.Elements(out[0]) * float64(max(in[1].Dim(1), 1))
}

func (SquaredDistances) Run(c *op.Call) error {
	a, b := c.In(0), c.In(1)
	if a.Rank() != 2 || b.Rank() != 2 || a.Shape()[1] != b.Shape()[1] {
		return errors.New("want two matrices of one width")
	}
	measureDistancesFor(a.DType())(c, c.Output(0, a.DType(), a.Shape()[0], b.Shape()[0]), a, b)
	return nil
}

var measureDistancesFor = kit.ByFloatType(measureDistances[float32], measureDistances[float64])

func measureDistances[T kit.Float](c *op.Call, y, a, b *tensor.Tensor) {
	dst, as, bs, others, width := op.Values[T](y), op.Values[T](a), op.Values[T](b), b.Shape()[0], b.Shape()[1]
	c.Parallel(len(dst), width, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			other, sum := bs[i%others*width:][:width], T(0)
			for j, v := range as[i/others*width:][:width] {
				sum += (v - other[j]) * (v - other[j])
			}
			dst[i] = sum
		}
	})
}

// OneVsOne holds a contest between each pair of classes of a support vector machine. It gives their scores
// [rows, pairs], and each class's wins [rows, classes]. Inputs: kernel values [rows, vectors],
// coefficients [classes-1, vectors], and an offset for each pair.
type OneVsOne struct{ Vectors []int } // how many of the support vectors belong to each class, in order

func (OneVsOne) Spec() graph.Spec { return graph.Spec{Name: "OneVsOne", Inputs: 3, Outputs: 2} }

func (o OneVsOne) Infer(in []graph.Desc) []graph.Desc {
	rows, classes := in[0].Dim(0), len(o.Vectors)
	return []graph.Desc{graph.Describe(tensor.Float32, rows, pairsOf(classes)), graph.Describe(tensor.Int32, rows, classes)}
}

func pairsOf(classes int) int { return classes * (classes - 1) / 2 }

func (o OneVsOne) Run(c *op.Call) error {
	x, coefficients, offsets := c.In(0), op.Values[float32](c.In(1)), op.Values[float32](c.In(2))
	classes, starts := len(o.Vectors), []int{0}
	for i, count := range o.Vectors {
		starts = append(starts, starts[i]+count)
	}
	width := starts[classes]
	if !slices.IsSorted(starts) || x.Rank() != 2 || x.Shape()[1] != width || len(coefficients) != (classes-1)*width || len(offsets) != pairsOf(classes) {
		return fmt.Errorf("the coefficients and offsets do not suit classes of %v support vectors", o.Vectors)
	}
	rows, values := x.Shape()[0], op.Values[float32](x)
	scores, wins := op.Values[float32](c.Output(0, tensor.Float32, rows, len(offsets))), op.Values[int32](kit.ZeroedOutput(c, 1, tensor.Int32, rows, classes))
	support := func(row, class, against int) float64 {
		return wideDot(values[row*width:][starts[class]:starts[class+1]], coefficients[against*width+starts[class]:])
	}
	c.Parallel(rows, len(coefficients), func(lo, hi int) {
		for row, at := lo, lo*len(offsets); row < hi; row++ {
			for i := range classes {
				for j := i + 1; j < classes; j, at = j+1, at+1 {
					scores[at] = float32(support(row, i, j-1) + support(row, j, i) + float64(offsets[at%len(offsets)]))
					if scores[at] > 0 {
						wins[row*classes+i]++
					} else {
						wins[row*classes+j]++
					}
				}
			}
		}
	})
	return nil
}

// wideDot sums in float64, since large terms cancel. It keeps two sums, so that neither waits for the other.
func wideDot(a, b []float32) float64 {
	even, odd, b := 0.0, 0.0, b[:len(a)]
	for i := 1; i < len(a); i += 2 {
		even += float64(a[i-1]) * float64(b[i-1])
		odd += float64(a[i]) * float64(b[i])
	}
	if last := len(a) - 1; len(a)%2 == 1 {
		even += float64(a[last]) * float64(b[last])
	}
	return even + odd
}

// CouplePairs turns the chance that the first of each pair of classes wins, [rows, pairs], into each class's
// probability. It is the second method of Wu, Lin and Weng (2004), and stops where LIBSVM does.
type CouplePairs struct{ Classes int }

func (CouplePairs) Spec() graph.Spec { return graph.Spec{Name: "CouplePairs", Inputs: 1, Outputs: 1} }

func (o CouplePairs) Infer(in []graph.Desc) []graph.Desc {
	return kit.One(graph.Describe(tensor.Float32, in[0].Dim(0), o.Classes))
}

func (o CouplePairs) Run(c *op.Call) error {
	x, k := c.In(0), o.Classes
	if k < 2 || x.Rank() != 2 || x.Shape()[1] != pairsOf(k) {
		return fmt.Errorf("want rows with a value for each pair of %d classes", k)
	}
	kit.CheckScratch(c, "the matrix of all pairs", k*k, tensor.Float64.Size())
	y := c.Alloc(tensor.Float64, x.Shape()[0], k)
	src, dst, run := op.Values[float32](x), op.Values[float64](y), kit.NewPoller(c)
	c.Parallel(x.Shape()[0], 20*k*k, func(lo, hi int) {
		q, p := make([]float64, k*k), run
		for row := lo; row < hi; row++ {
			setDisagreement(&p, q, src[row*pairsOf(k):], k)
			minimiseOnSimplex(&p, dst[row*k:][:k], q)
		}
	})
	c.Set(0, kit.AsType(c, y, tensor.Float32))
	return nil
}

// setDisagreement makes pᵀqp the measure of how far probabilities p are from the chances.
func setDisagreement(p *kit.Poller, q []float64, chances []float32, k int) {
	const margin = 1e-7
	clear(q)
	for i := range k {
		p.Spend(kit.ScatteredCost * k)
		for j := i + 1; j < k; j, chances = j+1, chances[1:] {
			win := min(max(float64(chances[0]), margin), 1-margin)
			q[i*k+i] += (1 - win) * (1 - win)
			q[j*k+j] += win * win
			q[i*k+j], q[j*k+i] = -win*(1-win), -win*(1-win)
		}
	}
}

// minimiseOnSimplex improves one element of p at a time, until those of qp are nearly equal.
func minimiseOnSimplex(run *kit.Poller, p, q []float64) {
	k, qp := len(p), make([]float64, len(p))
	measure := func() (pqp float64) {
		for i := range p {
			run.Spend(k)
			qp[i] = 0
			for j, v := range p {
				qp[i] += q[i*k+j] * v
			}
			pqp += p[i] * qp[i]
		}
		return pqp
	}
	kit.FillRun(p, 1/float64(k))
	for range max(100, k) {
		pqp := measure()
		if max(slices.Max(qp)-pqp, pqp-slices.Min(qp)) < 0.005/float64(k) {
			return
		}
		for i := range p {
			run.Spend(4 * k)
			step := (pqp - qp[i]) / q[i*k+i]
			p[i] += step
			pqp = (pqp + step*(step*q[i*k+i]+2*qp[i])) / ((1 + step) * (1 + step))
			for j := range p {
				qp[j], p[j] = (qp[j]+step*q[i*k+j])/(1+step), p[j]/(1+step)
			}
		}
	}
}
