package checkpoint

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Save writes a checkpoint. Inputs: its prefix, N keys, N specifications of parts, and N tensors.
type Save struct{ N int }

func (o Save) Spec() graph.Spec {
	return graph.Spec{Name: "SaveCheckpoint", Inputs: 3 + o.N, Effect: graph.SideEffect}
}

func (o Save) Run(c *op.Call) error {
	env, prefix := kit.EnvOf(c), op.Value[string](c.In(0))
	keys, parts := keysAndParts(c, o.N)
	return Write(env.Files, prefix, func(w *Writer) error {
		for i, t := range c.Inputs()[3:] {
			if err := cmp.Or(env.Stopped(), w.Add(keys[i], parts[i], t)); err != nil {
				return err
			}
		}
		return nil
	})
}

func keysAndParts(c *op.Call, n int) (keys, parts []string) {
	keys, parts = op.Values[string](c.In(1)), op.Values[string](c.In(2))
	if len(keys) != n || len(parts) != n {
		op.Check(fmt.Errorf("there are %d keys and %d parts for %d tensors", len(keys), len(parts), n))
	}
	return keys, parts
}

// Restore reads tensors of a checkpoint. Inputs: its prefix, their keys, and the part of each to read.
type Restore struct{ Types []tensor.DType }

func (o Restore) Spec() graph.Spec {
	return graph.Spec{Name: "RestoreCheckpoint", Inputs: 3, Outputs: len(o.Types), Effect: graph.Stateful}
}

func (o Restore) Infer([]graph.Desc) []graph.Desc {
	descs := make([]graph.Desc, len(o.Types))
	for i, dtype := range o.Types {
		descs[i].DType = dtype
	}
	return descs
}

func (o Restore) Run(c *op.Call) error {
	env := kit.EnvOf(c)
	keys, parts := keysAndParts(c, len(o.Types))
	reader := op.Must(Open(env.Files.FS(), op.Value[string](c.In(0)), env.Limits))
	for i, key := range keys {
		op.Check(env.Stopped())
		t := op.Must(reader.Read(key, parts[i]))
		if t.DType() != o.Types[i] {
			return fmt.Errorf("tensor %q is %s in the checkpoint, but the model wants %s", key, t, o.Types[i])
		}
		c.Set(i, t)
	}
	return nil
}

// Merge makes one checkpoint of several, and removes them. Inputs: their prefixes, and its prefix.
type Merge struct{ RemoveFolders, AllowMissing bool }

func (Merge) Spec() graph.Spec {
	return graph.Spec{Name: "MergeCheckpoints", Inputs: 2, Effect: graph.SideEffect}
}

func (o Merge) Run(c *op.Call) error {
	env, merged := kit.EnvOf(c), op.Value[string](c.In(1))
	written := runenv.Files{Writable: env.Files.Writable} // so that a relative name means what it did to Save
	var sources []*Reader
	for _, prefix := range op.Values[string](c.In(0)) {
		source, err := Open(written.FS(), prefix, env.Limits)
		if !o.AllowMissing || !errors.Is(err, fs.ErrNotExist) {
			sources = append(sources, op.Must(source, err))
		}
	}
	if len(sources) == 0 {
		return errors.New("there is no checkpoint to merge")
	}
	op.Check(Write(written, merged, func(w *Writer) error {
		for _, source := range sources {
			if err := cmp.Or(env.Stopped(), w.AddAll(source, false)); err != nil {
				return err
			}
		}
		return nil
	}))
	for _, source := range sources {
		if filepath.Clean(source.prefix) == filepath.Clean(merged) {
			continue
		}
		// The merged checkpoint is whole, so what cannot be removed only takes room.
		for _, name := range source.Files() {
			_ = written.Remove(name)
		}
		if o.RemoveFolders {
			_ = written.Remove(filepath.Dir(source.prefix))
		}
	}
	return nil
}

// ShardName gives the prefix of one of a saver's shards, or with All a pattern for each.
// Inputs: the saver's prefix, the shard's number unless All is set, and their count.
type ShardName struct{ All bool }

func (o ShardName) Spec() graph.Spec {
	if o.All {
		return graph.Spec{Name: "ShardPattern", Inputs: 2, Outputs: 1}
	}
	return graph.Spec{Name: "ShardName", Inputs: 3, Outputs: 1}
}

func (ShardName) Infer([]graph.Desc) []graph.Desc { return kit.One(graph.Describe(tensor.String)) }

func (o ShardName) Run(c *op.Call) error {
	shard := "?????"
	if !o.All {
		shard = fmt.Sprintf("%05d", kit.IntOf(c.In(1)))
	}
	c.Set(0, tensor.Scalar(fmt.Sprintf("%s-%s-of-%05d", op.Value[string](c.In(0)), shard, kit.IntOf(c.In(len(c.Inputs())-1)))))
	return nil
}
