package guess

import (
	"regexp"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/dataset"
)

var optimizerOp = regexp.MustCompile(`^(Resource)?(Sparse)?Apply`)

// Train names the leaf that updates the most variables from gradients, or returns "".
func Train(g *graph.Graph) string {
	name, most := "", 0
	for _, n := range g.Nodes() {
		if n.NumUsers() > 0 || saverScope.MatchString(n.Name()) {
			continue
		}
		if count := updatesAmong(graph.Ancestors(n)); count > most {
			name, most = n.Name(), count
		}
	}
	return name
}

// updatesAmong counts the nodes that write to variables, if there is an optimizer or a backward pass among them all.
func updatesAmong(nodes map[*graph.Node]bool) int {
	count, learns := 0, false
	for n := range nodes {
		learns = learns || optimizerOp.MatchString(n.Origin().Op) || gradientScope.MatchString(n.Name())
		if spec := n.Op.Spec(); spec.Effect == graph.SideEffect && spec.Handles > 0 && !graph.Is[dataset.IteratorGetNext](n) {
			count++
		}
	}
	if !learns {
		return 0
	}
	return count
}
