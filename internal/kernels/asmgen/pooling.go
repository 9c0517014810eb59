package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

//go:generate go run . -out ../pooling_amd64.s pooling
func init() { families["pooling"] = pooling }

// pooling emits the routines that kernels.poolingArgs describes.
func pooling(s simd) {
	for _, narrow := range []bool{false, true} {
		for _, kind := range []string{"Sum", "Max", "Min"} {
			p := &pooler{channelMover: channelMover{simd: s, narrow: narrow}, kind: kind}
			p.routine()
		}
	}
}

type pooler struct {
	channelMover
	kind            string
	args            reg.Register
	src, dst        reg.GPVirtual
	srcStep, triple reg.GPVirtual
	scale           reg.VecVirtual
}

func (p *pooler) routine() {
	const together = 4 // independent chains hide the latency of each
	p.args = p.begin("pooling"+p.kind, "poolingArgs_lanes")
	p.scale, p.srcStep, p.triple = p.vec(), member(p.args, "poolingArgs_srcInner"), build.GP64()
	build.VBROADCASTSS(field(p.args, "poolingArgs_scale"), p.scale)
	build.LEAQ(operand.Mem{Base: p.srcStep, Index: p.srcStep, Scale: 2}, p.triple)
	src, dst := member(p.args, "poolingArgs_src"), member(p.args, "poolingArgs_dst")
	countDown("outer", member(p.args, "poolingArgs_outer"), func() {
		p.src, p.dst = duplicate(src), duplicate(dst)
		left := member(p.args, "poolingArgs_inner")
		for _, count := range []uint8{together, 2, 1} {
			again, done := fmt.Sprint("take", count), fmt.Sprint("took", count)
			build.Label(again)
			build.CMPQ(left, operand.U8(count))
			build.JLT(operand.LabelRef(done))
			p.windows(count)
			build.SUBQ(operand.U8(count), left)
			build.JMP(operand.LabelRef(again))
			build.Label(done)
		}
		build.ADDQ(field(p.args, "poolingArgs_srcOuter"), src)
		build.ADDQ(field(p.args, "poolingArgs_dstOuter"), dst)
	})
	build.VZEROUPPER()
	build.RET()
}

// windows reduces count windows side by side, and steps past them.
func (p *pooler) windows(count uint8) {
	totals := make([]reg.VecVirtual, count)
	for i := range totals {
		totals[i] = p.vec()
		build.VBROADCASTSS(field(p.args, "poolingArgs_start"), totals[i])
	}
	row := duplicate(p.src)
	countDown(fmt.Sprint("row", count), member(p.args, "poolingArgs_rows"), func() {
		at := duplicate(row)
		countDown(fmt.Sprint("column", count), member(p.args, "poolingArgs_columns"), func() {
			taps := []operand.Mem{
				{Base: at}, {Base: at, Index: p.srcStep, Scale: 1}, {Base: at, Index: p.srcStep, Scale: 2}, {Base: at, Index: p.triple, Scale: 1},
			}
			for i, total := range totals {
				p.combine(p.load(taps[i]), total)
			}
			build.ADDQ(field(p.args, "poolingArgs_columnStep"), at)
		})
		build.ADDQ(field(p.args, "poolingArgs_rowStep"), row)
	})
	for _, total := range totals {
		if p.kind == "Sum" {
			build.VMULPS(p.scale, total, total)
		}
		p.store(total, operand.Mem{Base: p.dst})
		build.ADDQ(field(p.args, "poolingArgs_dstInner"), p.dst)
	}
	build.LEAQ(operand.Mem{Base: p.src, Index: p.srcStep, Scale: count}, p.src)
}

// combine passes NaN on. The instructions for the extremes keep a total that is
// NaN, and a comparison makes it one where v is.
func (p *pooler) combine(v, total reg.VecVirtual) {
	const unordered, ordered = 3, 7
	extreme := map[string]func(...operand.Op){"Max": build.VMAXPS, "Min": build.VMINPS}[p.kind]
	switch {
	case extreme == nil:
		build.VADDPS(v, total, total)
	case p.simd == avx512:
		numbers := build.K()
		build.VCMPPS(operand.U8(ordered), v, v, numbers)
		extreme(total, v, numbers, v)
		build.VMOVAPS(v, total)
	default:
		extreme(total, v, total)
		build.VCMPPS(operand.U8(unordered), v, v, v)
		build.VORPS(v, total, total)
	}
}
