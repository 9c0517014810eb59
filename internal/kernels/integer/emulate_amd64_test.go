//go:build !purego

package integer

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unsafe"
)

// TestEmulatedSums interprets the x86 routines for sums, so that AVX-512 and VNNI are tested on CPUs without them.
// AVX2, which the other tests run for real, shows that the interpreter means by an instruction what the CPU does.
func TestEmulatedSums(t *testing.T) {
	for _, set := range []*isa{avx2, avx512, vnni} {
		emulated := *set
		sums, rowSums := readRoutine(t, "sums"+set.name), readRoutine(t, "rowSums"+set.name)
		emulated.routines, emulated.direct = portable.routines, nil
		emulated.sums = func(t *tile) {
			sums.run(bytesOf(unsafe.Slice(t, 1)), t.x, t.weights, bytesOf(t.places), bytesOf(t.runs), bytesOf(t.sums), bytesOf(t.start))
		}
		emulated.rowSums = func(r *row) {
			regions := [][]byte{r.x, bytesOf(r.panels), bytesOf(r.sums), bytesOf(r.start)}
			for _, p := range r.panels {
				regions = append(regions, p.weights, bytesOf(p.places))
			}
			rowSums.run(bytesOf(unsafe.Slice(r, 1)), regions...)
		}
		runOn(t, set.name, &emulated, func(t *testing.T, r *rand.Rand) {
			checkEveryTile(t, r)
			for range 12 {
				checkConv(t, r, randomShape(r))
			}
		})
	}
}

type operand struct {
	register, index string // of a memory operand, the first is the base
	scale, value    uint64 // the value is an immediate or a displacement
	inMemory        bool
}

type instruction struct {
	name, label string
	operands    []operand
}

type program struct {
	code   []instruction
	labels map[string]int
}

// symbols are what go_asm.h and the assembler would supply.
var symbols = map[string]uintptr{
	"tile_x": unsafe.Offsetof(tile{}.x), "tile_stride": unsafe.Offsetof(tile{}.stride), "tile_panel": unsafe.Offsetof(tile{}.panel),
	"tile_sums": unsafe.Offsetof(tile{}.sums), "tile_height": unsafe.Offsetof(tile{}.height), "tile_count": unsafe.Offsetof(tile{}.count),
	"tile_ahead": unsafe.Offsetof(tile{}.ahead), "tile_aheadStep": unsafe.Offsetof(tile{}.aheadStep), "tile_start": unsafe.Offsetof(tile{}.start),
	"tile_run": unsafe.Offsetof(tile{}.run), "row_x": unsafe.Offsetof(row{}.x), "row_panels": unsafe.Offsetof(row{}.panels),
	"row_sums": unsafe.Offsetof(row{}.sums), "row_start": unsafe.Offsetof(row{}.start),
	"panel_places": unsafe.Offsetof(panel{}.places), "panel__size": unsafe.Sizeof(panel{}),
	"panel_weights": unsafe.Offsetof(panel{}.weights), "panel_vectors": unsafe.Offsetof(panel{}.vectors),
	"panel_steps": unsafe.Offsetof(panel{}.steps), "panel_runs": unsafe.Offsetof(panel{}.runs),
	"arg": 0, "ones<>": 0, "": 0,
}

var memoryOperand = regexp.MustCompile(`^(.*?)\((\w+)\)(?:\((\w+)\*(\d)\))?$`)

func readRoutine(t *testing.T, name string) *program {
	text, err := os.ReadFile("sums_amd64.s")
	if err != nil {
		t.Fatal(err)
	}
	_, body, _ := strings.Cut(string(text), "TEXT ·"+name+"(SB)")
	p := &program{labels: map[string]int{}}
	for _, line := range strings.Split(body, "\n")[1:] {
		fields := strings.Fields(strings.ReplaceAll(line, ",", ""))
		switch {
		case len(fields) == 0:
			return p
		case strings.HasSuffix(line, ":"):
			p.labels[strings.TrimSuffix(line, ":")] = len(p.code)
		case fields[0][0] == 'J':
			p.code = append(p.code, instruction{name: fields[0], label: fields[1]})
		default:
			next := instruction{name: fields[0]}
			for _, field := range fields[1:] {
				next.operands = append(next.operands, readOperand(t, field))
			}
			p.code = append(p.code, next)
		}
	}
	return p
}

func readOperand(t *testing.T, text string) operand {
	sum := func(terms string) (total uint64) {
		for term := range strings.SplitSeq(terms, "+") {
			offset, isSymbol := symbols[term]
			number, err := strconv.ParseUint(term, 10, 64)
			if err != nil && !isSymbol {
				t.Fatalf("cannot read %s", text)
			}
			total += uint64(offset) + number
		}
		return total
	}
	if parts := memoryOperand.FindStringSubmatch(text); parts != nil {
		return operand{register: parts[2], index: parts[3], scale: sum(parts[4]), value: sum(parts[1]), inMemory: true}
	}
	if immediate, ok := strings.CutPrefix(text, "$"); ok {
		return operand{value: sum(immediate)}
	}
	return operand{register: text}
}

// machine can reach only the memory that a routine was given.
type machine struct {
	scalars map[string]uint64
	vectors map[string][]byte
	regions [][]byte
	equal   bool
}

func bytesOf[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(values[0])))
}

func addressOf(region []byte) uint64 {
	return uint64(uintptr(unsafe.Pointer(unsafe.SliceData(region))))
}

func (m *machine) memory(o operand, size int) []byte {
	address := m.scalars[o.register] + m.scalars[o.index]*o.scale + o.value
	for _, region := range m.regions {
		if at := address - addressOf(region); at < uint64(len(region)) && int(at)+size <= len(region) {
			return region[at:][:size]
		}
	}
	panic(fmt.Sprintf("%+v is out of bounds", o))
}

func (m *machine) scalar(o operand) uint64 {
	if o.inMemory {
		return binary.LittleEndian.Uint64(m.memory(o, 8))
	}
	return m.scalars[o.register] + o.value
}

func (m *machine) setScalar(o operand, value uint64) {
	if o.inMemory {
		binary.LittleEndian.PutUint64(m.memory(o, 8), value)
	} else {
		m.scalars[o.register] = value
	}
}

// vector returns a register, which starts as garbage, or as much memory as another operand's register.
func (m *machine) vector(o, other operand) []byte {
	if o.inMemory {
		return m.memory(o, len(m.vector(other, other)))
	}
	if m.vectors[o.register] == nil {
		m.vectors[o.register] = slices.Repeat([]byte{0x5a}, map[byte]int{'Y': 32, 'Z': 64}[o.register[0]])
	}
	return m.vectors[o.register]
}

func (p *program) run(args []byte, regions ...[]byte) {
	frame, ones := binary.LittleEndian.AppendUint64(nil, addressOf(args)), []byte{1, 0, 1, 0}
	m := &machine{
		scalars: map[string]uint64{"FP": addressOf(frame), "SB": addressOf(ones)}, vectors: map[string][]byte{},
		regions: append(regions, args, frame, ones),
	}
	for at := 0; p.code[at].name != "RET"; {
		next := p.code[at]
		at++
		if next.name != "JEQ" && next.name != "JNE" {
			m.execute(next.name, next.operands)
		} else if m.equal == (next.name == "JEQ") {
			at = p.labels[next.label]
		}
	}
}

func (m *machine) execute(name string, o []operand) {
	switch name {
	case "PREFETCHT0", "PREFETCHT1", "VZEROUPPER":
	case "MOVQ":
		m.setScalar(o[1], m.scalar(o[0]))
	case "MOVWQZX":
		m.setScalar(o[1], uint64(binary.LittleEndian.Uint16(m.memory(o[0], 2))))
	case "ADDQ":
		m.setScalar(o[1], m.scalar(o[1])+m.scalar(o[0]))
		m.equal = m.scalar(o[1]) == 0
	case "DECQ":
		m.execute("ADDQ", []operand{{value: math.MaxUint64}, o[0]})
	case "CMPQ":
		m.equal = m.scalar(o[0]) == m.scalar(o[1])
	case "VMOVUPS":
		copy(m.vector(o[1], o[0]), m.vector(o[0], o[1]))
	case "VBROADCASTSS":
		copy(m.vector(o[1], o[1]), slices.Repeat(m.memory(o[0], 4), 16))
	default:
		// Go's assembler has Intel's operands in reverse.
		second, first, result := m.vector(o[0], o[2]), m.vector(o[1], o[2]), m.vector(o[2], o[2])
		for i := 0; i < len(result); i += 4 {
			binary.LittleEndian.PutUint32(result[i:], lane(name, first[i:], second[i:], result[i:]))
		}
	}
}

// lane computes 32 bits of a vector instruction's result.
func lane(name string, first, second, old []byte) uint32 {
	double := binary.LittleEndian.Uint32
	word := func(b []byte, i int) int32 { return int32(int16(binary.LittleEndian.Uint16(b[2*i:]))) }
	words := func(low, high int32) uint32 { return uint32(uint16(low)) | uint32(high)<<16 }
	product := func(i int) int32 { return int32(first[i]) * int32(int8(second[i])) }
	saturated := func(x int32) int32 { return min(max(x, math.MinInt16), math.MaxInt16) }
	switch name {
	case "VPADDD":
		return double(first) + double(second)
	case "VPADDW":
		return words(word(first, 0)+word(second, 0), word(first, 1)+word(second, 1))
	case "VPMADDWD":
		return uint32(word(first, 0)*word(second, 0) + word(first, 1)*word(second, 1))
	case "VPMADDUBSW":
		return words(saturated(product(0)+product(1)), saturated(product(2)+product(3)))
	case "VPDPBUSD":
		return double(old) + uint32(product(0)+product(1)+product(2)+product(3))
	}
	panic(name + " is not emulated")
}
