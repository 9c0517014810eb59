// Package wire is what a driver and its workers say to each other.
package wire

import (
	"time"

	"github.com/gerun/gerun/internal/backend"
	"github.com/gerun/gerun/passes"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

// Version changes whenever a message does. A driver and a worker must have the same.
const Version = 1

// Message has one of the requests, or one of the replies, and the data that goes with it.
type Message struct {
	// ID pairs a reply with its request. It is zero in a message that needs no reply.
	ID   uint64 `json:",omitzero"`
	Seat Seat   `json:",omitzero"`

	// From the driver.
	Hello  *Hello  `json:",omitzero"`
	Clock  bool    `json:",omitzero"` // asks for Now
	Offer  *File   `json:",omitzero"` // asks whether the worker Has a file; if not, pieces follow
	Piece  bool    `json:",omitzero"` // Data is the next part of the file on offer
	Open   *Open   `json:",omitzero"`
	Close  bool    `json:",omitzero"` // gives up the seat
	Begin  *Begin  `json:",omitzero"`
	Cancel *uint64 `json:",omitzero"` // a run

	// From any part of a run to another.
	Event *Event `json:",omitzero"`

	// From a worker. A Failure without an ID is why it is leaving.
	Failure     *Failure      `json:",omitzero"`
	Welcome     *Welcome      `json:",omitzero"`
	Now         time.Duration `json:",omitzero"`
	Has         bool          `json:",omitzero"`
	Fingerprint string        `json:",omitzero"`
	Records     []Record      `json:",omitzero"`

	// Generators and Variables are the state that a run starts from, or that it has changed.
	Generators map[string][]byte         `json:",omitzero"`
	Variables  map[string]*tensor.Tensor `json:"-"`
	// Named has a run's feeds, or a program's bound inputs.
	Named map[string]*tensor.Tensor `json:"-"`
	// Values has a run's outputs, or an event's tensor.
	Values []*tensor.Tensor `json:"-"`
	Data   []byte           `json:"-"`
}

// Seat is one device of a team, which is the workers that run a plan together.
type Seat struct {
	Team   uint64
	Device int
}

// Address names an actor in some process.
type Address struct {
	// Node is an IP address and a port.
	Node, Actor string
}

// LeastPatience keeps heartbeats from flooding a connection.
const LeastPatience = 100 * time.Millisecond

// Hello is a driver's first message.
type Hello struct {
	Version int
	Driver  Address
	// Patience is how long either side may be silent.
	Patience time.Duration
}

// Welcome answers Hello.
type Welcome struct {
	Cores, Streams int
	MessageBytes   int64
}

// File is one of a model's files.
type File struct {
	Name string
	// Hash is its SHA-256, in hexadecimal.
	Hash string
	Size int64
}

// Program says how to make a plan.
type Program struct {
	Files  []File
	Recipe backend.Recipe
	Usage  *passes.Usage
	Device streams.DeviceSpec
}

// Open has a worker compile its seat's part of a program. The reply has the plan's Fingerprint.
type Open struct {
	Program Program
	// Team has the worker of each device.
	Team []Address
}

// Begin starts a seat's part of a run. The ids of a team's runs grow.
type Begin struct {
	Run uint64
	// Watch asks for Records.
	Watch bool
}

// Event is one of a plan's events.
type Event struct {
	Run   uint64
	Index int
}

// Record is one call of an actors.Observer. Its times are on its process's clock.
type Record struct {
	Call           Call
	Lane, To       int           `json:",omitzero"`
	Kind, Name, Op string        `json:",omitzero"`
	Start, End     time.Duration `json:",omitzero"`
	FLOPs, Traffic float64       `json:",omitzero"`
	Copied         int64         `json:",omitzero"`
	Event          int           `json:",omitzero"`
}

// Call says which of an observer's functions was called.
type Call uint8

// The functions of an actors.Observer.
const (
	Task Call = iota
	Sent
	Received
	Waited
)
