// Package parts is what the driver and the workers both do with a plan that they run together.
package parts

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/streams"
)

// Outline plans a graph without packing any weight.
func Outline(ctx context.Context, g *graph.Graph, on *streams.Device) (*streams.Plan, error) {
	return streams.Build(plan.PackingOnly(ctx, func(string) bool { return false }), g.Clone(), on)
}

// Runnable wraps a plan for actors.New.
func Runnable(p *plan.Plan) *streams.Plan { return &streams.Plan{Executable: plan.RefTo(p)} }

// Fingerprint is the same for two plans whose parts fit each other.
func Fingerprint(p *plan.Plan) string {
	hash := sha256.New()
	for _, s := range p.Streams {
		fmt.Fprintln(hash, s.Name)
	}
	for i, e := range p.Events {
		if from, to := p.EndsOf(i); from != to {
			fmt.Fprintln(hash, i, e.From, e.To, e.Name, e.Desc)
		}
	}
	for _, output := range p.Outputs {
		fmt.Fprintln(hash, output.Name, output.Desc)
	}
	return hex.EncodeToString(hash.Sum(nil))
}
