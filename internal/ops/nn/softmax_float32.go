package nn

import (
	"math"

	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
)

const (
	softmaxStrip      = 256 // lines that go through the vector kernels side by side
	softmaxShortRow   = 16  // rows up to this length are turned into columns
	softmaxFewestRows = 8   // fewer lines do not pay for either
)

// softmaxFloat32 reports whether there is a vector path for these lines. Dst may be src.
func softmaxFloat32(c *op.Call, dst, src []float32, l kit.AxisLines, log bool) bool {
	job := softmaxJob{AxisLines: l, dst: dst, src: src, log: log, poller: kit.NewPoller(c)}
	switch {
	case l.Inner == 1:
		kit.RunJob(c, l.Outer, 2+l.Length, job)
	case l.Inner >= softmaxFewestRows/2:
		kit.RunJob(c, l.Outer*((l.Inner+softmaxStrip-1)/softmaxStrip), l.Length*(50+min(l.Inner, softmaxStrip)), job)
	default:
		return false
	}
	return true
}

// softmaxJob's items are rows, or else strips of columns.
type softmaxJob struct {
	kit.AxisLines
	dst, src []float32
	log      bool
	poller   kit.Poller
}

func (j softmaxJob) Run(lo, hi int) {
	if j.Inner > 1 {
		strips := (j.Inner + softmaxStrip - 1) / softmaxStrip
		for item := lo; item < hi; item++ {
			column := item % strips * softmaxStrip
			at := item/strips*j.Length*j.Inner + column
			j.columns(j.dst[at:], j.src[at:], min(softmaxStrip, j.Inner-column), j.Inner)
		}
		return
	}
	switch dst, src := j.dst[lo*j.Length:hi*j.Length], j.src[lo*j.Length:hi*j.Length]; {
	case j.Length == 2 && !j.log:
		softmaxPairs(dst, src)
	case j.Length <= softmaxShortRow && j.Outer >= softmaxFewestRows:
		j.shortRows(dst, src)
	case j.Length > kit.MostUnpolled:
		for at := 0; at < len(src); at += j.Length {
			j.longRow(dst[at:], src[at:])
		}
	case j.log:
		logSoftmaxRows(dst, src, j.Length)
	default:
		kernels.SoftmaxRows(dst, src, j.Length, 1)
	}
}

// softmaxPairs uses that the softmax of two values is the sigmoid of their difference.
func softmaxPairs(dst, src []float32) {
	dst = dst[:len(src)]
	for i := 1; i < len(src); i += 2 {
		dst[i-1], dst[i] = src[i-1]-src[i], src[i]-src[i-1]
	}
	kernels.FnSigmoid.Map(dst, dst, 0, 0)
}

func (j *softmaxJob) shortRows(dst, src []float32) {
	var block [softmaxShortRow * softmaxStrip]float32
	for at := 0; at < len(src); at += softmaxStrip * j.Length {
		rows := min(softmaxStrip, (len(src)-at)/j.Length)
		kernels.Transpose(block[:], rows, src[at:], j.Length, rows, j.Length)
		j.columns(block[:], block[:], rows, rows)
		kernels.Transpose(dst[at:], j.Length, block[:], rows, j.Length, rows)
	}
}

// columns works on width lines side by side, whose elements lie step apart.
func (j *softmaxJob) columns(dst, src []float32, width, step int) {
	var room [3][softmaxStrip]float32
	peaks, totals, exps := room[0][:width], room[1][:width], room[2][:width]
	(&kernels.Pooling{Pixels: 1, Channels: width, Rows: 1, Columns: j.Length, ColumnStep: step}).Max(peaks, src)
	for i := range j.Length {
		j.poller.Spend(kit.FormulaCost + width)
		row := dst[i*step:][:width]
		kernels.OpSub.Each(row, src[i*step:][:width], peaks)
		if !j.log {
			exps = row
		}
		kernels.FnExp.Map(exps, row, 0, 0)
		kernels.OpAdd.Each(totals, totals, exps)
	}
	function, operator := kernels.FnReciprocal, kernels.OpMul
	if j.log {
		function, operator = kernels.FnLog, kernels.OpSub
	}
	function.Map(totals, totals, 0, 0)
	for i := range j.Length {
		j.poller.Spend(kit.FormulaCost + width)
		row := dst[i*step:][:width]
		operator.Each(row, row, totals)
	}
}

// longRow works on one row in spans, between which it can be cancelled.
func (j *softmaxJob) longRow(dst, src []float32) {
	peak, total := float32(math.Inf(-1)), 0.0
	for lo, hi := range j.poller.Spans(j.Length, 1) {
		peak = max(peak, kernels.Max(src[lo:hi]))
	}
	for lo, hi := range j.poller.Spans(j.Length, 1) {
		kernels.OpSub.EachWith(dst[lo:hi], src[lo:hi], peak)
		total += sumOfExps(dst[lo:hi])
	}
	for lo, hi := range j.poller.Spans(j.Length, 1) {
		kernels.OpSub.EachWith(dst[lo:hi], dst[lo:hi], float32(math.Log(total)))
		if !j.log {
			kernels.FnExp.Map(dst[lo:hi], dst[lo:hi], 0, 0)
		}
	}
}

func logSoftmaxRows(dst, src []float32, length int) {
	for at := 0; at < len(src); at += length {
		row := dst[at : at+length]
		kernels.OpSub.EachWith(row, src[at:at+length], kernels.Max(src[at:at+length]))
		kernels.OpSub.EachWith(row, row, float32(math.Log(sumOfExps(row))))
	}
}

// sumOfExps takes values that are not above zero.
func sumOfExps(values []float32) (total float64) {
	var exps [softmaxStrip]float32
	for i := 0; i < len(values); i += len(exps) {
		total += float64(kernels.ExpSum(exps[:], values[i:min(i+len(exps), len(values))], 0))
	}
	return total
}
