package onnx

import (
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/tensor"
)

func init() { registerIn(domainMicrosoft, table{"MatMulNBits": matMulNBits}) }

// packedWeights is a matrix of few-bit numbers, lowest bits first. Each row is cut into blocks, which have a scale and a zero each.
type packedWeights struct {
	rows, columns, bits, blockSize int
	levels, scales, zeros          *tensor.Tensor // zeros may be nil
}

// matMulNBits unpacks the weights once, so they take the memory of float32 ones.
func matMulNBits(n *node) []graph.Port {
	const zeros, order, bias = 3, 4, 5
	n.Ignore("accuracy_level") // leave to round the input, which is not taken
	w := packedWeights{
		rows: n.positive("N"), columns: n.positive("K"), bits: n.Integer("bits", 4), blockSize: n.positive("block_size"),
		levels: n.In(1).Desc().Value, scales: n.In(2).Desc().Value,
	}
	if n.Has(zeros) {
		w.zeros = n.In(zeros).Desc().Value
	}
	if w.levels == nil || w.scales == nil || n.Has(zeros) && w.zeros == nil || n.Has(order) {
		return n.Fail("only constant weights without g_idx are supported")
	}
	if !n.Check(nil) {
		return nil
	}
	weights, err := n.scope.unpack(w)
	if !n.Check(err) {
		return nil
	}
	return []graph.Port{n.plusInput(n.narrowed(n.Add(linear.MatMul{TransposeB: true}, n.widened(n.In(0)), n.Const(weights))), bias)}
}

// unpackedWeights is a matrix with what it was made from.
type unpackedWeights struct {
	from   packedWeights
	matrix *tensor.Tensor
}

// unpack makes one matrix for all the nodes that share weights, as the branches of a merged decoder do.
func (f *file) unpack(w packedWeights) (*tensor.Tensor, error) {
	earlier, seen := f.unpacked[w.levels]
	if seen && earlier.from == w {
		return earlier.matrix, nil
	}
	count, err := importer.CountElements(f.limits, tensor.Float32, tensor.Shape{w.rows, w.columns})
	if err == nil && seen {
		err = f.countUnstored(int64(count * tensor.Float32.Size()))
	}
	if err != nil {
		return nil, err
	}
	matrix, err := w.unpack()
	if err == nil {
		f.unpacked[w.levels] = unpackedWeights{w, matrix}
	}
	return matrix, err
}

func (w packedWeights) unpack() (*tensor.Tensor, error) {
	if w.bits != 2 && w.bits != 4 && w.bits != 8 || w.blockSize%8 != 0 {
		return nil, fmt.Errorf("%d bits in blocks of %d are not supported", w.bits, w.blockSize)
	}
	blocks := (w.columns + w.blockSize - 1) / w.blockSize
	rowBytes := blocks * w.blockSize / 8 * w.bits
	if w.levels.DType() != tensor.Uint8 || w.levels.Len() != w.rows*rowBytes {
		return nil, fmt.Errorf("want %d rows of %d bytes as weights, got %s", w.rows, rowBytes, w.levels)
	}
	scales, err := floatsOf(w.scales, w.rows*blocks)
	if err != nil {
		return nil, fmt.Errorf("scales: %w", err)
	}
	zeros, err := w.unpackZeros(blocks)
	if err != nil {
		return nil, fmt.Errorf("zero points: %w", err)
	}
	values := make([]float32, w.rows*w.columns)
	for row := range w.rows {
		levels := w.levels.Bytes()[row*rowBytes:]
		for column := range w.columns {
			block := row*blocks + column/w.blockSize
			values[row*w.columns+column] = (w.level(levels, column) - zeros[block]) * scales[block]
		}
	}
	return tensor.Wrap(values, w.rows, w.columns)
}

func (w packedWeights) level(packed []byte, i int) float32 {
	return float32(int(packed[i*w.bits/8]) >> (i * w.bits % 8) & (1<<w.bits - 1))
}

// unpackZeros gives each block's zero: the middle level unless they are given, as floats or packed row by row.
func (w packedWeights) unpackZeros(blocks int) ([]float32, error) {
	if w.zeros != nil && w.zeros.DType() != tensor.Uint8 {
		return floatsOf(w.zeros, w.rows*blocks)
	}
	rowBytes := (blocks*w.bits + 7) / 8
	if w.zeros != nil && w.zeros.Len() != w.rows*rowBytes {
		return nil, fmt.Errorf("want %d rows of %d bytes, got %s", w.rows, rowBytes, w.zeros)
	}
	zeros := make([]float32, w.rows*blocks)
	for i := range zeros {
		if zeros[i] = float32(int(1) << (w.bits - 1)); w.zeros != nil {
			zeros[i] = w.level(w.zeros.Bytes()[i/blocks*rowBytes:], i%blocks)
		}
	}
	return zeros, nil
}

func floatsOf(t *tensor.Tensor, count int) ([]float32, error) {
	if !t.DType().IsFloat() || t.Len() != count {
		return nil, fmt.Errorf("want %d floats, got %s", count, t)
	}
	t, err := t.Convert(tensor.Float32)
	if err != nil {
		return nil, err
	}
	return memory.As[float32](t), nil
}
