package nn

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// LayerNorm brings x to mean 0 and variance 1 over Axis and all axes after it, then scales and shifts it.
// Inputs: x, and optionally a scale and a bias, which broadcast to x.
type LayerNorm struct {
	Axis       int
	Epsilon    float32
	RMS        bool // take the mean to be zero, and so divide by the root mean square
	Statistics bool // also give the means and the inverse standard deviations
}

func (o LayerNorm) Spec() graph.Spec {
	spec := graph.Spec{Name: "LayerNorm", Inputs: 1, Optional: 2, Outputs: 1, Widen: true}
	if o.Statistics {
		spec.Outputs = 3
	}
	return spec
}

func (o LayerNorm) Infer(in []graph.Desc) []graph.Desc {
	x := in[0]
	if !o.Statistics {
		return kit.One(x.Like())
	}
	statistics := graph.Desc{DType: x.DType}
	if axis, ok := kit.KnownAxis(o.Axis, x.Rank()); ok {
		statistics = graph.Describe(x.DType, appendKeptShape(nil, x.Shape, axis)...)
	}
	return []graph.Desc{x.Like(), statistics, statistics}
}

// appendKeptShape appends the shape with ones from the axis on.
func appendKeptShape(to, shape []int, axis int) []int {
	to = append(to, shape[:axis]...)
	for range shape[axis:] {
		to = append(to, 1)
	}
	return to
}

func (LayerNorm) Cost(in, _ []graph.Desc) float64 { return 8 * op.Elements(in[0]) }

func (o LayerNorm) Run(c *op.Call) error {
	x, scale, bias := c.In(0), c.In(1), c.In(2)
	axis := kit.AxisOf(o.Axis, x.Rank())
	job := normJob{poller: kit.NewPoller(c), x: x, epsilon: o.Epsilon, rms: o.RMS, length: x.Shape()[axis:].Len(), kernel: normalizeRowsFor(x.DType())}
	fused := spansRow(scale, x, axis) && spansRow(bias, x, axis)
	if fused {
		job.scale, job.bias, job.y = scale, bias, c.OutputOver(0, x.DType(), x.Shape(), 0)
	} else {
		job.y = c.Alloc(x.DType(), x.Shape()...)
	}
	if o.Statistics {
		var room kit.Dims
		shape := appendKeptShape(room[:0], x.Shape(), axis)
		job.means, job.inverses = c.Output(1, x.DType(), shape...), c.Output(2, x.DType(), shape...)
	}
	if x.DType() == tensor.Float32 && !o.RMS && !o.Statistics && x.Len() > 0 && kernels.RowsInGroup(job.length) > 1 {
		job.kernel = normalizeShortRows
	}
	if x.Len() > 0 || o.Statistics {
		kit.RunJob(c, x.Shape()[:axis].Len(), 30+job.length/2, job)
	}
	if fused {
		return nil
	}
	y := job.y
	if scale != nil {
		y = c.Apply(elementwise.Binary{Fn: elementwise.Mul}, y, scale)
	}
	if bias != nil {
		y = c.Apply(elementwise.Binary{Fn: elementwise.Add}, y, bias)
	}
	if !y.Shape().Equal(x.Shape()) {
		return errors.New("the scale and the bias must broadcast to the input")
	}
	c.Set(0, y)
	return nil
}

// spansRow reports whether an optional parameter has one value for each element of x from the axis on.
func spansRow(parameter, x *tensor.Tensor, axis int) bool {
	if parameter == nil {
		return true
	}
	shape := parameter.Shape()
	return parameter.DType() == x.DType() && len(shape) <= x.Rank() && parameter.Len() == x.Shape()[axis:].Len() &&
		shape[max(len(shape)-(x.Rank()-axis), 0):].Equal(x.Shape()[axis:])
}

// GroupNorm normalises each group of channels in each image of a channels-first x, [batch, channels, ...].
// Inputs: x, and a scale and a bias for each channel or for each group.
type GroupNorm struct {
	Groups  int // or zero, for a group to each channel
	Epsilon float32
}

func (GroupNorm) Spec() graph.Spec {
	return graph.Spec{Name: "GroupNorm", Inputs: 3, Outputs: 1, Widen: true}
}

func (GroupNorm) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].Like()) }

func (GroupNorm) Cost(in, _ []graph.Desc) float64 { return 8 * op.Elements(in[0]) }

func (o GroupNorm) Run(c *op.Call) error {
	x, scale, bias := c.In(0), c.In(1), c.In(2)
	if x.Rank() < 2 {
		return errors.New("want an input with a batch and channels")
	}
	kit.SameTypes(x, scale)
	kit.SameTypes(x, bias)
	job := normJob{poller: kit.NewPoller(c), x: x, scale: scale, bias: bias, epsilon: o.Epsilon, kernel: normalizeRowsFor(x.DType())}
	job.y = c.OutputOver(0, x.DType(), x.Shape(), 0)
	if x.Len() == 0 {
		return nil
	}
	channels := x.Shape()[1]
	groups := cmp.Or(o.Groups, channels)
	if groups < 0 || channels%groups != 0 {
		return fmt.Errorf("%d channels do not make %d groups", channels, groups)
	}
	if scale.Len() != bias.Len() || scale.Len() != channels && scale.Len() != groups {
		return fmt.Errorf("want a scale and a bias for each of %d channels", channels)
	}
	job.length, job.shared = x.Shape()[1:].Len()/groups, x.Shape()[1:].Len()/scale.Len()
	kit.RunJob(c, x.Len()/job.length, 30+job.length/2, job)
	return nil
}

// normJob's items are rows. All its tensors have one type, and those after x may be nil.
type normJob struct {
	kernel          func(j normJob, lo, hi int)
	y, x            *tensor.Tensor
	scale, bias     *tensor.Tensor
	means, inverses *tensor.Tensor
	length          int
	shared          int // if not zero, each run of this many elements takes the next scale and bias
	epsilon         float32
	rms             bool
	poller          kit.Poller
}

func (j normJob) Run(lo, hi int) { j.kernel(j, lo, hi) }

var normalizeRowsFor = kit.ByFloatType(normalizeRows[float32], normalizeRows[float64])

func normalizeRows[T kit.Float](j normJob, lo, hi int) {
	y, x, scale, bias := kit.Raw[T](j.y), kit.Raw[T](j.x), kit.RawOrNil[T](j.scale), kit.RawOrNil[T](j.bias)
	means, inverses := kit.RawOrNil[T](j.means), kit.RawOrNil[T](j.inverses)
	for row := lo; row < hi; row++ {
		start, end := row*j.length, (row+1)*j.length
		mean, variance := rowMoments(&j.poller, x[start:end], j.rms)
		inverse := T(1 / math.Sqrt(variance+float64(j.epsilon)))
		if j.means != nil {
			means[row], inverses[row] = T(mean), inverse
		}
		if j.shared == 0 && j.length <= kit.MostUnpolled {
			normalizeRow(y[start:end], x[start:end], scale, bias, T(mean), inverse)
			continue
		}
		if j.shared == 0 {
			for from, to := range j.poller.Spans(j.length, 1) {
				normalizeRow(y[start+from:], x[start+from:start+to], optionalFrom(scale, from), optionalFrom(bias, from), T(mean), inverse)
			}
			continue
		}
		for at := start; at < end; at += j.shared {
			i := at / j.shared % len(scale)
			for from, to := range j.poller.Spans(j.shared, 1) {
				normalizeRow(y[at+from:], x[at+from:at+to], nil, nil, T(mean), inverse*scale[i])
				shiftRow(y[at+from:at+to], bias[i])
			}
		}
	}
}

// normalizeShortRows is normalizeRows for the usual layer norm, whose moments are found for a group of rows at a time.
func normalizeShortRows(j normJob, lo, hi int) {
	y, x, scale, bias := kit.Raw[float32](j.y), kit.Raw[float32](j.x), kit.RawOrNil[float32](j.scale), kit.RawOrNil[float32](j.bias)
	var means, variances [kernels.MostGroupedRows]float32
	for group := kernels.RowsInGroup(j.length); lo < hi; lo += group {
		rows := min(group, hi-lo)
		kernels.MomentsOfRows(means[:rows], variances[:], x[lo*j.length:], j.length)
		for i := range rows {
			at, inverse := (lo+i)*j.length, 1/float32(math.Sqrt(float64(variances[i]+j.epsilon)))
			kernels.NormalizeRow(y[at:], x[at:at+j.length], scale, bias, means[i], inverse)
		}
	}
}

func optionalFrom[T kit.Float](values []T, first int) []T {
	if values == nil {
		return nil
	}
	return values[first:]
}

func rowMoments[T kit.Float](p *kit.Poller, x []T, aboutZero bool) (mean, variance float64) {
	n := float64(len(x))
	if len(x) > kit.MostUnpolled { // by halves, between which it can be cancelled
		p.Poll()
		mean, variance = rowMoments(p, x[:len(x)/2], aboutZero)
		otherMean, otherVariance := rowMoments(p, x[len(x)/2:], aboutZero)
		share, gap := float64(len(x)/2)/n, otherMean-mean
		return otherMean - share*gap, share*variance + (1-share)*otherVariance + share*(1-share)*gap*gap
	}
	if narrow, ok := any(x).([]float32); ok && aboutZero {
		return 0, float64(kernels.Dot(narrow, narrow)) / n
	} else if ok {
		mean, variance := kernels.Moments(narrow)
		return float64(mean), float64(variance)
	}
	for i := 0; !aboutZero && i < len(x); i++ {
		mean += float64(x[i])
	}
	mean /= n
	for _, v := range x {
		variance += (float64(v) - mean) * (float64(v) - mean)
	}
	return mean, variance / n
}

func normalizeRow[T kit.Float](dst, src, scale, bias []T, mean, factor T) {
	if narrow, ok := any(dst).([]float32); ok {
		kernels.NormalizeRow(narrow, any(src).([]float32), any(scale).([]float32), any(bias).([]float32), float32(mean), float32(factor))
		return
	}
	for i, v := range src {
		dst[i] = (v - mean) * factor
		if scale != nil {
			dst[i] *= scale[i]
		}
		if bias != nil {
			dst[i] += bias[i]
		}
	}
}

func shiftRow[T kit.Float](row []T, by T) {
	if narrow, ok := any(row).([]float32); ok {
		kernels.OpAdd.EachWith(narrow, narrow, float32(by))
		return
	}
	for i := range row {
		row[i] += by
	}
}
