package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// channelMover loads and stores the channels of a pixel: whole registers of
// them, or in a narrow routine only the first few lanes.
type channelMover struct {
	simd
	narrow bool
	colour bool              // narrow, with at most four channels, for which the smallest registers cross fewer cache lines
	vector reg.VecVirtual    // the lanes in use, for AVX2
	opmask reg.OpmaskVirtual // and for AVX-512
}

func (m *channelMover) vec() reg.VecVirtual {
	if m.colour {
		return build.XMM()
	}
	return m.simd.vec()
}

// begin starts a routine whose one argument points to a struct, and returns that pointer.
// The struct's member of the given name points to an int32 for each lane, negative for those in use.
func (m *channelMover) begin(name, lanesInUse string) reg.Register {
	if m.colour {
		name += "Colour"
	} else if m.narrow {
		name += "Narrow"
	}
	build.TEXT(name+m.name, build.NOSPLIT, "func(args uintptr)")
	args := build.Load(build.Param("args"), build.GP64())
	if m.narrow {
		m.vector = m.vec()
		build.VMOVUPS(operand.Mem{Base: member(args, lanesInUse)}, m.vector)
		if m.simd == avx512 {
			m.opmask = build.K()
			build.VPMOVD2M(m.vector, m.opmask)
		}
	}
	return args
}

func (m *channelMover) load(from operand.Mem) reg.VecVirtual {
	v := m.vec()
	switch {
	case !m.narrow:
		build.VMOVUPS(from, v)
	case m.simd == avx512:
		build.VMOVUPS_Z(from, m.opmask, v)
	default:
		build.VMASKMOVPS(from, m.vector, v)
	}
	return v
}

func (m *channelMover) store(v reg.VecVirtual, to operand.Mem) {
	switch {
	case !m.narrow:
		build.VMOVUPS(v, to)
	case m.simd == avx512:
		build.VMOVUPS(v, m.opmask, to)
	default:
		build.VMASKMOVPS(v, m.vector, to)
	}
}

// member loads an integer or a pointer from the struct at args.
func member(args reg.Register, name string) reg.GPVirtual {
	r := build.GP64()
	build.MOVQ(field(args, name), r)
	return r
}

// duplicate copies a general register.
func duplicate(from reg.Register) reg.GPVirtual {
	r := build.GP64()
	build.MOVQ(from, r)
	return r
}

// countDown emits a loop that runs as often as the counter says, which is at least once.
func countDown(label string, counter reg.Register, body func()) {
	build.Label(label)
	body()
	build.DECQ(counter)
	build.JGT(operand.LabelRef(label))
}
