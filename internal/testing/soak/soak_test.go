package main

import "testing"

func TestShortSoak(t *testing.T) {
	s := soak{goroutines: 64, runs: 2_000, cycles: 30, turns: 100_000, steps: 10_000, digitsFile: "../../../examples/digits/model.pb", out: t.Output()}
	if err := s.run(t.Context()); err != nil {
		t.Fatal(err)
	}
}
