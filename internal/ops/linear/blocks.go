package linear

import (
	"fmt"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/kernels/lowbit"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/tensor"
)

// Blocking describes weights that are quantised in blocks. They come as three tensors, whatever their shapes:
//
//   - levels: uint8, row after row, with Bits for each weight and the first of a byte in its lowest bits;
//   - scales: a float for each block of each row;
//   - zeros, which are optional: floats like the scales, or levels with each row's starting on a byte.
//
// A weight is (level - zero) * scale. Without zeros, each is the middle level.
type Blocking struct{ Bits, BlockSize int }

var (
	levelFormats = map[int]lowbit.Format{2: lowbit.Levels2, 4: lowbit.Levels4, 8: lowbit.Levels8}
	floatFormats = map[tensor.DType]lowbit.Format{tensor.Float16: lowbit.Float16, tensor.BFloat16: lowbit.BFloat16, tensor.Float32: lowbit.Float32}
)

// mostBlocked bounds each size of a quantised matrix, so that no product of them overflows.
const mostBlocked = 1 << 28

// Check refuses what no kernel handles.
func (o Blocking) Check() error {
	if _, ok := levelFormats[o.Bits]; !ok || o.BlockSize <= 0 || o.BlockSize > mostBlocked || o.BlockSize%8 != 0 {
		return fmt.Errorf("%d bits in blocks of %d are not supported", o.Bits, o.BlockSize)
	}
	return nil
}

// blocks checks the scales and zeros of so many rows of a length. The caller checks the length of the levels.
func (o Blocking) blocks(rows, length int, levels, scales, zeros *tensor.Tensor) (*lowbit.Blocks, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	if min(rows, length) <= 0 || max(rows, length) > mostBlocked || levels.DType() != tensor.Uint8 {
		return nil, fmt.Errorf("%s cannot hold %d rows of %d weights", levels, rows, length)
	}
	b := &lowbit.Blocks{Depth: length, Columns: rows, BlockSize: o.BlockSize, Levels: lowbit.Numbers{Format: levelFormats[o.Bits], Data: levels.Bytes()}}
	var err error
	b.Scales, err = floatsOf(scales, rows*b.PerColumn())
	if err != nil {
		return nil, fmt.Errorf("scales: %w", err)
	}
	switch {
	case zeros == nil:
	case zeros.DType() != tensor.Uint8:
		b.Zeros, err = floatsOf(zeros, rows*b.PerColumn())
		if err != nil {
			return nil, fmt.Errorf("zero points: %w", err)
		}
	default:
		b.Zeros = lowbit.Numbers{Format: b.Levels.Format, Data: zeros.Bytes()}
		if size := b.ZerosPerColumn() * o.Bits / 8; zeros.Len() != rows*size {
			return nil, fmt.Errorf("zero points: want %d rows of %d bytes, got %s", rows, size, zeros)
		}
	}
	return b, nil
}

func floatsOf(t *tensor.Tensor, count int) (lowbit.Numbers, error) {
	if t != nil && t.Len() == count {
		if format, ok := floatFormats[t.DType()]; ok {
			return lowbit.Numbers{Format: format, Data: t.Bytes()}, nil
		}
	}
	return lowbit.Numbers{}, fmt.Errorf("want %d floats, got %s", count, t)
}

// constantsAt returns the values of some optional inputs, with nil for those left out, and which were given.
// It fails if one is not a constant.
func constantsAt(in []graph.Desc, inputs ...int) (values []*tensor.Tensor, given []int, ok bool) {
	values = make([]*tensor.Tensor, len(inputs))
	for at, i := range inputs {
		if kit.IsGiven(in, i) {
			values[at], given = in[i].Value, append(given, i)
		}
	}
	return values, given, !slices.ContainsFunc(given, func(i int) bool { return in[i].Value == nil })
}
