package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

//go:generate go run . -out ../tree_amd64.s tree
func init() {
	families["tree"] = func(s simd) {
		if s == avx2 {
			descend()
		}
		keysOf(s)
		ranksOf(s)
		sieve(s, "sift", sieveRows)
		sieve(s, "siftFew", sieveFewRows)
		addPicked(s)
	}
}

// descend emits kernels.Trees.descend. Each walk has a register of its own, which is faster than gathering.
func descend() {
	const group, levels = 8, 64
	build.TEXT("descendScalar", build.NOSPLIT, "func(branches, keys, at *int32, starts *int) bool")
	branches, keys, links, starts := wordParam("branches"), wordParam("keys"), wordParam("at"), wordParam("starts")
	var at [group]reg.GPVirtual
	for i := range at {
		at[i] = build.GP64()
		build.MOVLQSX(operand.Mem{Base: links, Disp: 4 * i}, at[i])
	}
	left, ended := build.GP64(), build.GP32()
	build.MOVQ(operand.U32(levels), left)
	countDown("level", left, func() {
		for i, link := range at {
			member := func(i int) operand.Mem { return operand.Mem{Base: branches, Index: link, Scale: 4, Disp: 4 * i} }
			value := build.GP64()
			build.LEAQ(operand.Mem{Base: link, Index: link, Scale: 4}, link) // a branch has five members
			build.MOVL(member(0), value.As32())
			build.ADDQ(operand.Mem{Base: starts, Disp: 8 * i}, value)
			build.MOVL(operand.Mem{Base: keys, Index: value, Scale: 4}, value.As32())
			build.SUBL(member(1), value.As32())
			build.CMPL(value.As32(), member(2))
			build.MOVL(member(3), value.As32())
			build.CMOVLLT(member(4), value.As32())
			build.MOVLQSX(value.As32(), link)
		}
		build.MOVL(at[0].As32(), ended)
		for _, link := range at[1:] {
			build.ANDL(link.As32(), ended)
		}
		build.JMI(operand.LabelRef("done"))
	})
	build.Label("done")
	links = wordParam("at")
	for i, link := range at {
		build.MOVL(link.As32(), operand.Mem{Base: links, Disp: 4 * i})
	}
	build.SHRL(operand.U8(31), ended)
	build.Store(ended.As8(), build.ReturnIndex(0))
	build.RET()
}

func wordParam(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

// inEachLane spreads the low 32 bits of a register.
func (s simd) inEachLane(value reg.Register) reg.VecVirtual {
	all := s.vec()
	build.VMOVQ(value, all.AsX())
	build.VPBROADCASTD(all.AsX(), all)
	return all
}

func (s simd) integerInEachLane(n int32) reg.VecVirtual {
	value := build.GP64()
	build.MOVQ(operand.I32(n), value)
	return s.inEachLane(value)
}

// gatherAll loads every lane with a gathering instruction.
func (s simd) gatherAll(gather func(_, _, _ operand.Op), from operand.Mem) reg.VecVirtual {
	values := s.vec()
	build.VXORPS(values, values, values)
	if s == avx512 {
		all := build.K()
		build.KXNORW(reg.K0, reg.K0, all)
		gather(from, all, values)
	} else {
		all := s.vec()
		build.VPCMPEQD(values, values, all)
		gather(all, from, values)
	}
	return values
}

// halfVec allocates a register with a 32-bit lane for each float64 of a whole one.
func (s simd) halfVec() reg.VecVirtual {
	if s == avx512 {
		return build.YMM()
	}
	return build.XMM()
}
