package network

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gerun/gerun"
)

// promptChunk bounds the tokens of one run, since most models return logits for each of them.
const promptChunk = 256

// Decoder runs a model that predicts the next token. It is safe for concurrent use.
type Decoder struct {
	Program *gerun.Program
	inputs  inputs
}

// NewDecoder compiles a model so that its keys and values stay in the session.
func NewDecoder(ctx context.Context, model *gerun.Model, config Config, options []gerun.Option) (*Decoder, error) {
	options = append(slices.Clip(options), gerun.Outputs("logits"))
	if slices.ContainsFunc(model.Inputs(), func(in gerun.Input) bool { return strings.HasPrefix(in.Name, cachePrefix) }) {
		options = append(options, gerun.CarryState("present.*", cachePrefix+"*"))
	}
	program, err := model.Compile(ctx, options...)
	if err != nil {
		return nil, err
	}
	in, err := readInputs(program.Plan().Inputs, config)
	if err != nil {
		program.Close()
		return nil, err
	}
	return &Decoder{program, in}, nil
}

// Sequence is one text under way.
type Sequence struct {
	inputs  inputs
	session *gerun.Session
	ids     []int64
	// ones and zeros are as long as ids: the mask and the token types.
	ones, zeros []int64
}

// Start returns an empty sequence.
func (d *Decoder) Start() *Sequence {
	return &Sequence{inputs: d.inputs, session: d.Program.NewSession()}
}

// Extend appends at least one id, and returns the logits of the token to follow. They are the caller's to change.
func (s *Sequence) Extend(ctx context.Context, ids []int) (logits []float32, err error) {
	past, chunk := len(s.ids), promptChunk
	for _, id := range ids {
		s.ids, s.ones, s.zeros = append(s.ids, int64(id)), append(s.ones, 1), append(s.zeros, 0)
	}
	if len(s.inputs.emptyCache) == 0 {
		return s.run(ctx, 0, len(s.ids))
	}
	if _, merged := s.inputs.find("use_cache_branch"); merged { // its branch with a cache takes one token
		chunk = len(ids)
	}
	for ; past < len(s.ids) && err == nil; past += chunk {
		logits, err = s.run(ctx, past, min(past+chunk, len(s.ids)))
	}
	return logits, err
}

func (s *Sequence) run(ctx context.Context, past, end int) ([]float32, error) {
	feeds, err := s.inputs.feeds(&batch{rows: 1, length: end - past, past: past, ids: s.ids[past:end], types: s.zeros[past:end], mask: s.ones[:end]})
	if err != nil {
		return nil, err
	}
	results, err := s.session.Run(ctx, feeds)
	if err != nil {
		return nil, err
	}
	output := results.At(0)
	if output.Rank() < 2 || output.Len() == 0 {
		return nil, fmt.Errorf("the model's logits have the shape %v, which is not that of a decoder's", output.Shape())
	}
	logits, err := floats(output)
	if err != nil {
		return nil, err
	}
	return logits[len(logits)-output.Shape()[output.Rank()-1]:], nil
}
