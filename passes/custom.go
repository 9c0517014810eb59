package passes

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/passes/internal/rewrite"
)

// withCustom returns the table with the user's passes in their places. Those with one place keep their order.
func withCustom(customs []Pass) ([]Pass, error) {
	all := table
	for _, pass := range customs {
		earliest, latest := 0, len(all)
		for _, name := range slices.Concat(pass.After, pass.Before) {
			if indexOf(all, name) < 0 {
				return nil, fmt.Errorf("pass %s names %s, and there is no such pass before it in the list or built in", pass.Name, name)
			}
		}
		for _, name := range pass.After {
			earliest = max(earliest, indexOf(all, name)+1)
		}
		for _, name := range pass.Before {
			latest = min(latest, indexOf(all, name))
		}
		if earliest > latest {
			return nil, fmt.Errorf("pass %s cannot come after %s and before %s", pass.Name, all[earliest-1].Name, all[latest].Name)
		}
		at := latest
		if len(pass.Before) == 0 {
			at = pastCustom(all, max(earliest, indexOf(all, custom)+1))
		}
		if pass.Run != nil {
			pass.Run = checked(pass, all[:at])
		}
		all = slices.Insert(slices.Clip(all), at, pass)
	}
	return all, nil
}

func indexOf(passes []Pass, name string) int {
	return slices.IndexFunc(passes, func(pass Pass) bool { return pass.Name == name })
}

// pastCustom returns the index of the first built-in pass from at on.
func pastCustom(all []Pass, at int) int {
	for at < len(all) && indexOf(table, all[at].Name) < 0 {
		at++
	}
	return at
}

// checked runs a user's pass so that whatever goes wrong in it, or is wrong after it, has its name.
func checked(pass Pass, earlier []Pass) func(*graph.Graph, *Config) error {
	return func(g *graph.Graph, c *Config) (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("pass %s panicked: %v", pass.Name, cause)
			}
		}()
		// A graph that was unsound already, as a file is before it is pruned, is not this pass's fault.
		wasSound, existed := verifyAfter(earlier, g) == nil, map[*graph.Node]bool{}
		for _, n := range g.Nodes() {
			existed[n] = true
		}
		if err := pass.Run(g, c); err != nil {
			return fmt.Errorf("pass %s: %w", pass.Name, err)
		}
		if !wasSound {
			return nil
		}
		if err := verifyAfter(earlier, g); err != nil {
			return fmt.Errorf("pass %s broke the graph: %w", pass.Name, err)
		}
		nodes, err := g.Sorted()
		for _, n := range nodes {
			if !existed[n] && !slices.ContainsFunc(n.Outs(), func(p graph.Port) bool { return p.Desc().Ranked }) {
				rewrite.Infer(n)
			}
		}
		return err
	}
}

// verifyAfter checks what later passes take for granted once the earlier ones have run.
func verifyAfter(earlier []Pass, g *graph.Graph) error {
	ran := func(name string) bool { return indexOf(earlier, name) >= 0 }
	if err := g.Verify(); err != nil {
		return err
	}
	if ran("NetOutput") && g.Sink() == nil {
		return errors.New("it has no sink")
	}
	for _, n := range g.Nodes() {
		if n.Functions() != nil && ran("LowerControlFlow") || graph.Is[graph.Tuple](n) && ran("SplitTuples") ||
			graph.Is[graph.Switch](n) && ran("SwitchToStreamSwitch") {
			return n.Errorf("is added after the pass that lowers it")
		}
	}
	if ran("CheckSupport") {
		if err := g.CheckSupport(); err != nil {
			return err
		}
	}
	_, err := analysis.Analyze(g)
	return err
}
