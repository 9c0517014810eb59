package plan

import (
	"context"
	"slices"

	"github.com/gerun/gerun/tensor"
)

// A plan can run in several processes. Each has one part of it: the streams of one device, or those of the host.
// Loops and merges stay on one device, so only events pass between the parts, and each at most once in a run.

// HostPart has the streams that read iterators and that end a run when the data does.
const HostPart = -1

// Part is the stream's device, or HostPart.
func (s *Stream) Part() int {
	if s.Kind == FetchStream || s.Kind == EndStream {
		return HostPart
	}
	return s.Device
}

// EndsOf returns the parts that send and receive an event.
func (p *Plan) EndsOf(event int) (from, to int) {
	return p.Streams[p.Events[event].From].Part(), p.Streams[p.Events[event].To].Part()
}

// Leads reports whether a chain of events goes from one part to another.
func (p *Plan) Leads(from, to int) bool {
	reached := []int{from}
	for i := 0; i < len(reached); i++ {
		for event := range p.Events {
			if sender, receiver := p.EndsOf(event); sender == reached[i] && !slices.Contains(reached, receiver) {
				reached = append(reached, receiver)
			}
		}
	}
	return slices.Contains(reached, to)
}

// Only returns one part of the plan. The other streams are Far: they keep their indexes, but no tasks and no weights.
// The host's part still checks every feed. The others need only those that they read.
func (p *Plan) Only(part int) *Plan {
	only := *p
	only.Streams, only.Inputs = slices.Clone(p.Streams), slices.Clone(p.Inputs)
	for i, s := range p.Streams {
		if s.Part() != part {
			only.Streams[i] = &Stream{Name: s.Name, Kind: s.Kind, Device: s.Device, Peer: s.Peer, Far: true}
		}
	}
	if part != HostPart {
		only.Ends = false
		for i, read := range only.ReadInputs() {
			only.Inputs[i].Optional = only.Inputs[i].Optional || !read
		}
	}
	return &only
}

// ReadInputs says which inputs some task reads. One that comes through an iterator is only checked.
func (p *Plan) ReadInputs() []bool {
	read := make([]bool, len(p.Inputs))
	for _, s := range p.Streams {
		for i := range s.Tasks {
			if task := &s.Tasks[i]; task.Kind == Feed {
				read[task.Index] = true
			}
		}
	}
	return read
}

// Exchange joins the run of one part to the runs of the others.
type Exchange struct {
	// Send takes an event to its Far stream, and must not block. The tensor is valid only during the call.
	Send func(Crossing) error
	// Arrivals are the events from Far streams. Their tensors belong to no pool.
	Arrivals <-chan Crossing
}

// Crossing is an event between two parts.
type Crossing struct {
	Event  int
	Tensor *tensor.Tensor
}

type exchangeKey struct{}

// WithExchange returns the context for the run of a part.
func WithExchange(ctx context.Context, x Exchange) context.Context {
	return context.WithValue(ctx, exchangeKey{}, x)
}

// ExchangeOf returns what WithExchange was given.
func ExchangeOf(ctx context.Context) Exchange {
	x, _ := ctx.Value(exchangeKey{}).(Exchange)
	return x
}

type packingKey struct{}

// PackingOnly returns a context in which streams.Build packs the weights of only some nodes, which go by their names.
// The plan's streams and events are the same as with all.
func PackingOnly(ctx context.Context, packs func(node string) bool) context.Context {
	return context.WithValue(ctx, packingKey{}, packs)
}

// Packs reports whether a node's weights are to be packed.
func Packs(ctx context.Context, node string) bool {
	packs, chosen := ctx.Value(packingKey{}).(func(string) bool)
	return !chosen || packs(node)
}
