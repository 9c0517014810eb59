package feed

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/tensor"
)

// farAhead reads all its batches on another goroutine before it answers one, and fails those with a zero.
func farAhead(_ context.Context, batches iter.Seq2[gerun.Feeds, error]) iter.Seq2[gerun.Results, error] {
	return func(yield func(gerun.Results, error) bool) {
		read := make(chan []error)
		go func() {
			var answers []error
			for feeds, err := range batches {
				if values, _ := tensor.Data[int32](feeds["n"]); slices.Contains(values, 0) {
					err = &gerun.NodeError{Err: errors.New("zero")}
				}
				answers = append(answers, err)
			}
			read <- answers
		}()
		for _, err := range <-read {
			if !yield(gerun.Results{}, err) {
				return
			}
		}
	}
}

func TestOutcomesKeepTheirOrderWhenTheModelReadsAhead(t *testing.T) {
	b := &Batcher{Inputs: []gerun.Input{{Name: "n", Desc: graph.Describe(tensor.Int32, -1)}}, Size: 2}
	batches, err := b.Records(t.Context(), JSONLines(strings.NewReader("1\n2\n0\n4\nx\n6\n")), Schema{Inputs: b.Inputs})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for outcome, err := range b.Run(t.Context(), farAhead, batches) {
		if bad, ok := errors.AsType[*RowError](err); ok {
			got = append(got, bad.Place)
		} else {
			got = append(got, fmt.Sprint(outcome.Feeds["n"].Sample(2), outcome.End))
		}
	}
	if want := []string{"[1 2]2", "line 3", "[4]4", "line 5", "[6]6"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
