package lowbit

import (
	"encoding/binary"
	"math"
)

// tallTile is the number of rows that share each weight once it is widened. Fewer go one by one.
const tallTile = 4

// tile is the product of one row or tallTile rows with a panel, or of one row with tallTile panels. That last is
// for the memory's sake: a core reads it half as fast again from several places at once. A tile of no rows stores
// the panel's weights as floats instead. The assembly reads the members.
type tile struct {
	rows, panels int
	format       Format
	// step is the depth of a record, if the inputs are rounded. Otherwise it is zero, and they are float32.
	step          int
	blocks, steps int // a block has that many steps: of records, of words, or of floatStep floats

	values, scales, zeros   *byte
	scaleFormat, zeroFormat Format
	middle                  float32 // the zero, if there are no zeros

	inputs       *byte
	inputStride  int // in bytes, as is the next
	outputStride int
	outputs      *float32 // with a row for each row, for each panel, or for each weight of a column

	// Forth leads from the end of a block to its start in the next panel, and back from its end in the last to its end in the first.
	forth, back hop

	// With AVX-512, each step of a tall tile fetches a line into the cache, from this many bytes after values on.
	ahead int
}

// multiply runs the assembly.
func (t *tile) multiply() {
	if useAVX512 {
		multiplyTileAVX512(t)
	} else {
		multiplyTile(t)
	}
}

// lookAhead shares the next panel's weights among the first tall tiles of this one, so that they arrive unnoticed.
func (t *tile) lookAhead(w *Weights, index int) {
	t.ahead = w.panelBytes() + min(index*t.blocks*t.steps*lineBytes, w.panelBytes())
}

// hop is a distance in bytes for each of a tile's arrays.
type hop struct{ values, scales, zeros, inputs int }

// spread makes a tile take tallTile panels, that many apart.
func (t *tile) spread(w *Weights, apart int) {
	all := w.panels() * w.blocks
	block := hop{len(w.values.Data) / all, len(w.scales.Data) / all, len(w.zeros.Data) / all, t.inputStride / w.blocks}
	forth, back := apart*w.blocks-1, -(tallTile-1)*apart*w.blocks
	t.forth = hop{forth * block.values, forth * block.scales, forth * block.zeros, -block.inputs}
	t.back = hop{back * block.values, back * block.scales, back * block.zeros, 0}
	t.rows, t.panels, t.outputStride = 1, tallTile, 4*apart*panelWidth
}

// newTile fills in what is the same for all of a product's tiles.
func (w *Weights) newTile(step int) tile {
	t := tile{format: w.values.Format, step: step, blocks: w.blocks, scaleFormat: w.scales.Format, zeroFormat: w.zeros.Format, middle: w.middleLevel()}
	switch {
	case step > 0:
		t.steps = w.blockSize / step
	case w.hasLevels():
		t.steps = w.blockSize * t.format.Bits() / (8 * wordBytes)
	default:
		t.steps = w.blockSize / floatStep
	}
	return t
}

// aim starts the tile at a block of a panel.
func (t *tile) aim(w *Weights, panel, block int) {
	first := (panel*w.blocks + block) * panelWidth
	t.values = &w.values.Data[first/8*w.blockSize*t.format.Bits()]
	if w.hasLevels() {
		t.scales = &w.scales.Data[first*t.scaleFormat.Bits()/8]
		if w.zeros.Data != nil {
			t.zeros = &w.zeros.Data[first*t.zeroFormat.Bits()/8]
		}
	}
}

// multiplyGo is the twin of the assembly, for one row of inputs and one panel.
func (w *Weights) multiplyGo(outputs []float32, inputs []byte, panel, step int) {
	for lane := range outputs[:panelWidth] {
		column, total := panel*panelWidth+lane, float32(0)
		for block := range w.blocks {
			scale, zero := w.scaleAndZero(block, column)
			if first := block * w.blockSize; step == 0 {
				total += scale * w.dotFloats(as[float32](inputs)[first:][:w.blockSize], first, column, zero)
			} else {
				total += scale * w.dotRecords(inputs, step, first, column, zero)
			}
		}
		outputs[lane] = total
	}
}

// wordsOf returns a column's memory from the word that holds a place on. Its next words are a line apart.
func (w *Weights) wordsOf(place, column int) []byte {
	return w.values.Data[column/panelWidth*w.panelBytes()+place*w.values.Format.Bits()/8*panelWidth+column%panelWidth*wordBytes:]
}

func (w *Weights) dotFloats(inputs []float32, first, column int, zero float32) (sum float32) {
	if !w.hasLevels() {
		for i, x := range inputs {
			sum += x * w.stored(first+i, column)
		}
		return sum
	}
	bits, words := w.values.Format.Bits(), w.wordsOf(first, column)
	for perWord := 8 * wordBytes / bits; len(inputs) > 0; inputs, words = inputs[perWord:], words[min(lineBytes, len(words)):] {
		word := binary.LittleEndian.Uint32(words)
		for _, x := range inputs[:perWord] {
			sum += x * (float32(word&(1<<bits-1)) - zero)
			word >>= bits
		}
	}
	return sum
}

func (w *Weights) dotRecords(inputs []byte, step, first, column int, zero float32) (sum float32) {
	bits, size := w.values.Format.Bits(), recordBytes(step)
	for place := first; place < first+w.blockSize; place += step {
		record, words, dot := inputs[place/step*size:][:size], w.wordsOf(place, column), int32(0)
		for levels := record[:step]; len(levels) > 0; words = words[min(lineBytes, len(words)):] {
			for shift := 0; shift < 8; shift, levels = shift+bits, levels[wordBytes:] {
				for i, level := range words[:wordBytes] {
					dot += int32(int8(levels[i])) * int32(level>>shift&byte(1<<bits-1))
				}
			}
		}
		trailer := as[float32](record[step:])
		sum += (float32(dot) - zero*trailer[1]) * trailer[0]
	}
	return sum
}

// A record is a step of inputs rounded to int8, then their block's scale and their sum as float32.
// The inputs are in the order in which a mask takes levels out of words: of 4-bit ones, the even and then the odd.
func recordBytes(step int) int { return step + 8 }

// roundingGroup is how many inputs are rounded and put in order at a time.
const roundingGroup = 16

var recordOrders = [...][roundingGroup]byte{
	Levels4: {0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 12, 14, 9, 11, 13, 15},
	Levels8: {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
}

// rounding turns a row of floats into records. The assembly reads its members.
type rounding struct {
	records               *byte
	floats                *float32
	blocks, steps, groups int // a block has that many steps, and a step that many groups
	order                 *[roundingGroup]byte
}

// leastPeak keeps a block of zeros from a division by zero. It is the bits of about 1e-30.
const leastPeak = 0x0da00000

// roundGo is the twin of the assembly. Peaks are compared as bits, so that a NaN is the largest and spoils the scale.
func roundGo(records []byte, floats []float32, blockSize, step int, order *[roundingGroup]byte) {
	for ; len(floats) > 0; floats = floats[blockSize:] {
		bits := uint32(leastPeak)
		for _, x := range floats[:blockSize] {
			bits = max(bits, math.Float32bits(x)&math.MaxInt32)
		}
		peak := math.Float32frombits(bits)
		for first := 0; first < blockSize; first, records = first+step, records[recordBytes(step):] {
			sum := 0
			for i := range step {
				x := floats[first+i/roundingGroup*roundingGroup+int(order[i%roundingGroup])]
				level := int(math.RoundToEven(float64(x * (math.MaxInt8 / peak))))
				records[i], sum = byte(level), sum+level
			}
			trailer := as[float32](records[step:])
			trailer[0], trailer[1] = peak/math.MaxInt8, float32(sum)
		}
	}
}
