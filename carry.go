package gerun

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

// Carry makes a session feed one of the program's outputs to an input at its next run, unless that run feeds it.
// A feed that equals the one of the run before is the start value given again, and does not count: use [Session.Reset] to go back to it.
// The first run takes the input from its feeds, or as zeros if its shape is fixed.
func Carry(output, input string) Option { return func(s *settings) { s.carried[input] = output } }

// CarryState is [Carry] for state that the caller does not need to see, such as a key-value cache. The state stays in
// the session: it is computed whatever [Outputs] names, and is not among the results.
//
// A * in outputs matches any text in the names of the model's outputs, and the * in inputs stands for that text, as in
// CarryState("present.*", "past_key_values.*").
//
// An input that the first run does not feed starts as zeros, or empty if it has a free dimension after the first.
// A free first dimension is then the batch, which is the first dimension of the first input that is fed.
func CarryState(outputs, inputs string) Option {
	return func(s *settings) { s.states = append(s.states, statePattern{outputs, inputs}) }
}

type statePattern struct{ outputs, inputs string }

// inputFor returns the input that an output is carried to, if the pattern matches it.
func (p statePattern) inputFor(output string) (string, bool) {
	prefix, suffix, wild := strings.Cut(p.outputs, "*")
	if !wild {
		return p.inputs, output == p.outputs
	}
	rest, begins := strings.CutPrefix(output, prefix)
	text, ends := strings.CutSuffix(rest, suffix)
	return strings.Replace(p.inputs, "*", text, 1), begins && ends
}

// addStates turns the patterns into carries, and puts their outputs after those that are returned.
func (s *settings) addStates(declared []string) error {
	var states []string
	for _, pattern := range s.states {
		stars := strings.Count(pattern.outputs, "*")
		if stars > 1 || stars != strings.Count(pattern.inputs, "*") {
			return fmt.Errorf("cannot carry %q to %q: both must have one *, or neither any", pattern.outputs, pattern.inputs)
		}
		names, before := slices.Concat(declared, s.passes.Outputs), len(states)
		if stars == 0 {
			names = []string{pattern.outputs}
		}
		for _, output := range names {
			if input, matches := pattern.inputFor(output); matches {
				s.carried[input], states = output, append(states, output)
			}
		}
		if len(states) == before {
			return fmt.Errorf("cannot carry %q: it matches none of the outputs %q", pattern.outputs, declared)
		}
	}
	slices.Sort(states)
	states = slices.Compact(states)
	returned := slices.DeleteFunc(slices.Clone(s.passes.Outputs), func(name string) bool { return slices.Contains(states, name) })
	s.passes.Outputs, s.unreturned = append(returned, states...), len(states)
	return nil
}

// carry feeds an output, by its index, to an input.
type carry struct {
	output   int
	input    string
	desc     graph.Desc
	returned bool
	grows    bool // in place
}

// planCarries finds the carries in the main plan, and takes the outputs that are not returned off the results.
func (p *Program) planCarries(s *settings) error {
	outputs := p.outputNames
	p.outputNames = outputs[:len(outputs)-s.unreturned]
	for _, input := range slices.Sorted(maps.Keys(s.carried)) {
		c := carry{input: p.inputNames[input], output: slices.Index(outputs, s.carried[input])}
		at := slices.IndexFunc(p.main.plan.Inputs, func(in streams.Input) bool { return in.Name == c.input })
		switch {
		case c.output < 0:
			return fmt.Errorf("cannot carry %q: it is not one of the outputs %q", s.carried[input], outputs)
		case at < 0:
			return fmt.Errorf("cannot carry to %q: it is not an input that the outputs need", input)
		}
		c.desc, c.returned = p.main.plan.Inputs[at].Desc, c.output < len(p.outputNames)
		grown, isCache := p.main.caches[c.input]
		c.grows = isCache && grown == c.output
		p.carries = append(p.carries, c)
	}
	return nil
}

// feedCarried adds the carried tensors that a run's feeds lack.
func (s *Session) feedCarried(feeds Feeds) (err error) {
	batch := s.program.batchSize(feeds)
	for _, c := range s.program.carries {
		if c.returned && sameValue(feeds[c.input], s.lastFed[c.input]) {
			delete(feeds, c.input)
		}
		t := cmp.Or(feeds[c.input], s.carried[c.input])
		if t == nil {
			t, err = c.start(batch, s.program.limits)
			if err != nil {
				return err
			}
		}
		feeds[c.input] = t
		if t != nil && c.grows && s.program.device.Spec().Devices == 1 {
			feeds[c.input] = memory.WithRoom(t)
		}
	}
	return nil
}

// noteFed remembers what a step was fed for the inputs of Carry. A caller may give the start value with every run.
func (s *Session) noteFed(given Feeds) {
	if !slices.ContainsFunc(s.program.carries, func(c carry) bool { return c.returned }) {
		return
	}
	fed := Feeds{}
	for name, t := range given {
		input := s.program.inputNames[name]
		if t == nil || !slices.ContainsFunc(s.program.carries, func(c carry) bool { return c.returned && c.input == input }) {
			continue
		}
		fed[input] = s.lastFed[input]
		if !sameValue(t, fed[input]) {
			fed[input] = t.Clone()
		}
	}
	s.lastFed = fed
}

func sameValue(a, b *tensor.Tensor) bool {
	if a == nil || b == nil || a.DType() != b.DType() || !a.Shape().Equal(b.Shape()) {
		return false
	}
	textsOfA, _ := tensor.Data[string](a) // nil for numbers, as Bytes is for strings
	textsOfB, _ := tensor.Data[string](b)
	return a.DType() != tensor.Opaque && slices.Equal(textsOfA, textsOfB) && bytes.Equal(a.Bytes(), b.Bytes())
}

// batchSize is the first dimension of the first input that is fed and has one.
func (p *Program) batchSize(feeds Feeds) int {
	for _, input := range p.main.plan.Inputs {
		if t := feeds[input.Name]; t != nil && t.Rank() > 0 {
			return t.Shape()[0]
		}
	}
	return 1
}

// start returns the zeros that stand for a state that is not fed, or nil if their shape is not known.
func (c carry) start(batch int, limits limit.Limits) (*tensor.Tensor, error) {
	shape := slices.Clone(c.desc.Shape)
	if !c.desc.Static() {
		if c.returned || !c.desc.Ranked || !slices.Contains(shape[1:], -1) {
			return nil, nil //nolint:nilnil // The run then says that the input needs a value.
		}
		if shape[0] < 0 {
			shape[0] = batch
		}
		for axis, dim := range shape {
			shape[axis] = max(dim, 0)
		}
	}
	return memory.NewCache(nil, limits).Alloc(c.desc.DType, shape)
}

// keepCarried keeps a step's carried outputs for the next, and returns the results.
func (s *Session) keepCarried(outputs []*tensor.Tensor) Results {
	p := s.program
	for _, c := range p.carries {
		if s.carried == nil {
			s.carried = Feeds{}
		}
		// The caller may change what it is given, so it shares nothing with the session.
		switch t := outputs[c.output]; {
		case !c.returned:
			s.carried[c.input] = t
		case memory.HasRoom(t):
			s.carried[c.input], outputs[c.output] = t, t.Clone()
		default:
			s.carried[c.input] = t.Clone()
		}
	}
	return Results{p.outputNames, outputs[:len(p.outputNames)]}
}

// withoutCarried returns the feeds for the steps after the first of a series, in which the carried inputs go on by themselves.
func (p *Program) withoutCarried(feeds Feeds) Feeds {
	if len(p.carries) == 0 {
		return feeds
	}
	later := maps.Clone(feeds)
	maps.DeleteFunc(later, func(name string, _ *tensor.Tensor) bool {
		return slices.ContainsFunc(p.carries, func(c carry) bool { return c.input == p.inputNames[name] })
	})
	return later
}
