package state

import (
	"strings"
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got error %v, want one with %q", err, word)
		}
	}
}

func TestVariableCopiesOnlyWhileItsValueIsShared(t *testing.T) {
	store, initial := new(runenv.Store), tensor.Scalar[int32](1)
	op.Check(SetVariable(store, "v", initial))
	v := runenv.Find[Variable](store, "v")
	increment := func() (written *tensor.Tensor) {
		op.Check(Update([]*Variable{v}, func(values []*tensor.Tensor) {
			written = values[0]
			op.Values[int32](written)[0]++
		}))
		return written
	}
	if Variables(store)["v"] != initial {
		t.Error("the first value was copied before any write")
	}
	if first := increment(); first == initial || increment() != first {
		t.Error("want one copy, and then writes in place")
	}
	var held *tensor.Tensor
	snapshot := Variables(store)["v"]
	op.Check(v.Read(func(value *tensor.Tensor) { held = memory.Retain(value) }))
	increment()
	op.Check(v.Assign(memory.Borrow(tensor.Scalar[int32](9))))
	for i, want := range []int32{1, 3, 3, 9} {
		if got := op.Value[int32]([]*tensor.Tensor{initial, snapshot, held, Variables(store)["v"]}[i]); got != want {
			t.Errorf("value %d is %d, want %d", i, got, want)
		}
	}
}

func TestVariableErrors(t *testing.T) {
	store := new(runenv.Store)
	v := op.Must(Behind[Variable](op.Must(DeclareVariable(store, "gain", graph.Describe(tensor.Float32, 2))), "a variable"))
	wantError(t, v.Read(nil), `"gain"`, "not initialised")
	wantError(t, Update([]*Variable{v}, nil), `"gain"`, "not initialised")
	wantError(t, Update([]*Variable{v, v}, nil), "twice")
	wantError(t, v.Assign(tensor.Scalar[float32](1)), `"gain"`, "float32[2]")
	if len(Variables(store)) != 0 {
		t.Error("an unset variable is listed")
	}
	op.Check(SetVariable(store, "loaded", tensor.Scalar("text")))
	_, err := DeclareVariable(store, "loaded", graph.Describe(tensor.Float32))
	wantError(t, err, `"loaded"`, "cannot hold string")
}
