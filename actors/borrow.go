package actors

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/plan"
)

// suitsCaller reports whether the caller's goroutine may run a plan. It cannot listen to other streams meanwhile, so there must be
// only one. And that must reach no code of the user's, since nothing could keep a runtime.Goexit from ending the goroutine.
func suitsCaller(p *plan.Plan) bool {
	return len(p.Streams) == 1 && !p.Streams[0].Far && !slices.ContainsFunc(p.Streams[0].Tasks, mayReachUser)
}

// mayReachUser is true for a user's op, and for any that is not pure, which may call a dataset's functions or a file system.
func mayReachUser(task plan.Task) bool {
	return task.Kind == plan.Compute && (!plan.BuiltIn(task.Node.Computes) || task.Node.Computes.Spec().Effect != graph.Pure)
}
