package text

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gerun/gerun/text/internal/network"
)

// Ranker orders passages by how well they answer a query, with a cross-encoder.
type Ranker struct{ encoder *encoder }

// Match is a passage, by its index, with the model's logit for it. Higher is better.
type Match struct {
	Index int
	Score float32
}

// LoadRanker reads and compiles the folder of a cross-encoder that gives one logit for a pair of texts. The ranker must be closed.
func LoadRanker(ctx context.Context, dir string, options ...Option) (*Ranker, error) {
	encoder, err := newFolder(dir, options).loadEncoder(ctx, 0, "logits")
	if err != nil {
		return nil, err
	}
	return &Ranker{encoder}, nil
}

// Rank returns a match for each passage, the best first. A pair that is too long for the model is cut.
func (r *Ranker) Rank(ctx context.Context, query string, passages ...string) ([]Match, error) {
	rows := make([]network.Row, len(passages))
	for i, passage := range passages {
		var err error
		rows[i], err = r.encoder.row(ctx, query, Pair(passage))
		if err != nil {
			return nil, err
		}
	}
	matches := make([]Match, len(passages))
	var mismatch error
	err := r.encoder.network.Run(ctx, rows, func(i int, logits []float32, _ int) {
		if len(logits) != 1 {
			mismatch = fmt.Errorf("the model gives %d values for a pair of texts, and a cross-encoder gives one", len(logits))
			return
		}
		matches[i] = Match{i, logits[0]}
	})
	if err := cmp.Or(err, mismatch); err != nil {
		return nil, err
	}
	slices.SortStableFunc(matches, func(a, b Match) int { return cmp.Compare(b.Score, a.Score) })
	return matches, nil
}

// Close cancels the calls under way, and releases the model.
func (r *Ranker) Close() { r.encoder.network.Program.Close() }
