package text

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/gerun/gerun/text/internal/network"
)

// encoder is what an Embedder and a Ranker share.
type encoder struct {
	tokenizer *Tokenizer
	network   *network.Encoder
	// output is the one that the network computes.
	output    string
	maxTokens int
}

// usualMaxTokens serves a model whose folder states no length.
const usualMaxTokens = 512

// loadEncoder compiles the first of the wanted outputs that the model has, or else its first. maxTokens may be zero.
func (f *folder) loadEncoder(ctx context.Context, maxTokens int, wanted ...string) (*encoder, error) {
	t, err := f.loadTokenizer(tokenizerFile)
	if err != nil {
		return nil, err
	}
	var config modelConfig
	if err := readConfig(f, "config.json", &config); err != nil {
		return nil, err
	}
	model, err := f.loadModel()
	if err != nil {
		return nil, err
	}
	summary, err := model.Inspect(ctx)
	if err != nil {
		return nil, err
	}
	outputs := network.Outputs(summary)
	if len(outputs) == 0 {
		return nil, errors.New("the model has no outputs")
	}
	e := &encoder{tokenizer: t, output: outputs[0]}
	if at := slices.IndexFunc(wanted, func(name string) bool { return slices.Contains(outputs, name) }); at >= 0 {
		e.output = wanted[at]
	}
	e.network, err = network.NewEncoder(ctx, model, e.output, config.network(), t.tokenizer.Padding.ID, f.compile)
	if err != nil {
		return nil, err
	}
	stated := cmp.Or(maxTokens, tightest(t.config.longest(), config.longest()), t.tokenizer.Truncation.MaxLength, usualMaxTokens)
	e.maxTokens = tightest(stated, config.longest(), e.network.FixedLength)
	return e, nil
}

func (e *encoder) row(ctx context.Context, text string, options ...EncodeOption) (network.Row, error) {
	if ctx.Err() != nil {
		return network.Row{}, context.Cause(ctx)
	}
	encoding, err := e.tokenizer.Encode(text, append(options, Truncate(e.maxTokens))...)
	return network.Row{IDs: encoding.IDs, TypeIDs: encoding.TypeIDs}, err
}
