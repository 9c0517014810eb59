package state

import (
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func TestEveryVersionOfAListMatchesASlice(t *testing.T) {
	graphtest.Check(t, func(t *rapid.T) {
		lists, models := []*List{NewList(graph.Desc{}, 0)}, []Element{nil}
		for range 30 {
			from, i := rapid.IntRange(0, len(lists)-1).Draw(t, "from"), rapid.IntRange(0, 600).Draw(t, "index")
			model := slices.Concat(models[from], make(Element, i+1))
			if rapid.Bool().Draw(t, "resize") {
				lists, models = append(lists, lists[from].Resize(i)), append(models, model[:i])
				continue
			}
			model[i] = tensor.Scalar(true)
			lists, models = append(lists, op.Must(lists[from].With(limit.Default, i, model[i]))), append(models, model[:max(i+1, len(models[from]))])
		}
		for version, l := range lists {
			indexed, visited, filled := make(Element, l.Len()), make(Element, l.Len()), 0
			for i := range indexed {
				indexed[i] = l.At(i)
			}
			for i, item := range l.All() {
				visited[i] = item
				filled++
			}
			if !slices.Equal(indexed, models[version]) || !slices.Equal(visited, indexed) || filled != l.Filled() {
				t.Fatalf("version %d differs", version)
			}
		}
	})
}

func TestAppendingSharesAllButOnePath(t *testing.T) {
	l, item := NewList(graph.Desc{}, 0), tensor.Scalar(true)
	for i := range 5000 {
		l = op.Must(l.With(limit.Default, i, item))
	}
	longer := op.Must(l.With(limit.Default, l.Len(), item))
	if longer.root.below[0] != l.root.below[0] || l.At(l.Len()) != nil {
		t.Error("the append copied or changed the list")
	}
}

func TestAListThatIsZeroedAgainAndAgainKeepsOnlyItsLatestShapes(t *testing.T) {
	small := limit.Limits{TensorBytes: 1000}
	first, latest := tensor.Vector[int32](1), tensor.Vector[int32](1, 2)
	l := op.Must(NewList(graph.Desc{}, 0).With(small, 0, first))
	for range 100 {
		l = op.Must(l.With(small, 1, latest)).Zeroed()
	}
	if l.Filled() != 0 || l.Model(0) != first || l.Model(1) != latest || l.like.like != nil {
		t.Errorf("%d items are set, and the shapes are those of %s and %s", l.Filled(), l.Model(0), l.Model(1))
	}
	for i := 2; i < 100; i++ {
		changed, err := l.With(small, i, latest)
		if errors.Is(err, limit.ErrExceeded) {
			return
		}
		l = changed.Zeroed()
	}
	t.Error("the shapes that it keeps passed the limit")
}
