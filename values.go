package gerun

import (
	"strconv"
	"sync"

	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/tensor"
)

// KeepValues compiles a program that computes each of the model's values as the model has it, for WatchValues.
// No optional pass runs, so the program is slower.
func KeepValues() Option { return func(s *settings) { s.passes.KeepValues = true } }

// Value is one output of one of the model's nodes, in the model's layout.
type Value struct {
	// Name is the model's, after the path of the calls, branches and loops around it. When it is
	// computed again, in a loop's next turn or in the next step, it is "name@1", "name@2" and so on.
	Name string
	Node graph.Origin
	// Tensor must not be changed, and is valid only during the call.
	Tensor *tensor.Tensor
}

// WatchValues has a program that was compiled with KeepValues call watch for each input and each plain tensor that it
// computes and uses. The calls come one at a time, and a value comes after all that it was computed from.
func WatchValues(watch func(Value)) RunOption {
	var mu sync.Mutex
	turns := map[string]int{}
	return Observe(actors.Observer{Task: func(r actors.TaskRecord) {
		name := r.Value
		if name == "" || r.Outputs[0].DType() == tensor.Opaque {
			return
		}
		mu.Lock()
		defer mu.Unlock()
		turn := turns[name]
		turns[name]++
		if turn > 0 {
			name += "@" + strconv.Itoa(turn)
		}
		watch(Value{Name: name, Node: r.Node.Origins[0], Tensor: r.Outputs[0]})
	}})
}
