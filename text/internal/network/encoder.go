package network

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gerun/gerun"
)

const (
	// batchTokens keeps a batch's activations near the cache. Larger batches are no faster on a CPU.
	batchTokens = 1024
	// A batch takes in a shorter text only if padding is at most 1/paddingShare of its row, or paddingSlack tokens.
	paddingShare, paddingSlack = 8, 2
)

// Encoder runs a model on whole texts. It is safe for concurrent use.
type Encoder struct {
	Program *gerun.Program
	inputs  inputs
	padID   int
	// pads says that the model has a mask to hide padding.
	pads bool
	// fixedRows and fixedLength are positive in a model that was exported for one shape.
	fixedRows, FixedLength int
}

// NewEncoder compiles a model for one of its outputs.
func NewEncoder(ctx context.Context, model *gerun.Model, output string, config Config, padID int, options []gerun.Option) (*Encoder, error) {
	program, err := model.Compile(ctx, append(slices.Clip(options), gerun.Outputs(output))...)
	if err != nil {
		return nil, err
	}
	e := &Encoder{Program: program, padID: padID}
	e.inputs, err = readInputs(program.Plan().Inputs, config)
	if err != nil {
		program.Close()
		return nil, err
	}
	_, e.pads = e.inputs.find("attention_mask")
	if ids, _ := e.inputs.find("input_ids"); len(ids.Desc.Shape) == 2 {
		e.fixedRows, e.FixedLength = max(ids.Desc.Shape[0], 0), max(ids.Desc.Shape[1], 0)
	}
	return e, nil
}

// Row is one text's tokens.
type Row struct{ IDs, TypeIDs []int }

// Run calls take with each row's index and output, in batches of like length.
// The output is a vector of that width for each of the row's tokens, or else one vector.
func (e *Encoder) Run(ctx context.Context, rows []Row, take func(index int, output []float32, width int)) error {
	order := make([]int, len(rows))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return len(rows[b].IDs) - len(rows[a].IDs) })
	for len(order) > 0 {
		count := e.batchSize(rows, order)
		if err := e.runBatch(ctx, rows, order[:count], take); err != nil {
			return err
		}
		order = order[count:]
	}
	return nil
}

func (e *Encoder) batchSize(rows []Row, order []int) int {
	longest := len(rows[order[0]].IDs)
	most := min(len(order), cmp.Or(e.fixedRows, batchTokens/max(longest, e.FixedLength, 1)))
	shortest := longest
	if e.pads {
		shortest -= max(longest/paddingShare, paddingSlack)
	}
	count := 1
	for count < most && len(rows[order[count]].IDs) >= shortest {
		count++
	}
	return count
}

func (e *Encoder) runBatch(ctx context.Context, rows []Row, chosen []int, take func(int, []float32, int)) error {
	b := &batch{rows: max(len(chosen), e.fixedRows), length: max(len(rows[chosen[0]].IDs), e.FixedLength, 1)}
	size := b.rows * b.length
	b.ids, b.types, b.mask = slices.Repeat([]int64{int64(e.padID)}, size), make([]int64, size), make([]int64, size)
	for i, index := range chosen {
		for j, id := range rows[index].IDs {
			at := i*b.length + j
			b.ids[at], b.types[at], b.mask[at] = int64(id), int64(rows[index].TypeIDs[j]), 1
		}
	}
	feeds, err := e.inputs.feeds(b)
	if err != nil {
		return err
	}
	results, err := e.Program.Run(ctx, feeds)
	if err != nil {
		return err
	}
	shape := results.At(0).Shape()
	perToken := len(shape) == 3 && shape[1] == b.length
	if !perToken && len(shape) != 2 || shape[0] != b.rows || shape[len(shape)-1] == 0 {
		return fmt.Errorf("the model gives %v for %d texts of %d tokens, which is not a vector for each text or token", shape, b.rows, b.length)
	}
	values, err := floats(results.At(0))
	if err != nil {
		return err
	}
	width, stride := shape[len(shape)-1], len(values)/b.rows
	for i, index := range chosen {
		output := values[i*stride:][:stride]
		if perToken {
			output = output[:len(rows[index].IDs)*width]
		}
		take(index, output, width)
	}
	return nil
}
