package wire

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func sample() *Message {
	list := op.Must(state.NewList(graph.Describe(tensor.Int32, -1), 3).With(limit.Default, 1, tensor.Vector[int32](7, 8)))
	return &Message{
		ID: 5, Begin: &Begin{Run: 9}, Data: []byte("data"),
		Values:    []*tensor.Tensor{nil, state.Handle(list), tensor.Scalar(float32(math.Inf(-1)))},
		Named:     map[string]*tensor.Tensor{"texts": tensor.Vector("", "a\x00\xff"), "none": op.Must(tensor.New(tensor.Float16, 2, 0))},
		Variables: map[string]*tensor.Tensor{"flags": tensor.Vector(true, false), "z": tensor.Scalar(complex(1.0, 2.0))},
	}
}

func TestAMessageComesBackAsItWas(t *testing.T) {
	sent := sample()
	sent.Named["large"] = op.Must(tensor.Wrap(slices.Repeat([]int64{1, -2, 3}, PieceBytes), 3, PieceBytes))
	encoded := op.Must(Encode(sent))
	if slices.ContainsFunc(encoded, func(piece []byte) bool { return len(piece) > PieceBytes }) {
		t.Error("a piece is too long")
	}
	got := op.Must(Decode(encoded))
	if got.ID != 5 || got.Begin.Run != 9 || string(got.Data) != "data" || got.Values[0] != nil {
		t.Errorf("got %+v", got)
	}
	opstest.Equal(t, got.Values[2], sent.Values[2])
	for name, want := range sent.Named {
		opstest.Equal(t, got.Named[name], want)
	}
	for name, want := range sent.Variables {
		opstest.Equal(t, got.Variables[name], want)
	}
	list := op.Must(state.Behind[state.List](got.Values[1], "a list"))
	if list.Len() != 3 || list.Filled() != 1 || list.Item.String() != "int32[?]" {
		t.Errorf("got a list of %d %s, of which %d are set", list.Len(), list.Item, list.Filled())
	}
	opstest.Equal(t, list.At(1), tensor.Vector[int32](7, 8))
}

func TestAHandleCannotBeSent(t *testing.T) {
	if _, err := Encode(&Message{Values: []*tensor.Tensor{state.ConstantVariable("v", nil)}}); !errors.Is(err, errHandle) {
		t.Errorf("got %v", err)
	}
}

func TestAMessageThatIsCutShortOrGoesOnIsRefused(t *testing.T) {
	whole := bytes.Join(op.Must(Encode(sample())), nil)
	for length := range len(whole) + 2 {
		if _, err := Decode(Encoded{append(slices.Clone(whole), 0)[:length]}); (err == nil) != (length == len(whole)) {
			t.Errorf("%d of %d bytes gave %v", length, len(whole), err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(bytes.Join(op.Must(Encode(sample())), nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := Decode(Encoded{data})
		if err != nil {
			return
		}
		if _, err := Decode(op.Must(Encode(m))); err != nil {
			t.Errorf("what was read cannot be sent on: %v", err)
		}
	})
}

func TestAFailureKeepsItsTextAndItsKinds(t *testing.T) {
	node := &gerun.NodeError{Node: "n", Op: "Gather", Inputs: []string{"x is int32[]"}, Err: errors.Join(runenv.Misfit("too far"), gerun.ErrLimit)}
	sent := fmt.Errorf("step 1: %w", node)
	got := op.Must(Decode(op.Must(Encode(&Message{Failure: FailureOf(sent)})))).Failure.Err()
	gotNode, _ := errors.AsType[*gerun.NodeError](got)
	if got.Error() != sent.Error() || gotNode == nil || gotNode.Error() != node.Error() {
		t.Errorf("got %q with %v", got, gotNode)
	}
	if !errors.Is(got, gerun.ErrLimit) || errors.Is(got, gerun.ErrInput) || !errors.As(got, new(*runenv.MisfitError)) {
		t.Errorf("%v is of the wrong kinds", got)
	}
}
