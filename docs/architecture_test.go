package docs_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/passes/builtin"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

// TestTheTracedRunIsReal runs the conditional that the page on architecture follows.
func TestTheTracedRunIsReal(t *testing.T) {
	g := graph.New()
	x := g.Add("x", graph.Input{Name: "x", Desc: graph.Describe(tensor.Float32)})
	p := g.Add("p", graph.Input{Name: "p", Desc: graph.Describe(tensor.Bool)})
	s := g.Add("s", graph.Switch{}, x.Out(0), p.Out(0))
	square := g.Add("square", op.Must(builtin.New(builtin.Unary{Name: "Square"})), s.Out(1))
	neg := g.Add("neg", op.Must(builtin.New(builtin.Unary{Name: "Neg"})), s.Out(0))
	g.Add("y", graph.Merge{}, neg.Out(0), square.Out(0))
	oneCore := op.Must(streams.NewDevice(streams.DeviceSpec{Cores: 1, Streams: 2})) // so that there is only one order
	program := op.Must(gerun.FromGraph(g).Compile(t.Context(), gerun.On(oneCore), gerun.Outputs("y"), gerun.Pin("square", 1), gerun.Pin("*", 0)))
	defer program.Close()

	var messages strings.Builder
	lanes, count := []string{"compute/0", "compute/1", "MemcpyAsync", "StreamMerge"}, 0
	observer := actors.Observer{Sent: func(e actors.EventRecord) {
		count++
		fmt.Fprintf(&messages, "%d  %-11s → %-11s  %s\n", count, lanes[e.From], lanes[e.To], e.Name)
	}}
	results := op.Must(program.Run(t.Context(), gerun.Feeds{"x": tensor.Scalar[float32](3), "p": tensor.Scalar(true)}, gerun.Observe(observer)))
	if y := op.Value[float32](results.At(0)); y != 9 {
		t.Errorf("y is %v, want 9", y)
	}
	page := string(op.Must(os.ReadFile("docs/architecture.md")))
	for _, block := range []string{program.Plan().String(), messages.String()} {
		if !strings.Contains(page, "```text\n"+block+"```") {
			t.Errorf("docs/architecture.md lacks the block\n%s", block)
		}
	}
}
