package text

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/gerun/gerun/text/internal/network"
)

// Generator continues a text or replies in a conversation, with a decoder.
type Generator struct {
	tokenizer *Tokenizer
	decoder   *network.Decoder
	// ends are the tokens that end a text.
	ends              []int
	contextLength     int
	repetitionPenalty float64
}

// usualContextLength serves a model whose folder states none.
const usualContextLength = 2048

// generationConfig is generation_config.json, and the search settings in genai_config.json.
type generationConfig struct {
	EOS               idList  `json:"eos_token_id"`
	RepetitionPenalty float64 `json:"repetition_penalty"`
}

// genAIConfig is the genai_config.json that onnxruntime-genai writes.
type genAIConfig struct {
	Model struct {
		ContextLength int    `json:"context_length"`
		EOS           idList `json:"eos_token_id"`
		Decoder       struct {
			Filename      string
			HeadSize      int `json:"head_size"`
			KeyValueHeads int `json:"num_key_value_heads"`
		}
	}
	Search generationConfig
}

// LoadGenerator reads and compiles a decoder's folder, as Optimum or onnxruntime-genai exports it. The generator must be closed.
func LoadGenerator(ctx context.Context, dir string, options ...Option) (*Generator, error) {
	f := newFolder(dir, options)
	t, err := f.loadTokenizer(tokenizerFile)
	if err != nil {
		return nil, err
	}
	var config modelConfig
	var generation generationConfig
	var genAI genAIConfig
	if err := errors.Join(readConfig(f, "config.json", &config), readConfig(f, "generation_config.json", &generation),
		readConfig(f, "genai_config.json", &genAI)); err != nil {
		return nil, err
	}
	model, err := f.loadModel(cmp.Or(genAI.Model.Decoder.Filename, "model.onnx"), "decoder_model_merged.onnx", "decoder_model.onnx")
	if err != nil {
		return nil, err
	}
	config.HeadSize = cmp.Or(genAI.Model.Decoder.HeadSize, config.HeadSize)
	config.KeyValueHeads = cmp.Or(genAI.Model.Decoder.KeyValueHeads, config.KeyValueHeads)
	g := &Generator{
		tokenizer:         t,
		ends:              slices.Concat(generation.EOS, genAI.Model.EOS),
		contextLength:     cmp.Or(genAI.Model.ContextLength, config.longest(), t.config.longest(), usualContextLength),
		repetitionPenalty: cmp.Or(generation.RepetitionPenalty, genAI.Search.RepetitionPenalty),
	}
	if len(g.ends) == 0 {
		g.ends = config.EOS
	}
	if id, ok := t.ID(string(t.config.EOS)); ok && len(g.ends) == 0 {
		g.ends = []int{id}
	}
	g.decoder, err = network.NewDecoder(ctx, model, config.network(), f.compile)
	if err != nil {
		return nil, err
	}
	return g, nil
}

// ContextLength is the most tokens that a prompt and its continuation may have together.
func (g *Generator) ContextLength() int { return g.contextLength }

// Tokenizer returns the model's tokenizer.
func (g *Generator) Tokenizer() *Tokenizer { return g.tokenizer }

// Close cancels the calls under way, and releases the model.
func (g *Generator) Close() { g.decoder.Program.Close() }
