package text

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/gerun/gerun/text/internal/network"
)

// Embedder turns texts into vectors, which lie close together where the texts mean the same.
type Embedder struct {
	encoder *encoder
	recipe  recipe
}

// Embedding is a text's vector.
type Embedding struct {
	Vector []float32
	// Tokens is how many the model read, with the special ones.
	Tokens int
}

// Similarity is the cosine of the angle between two embeddings of one model: from -1 to 1, and 1 for the same text.
func (e Embedding) Similarity(other Embedding) float64 {
	return dot(e.Vector, other.Vector) / (length(e.Vector) * length(other.Vector))
}

// recipe is what a sentence-transformers folder says to do around the model.
type recipe struct {
	MaxTokens     int               `json:"max_seq_length"`
	Lowercase     bool              `json:"do_lower_case"`
	Prompts       map[string]string `json:"prompts"`
	DefaultPrompt string            `json:"default_prompt_name"`

	poolers   []pooler
	normalize bool
	// foreign is a module that must be within the ONNX file.
	foreign string
}

const pooledOutput = "sentence_embedding"

// LoadEmbedder reads and compiles a sentence-transformers folder that has an ONNX model. The folder says how to pool,
// whether to normalise and where to cut a text. One without modules.json gets the mean of its tokens. The embedder must be closed.
func LoadEmbedder(ctx context.Context, dir string, options ...Option) (*Embedder, error) {
	f := newFolder(dir, options)
	r, err := f.readRecipe()
	if err != nil {
		return nil, err
	}
	encoder, err := f.loadEncoder(ctx, r.MaxTokens, pooledOutput, "last_hidden_state", "token_embeddings")
	if err != nil {
		return nil, err
	}
	e := &Embedder{encoder, r}
	if encoder.output == pooledOutput {
		e.recipe.poolers = nil
	} else if r.foreign != "" {
		e.Close()
		return nil, fmt.Errorf("%s has a %s module, which is not supported: export a model with the output %s", dir, r.foreign, pooledOutput)
	}
	if encoder.output == "logits" {
		e.Close()
		return nil, fmt.Errorf("the model in %s gives logits, not embeddings", dir)
	}
	return e, nil
}

func (f *folder) readRecipe() (recipe, error) {
	if !f.has(tokenizerFile) {
		_, err := f.loadTokenizer(tokenizerFile)
		return recipe{}, err
	}
	r := recipe{poolers: []pooler{poolMean}}
	var modules []struct{ Path, Type string }
	if err := errors.Join(readConfig(f, "sentence_bert_config.json", &r), readConfig(f, "config_sentence_transformers.json", &r),
		readConfig(f, "modules.json", &modules)); err != nil {
		return r, err
	}
	for _, module := range modules {
		switch kind := module.Type[strings.LastIndexByte(module.Type, '.')+1:]; kind {
		case "Transformer":
		case "Normalize":
			r.normalize = true
		case "Pooling":
			if err := f.readPooling(path.Join(module.Path, "config.json"), &r); err != nil {
				return r, err
			}
		default:
			r.foreign = module.Type
		}
	}
	return r, nil
}

func (f *folder) readPooling(name string, r *recipe) (err error) {
	if !fs.ValidPath(name) || !f.has(name) {
		return fmt.Errorf("modules.json needs %s, which is not in %s", name, f.dir)
	}
	config := poolingConfig{IncludePrompt: true}
	if err := readConfig(f, name, &config); err != nil {
		return err
	}
	if !config.IncludePrompt && r.Prompts[r.DefaultPrompt] != "" {
		return f.errorIn(name, errors.New("pooling that leaves out the default prompt is not supported"))
	}
	r.poolers, err = config.poolers()
	return f.errorIn(name, err)
}

// Embed returns an embedding for each text, in order. It cuts each to MaxTokens, and runs them in batches of like length.
func (e *Embedder) Embed(ctx context.Context, texts ...string) ([]Embedding, error) {
	rows := make([]network.Row, len(texts))
	for i, text := range texts {
		text = e.recipe.Prompts[e.recipe.DefaultPrompt] + text
		if e.recipe.Lowercase {
			text = strings.ToLower(text)
		}
		var err error
		rows[i], err = e.encoder.row(ctx, text)
		if err != nil {
			return nil, err
		}
	}
	embeddings := make([]Embedding, len(texts))
	err := e.encoder.network.Run(ctx, rows, func(i int, output []float32, width int) {
		embeddings[i] = Embedding{e.recipe.vector(output, width), len(rows[i].IDs)}
	})
	if err != nil {
		return nil, err
	}
	for _, embedding := range embeddings {
		if slices.ContainsFunc(embedding.Vector, func(x float32) bool { return math.IsNaN(float64(x)) || math.IsInf(float64(x), 0) }) {
			return nil, errors.New("the model gave an embedding that is not finite numbers")
		}
	}
	return embeddings, nil
}

func (r *recipe) vector(output []float32, width int) (vector []float32) {
	if r.poolers == nil {
		vector = slices.Clone(output)
	} else {
		vector = pool(r.poolers, output, width)
	}
	if r.normalize {
		normalize(vector)
	}
	return vector
}

// MaxTokens is the length at which a text is cut.
func (e *Embedder) MaxTokens() int { return e.encoder.maxTokens }

// Tokenizer returns the model's tokenizer.
func (e *Embedder) Tokenizer() *Tokenizer { return e.encoder.tokenizer }

// Close cancels the calls under way, and releases the model.
func (e *Embedder) Close() { e.encoder.network.Program.Close() }
