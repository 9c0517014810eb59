package passes

import (
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/passes/internal/lower"
	"github.com/gerun/gerun/passes/internal/passtest"
)

func TestEachOutermostRegionGetsOneLabel(t *testing.T) {
	passes := []passFunc{withEnv(lower.SwitchToStreamSwitch), mergeToStreamMerge, labelStreams}
	branch := rewritten(t, outputs("y"), passes, conditional(graph.Merge{})...)
	loop := rewritten(t, outputs("y"), passes, passtest.Doubling...)
	for n, want := range map[*graph.Node]string{
		branch.Node("then"): "branch/p", branch.Node("m"): "branch/p", branch.Node("s/if_false"): "branch/p", branch.Node("y"): "",
		loop.Node("in"): "loop/f", loop.Node("twice"): "loop/f", loop.Node("y"): "loop/f", loop.Node("x"): "",
	} {
		if n.Stream != want {
			t.Errorf("%s has the label %q, want %q", n.Name(), n.Stream, want)
		}
	}
}
