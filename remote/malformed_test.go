package remote_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"testing"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	protoremote "github.com/asynkron/protoactor-go/remote"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/backend"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/passes"
	"github.com/gerun/gerun/remote/internal/node"
	"github.com/gerun/gerun/remote/internal/node/framepb"
	"github.com/gerun/gerun/remote/internal/wire"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

// serving returns a worker's address, and fails the test unless a driver that it serves is undisturbed at the end.
func serving(t *testing.T) string {
	var log logbook
	workers := startWorkers(t, 1, log.option())
	program := compile(t, layers(2, 4), on(t, workers, 1))
	want := op.Must(program.Run(t.Context(), row(4, 1)))
	t.Cleanup(func() {
		expectSame(t, op.Must(program.Run(context.Background(), row(4, 1))), want)
		if compiled, panics := log.count("file=layers.pbtxt"), log.count("panic"); compiled != 1 || panics > 0 {
			t.Errorf("the driver's model was compiled %d times, and there were %d panics", compiled, panics)
		}
	})
	return workers[0]
}

func TestAWorkerSurvivesEveryRPCAndMalformedEnvelope(t *testing.T) {
	address := serving(t)
	connection := op.Must(grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials())))
	defer connection.Close()
	client := protoremote.NewRemotingClient(connection)
	_, listing := client.ListProcesses(t.Context(), &protoremote.ListProcessesRequest{})
	_, diagnosing := client.GetProcessDiagnostics(t.Context(), &protoremote.GetProcessDiagnosticsRequest{})
	if status.Code(listing) != codes.Unimplemented || status.Code(diagnosing) != codes.Unimplemented {
		t.Errorf("got %v and %v", listing, diagnosing)
	}

	batch := func(target string, message proto.Message, change func(*protoremote.MessageBatch, *protoremote.MessageEnvelope)) *protoremote.MessageBatch {
		envelope := &protoremote.MessageEnvelope{MessageData: op.Must(proto.Marshal(message))}
		b := &protoremote.MessageBatch{
			TypeNames: []string{string(proto.MessageName(message))}, Targets: []*actor.PID{actor.NewPID(address, target)}, Envelopes: []*protoremote.MessageEnvelope{envelope},
		}
		if change != nil {
			change(b, envelope)
		}
		return b
	}
	type (
		B = protoremote.MessageBatch
		E = protoremote.MessageEnvelope
	)
	from := func(sender string) func(*B, *E) {
		return func(b *B, e *E) { b.Senders, e.Sender = []*actor.PID{actor.NewPID(sender, "future$1")}, 1 }
	}
	const port = "activator/Remote$x"
	frame := &framepb.Frame{Data: []byte{1}}
	for name, malformed := range map[string]*B{
		"a target out of range":        batch(port, frame, func(_ *B, e *E) { e.Target = 5 }),
		"a negative type":              batch(port, frame, func(_ *B, e *E) { e.TypeId = -1 }),
		"a sender out of range":        batch(port, frame, func(_ *B, e *E) { e.Sender = 1 }),
		"an unknown serializer":        batch(port, frame, func(_ *B, e *E) { e.SerializerId = 9 }),
		"an unknown type":              batch(port, frame, func(b *B, _ *E) { b.TypeNames[0] = "no.Such" }),
		"bytes that are no frame":      batch(port, frame, func(_ *B, e *E) { e.MessageData = []byte{0xff} }),
		"more than gRPC takes":         batch(port, &framepb.Frame{Data: make([]byte, 5<<20)}, nil),
		"a frame for another actor":    batch("EndpointSupervisor", frame, nil),
		"a stop":                       batch("activator", &actor.Stop{}, nil),
		"a poison pill":                batch("activator", &actor.PoisonPill{}, nil),
		"the death of nobody":          batch("activator", &actor.Terminated{}, nil),
		"a spawn of an unknown kind":   batch("activator", &protoremote.ActorPidRequest{Kind: "other"}, from("127.0.0.1:0")),
		"a spawn without a sender":     batch("activator", &protoremote.ActorPidRequest{Kind: "port"}, nil),
		"a spawn from the worker":      batch("activator", &protoremote.ActorPidRequest{Kind: "port"}, from(address)),
		"a spawn from a mere name":     batch("activator", &protoremote.ActorPidRequest{Kind: "port"}, from("nonhost")),
		"a spawn that is not protobuf": batch("activator", &protoremote.ActorPidRequest{}, func(b *B, e *E) { from("127.0.0.1:0")(b, e); e.MessageData = []byte{0xff} }),
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		stream := op.Must(client.Receive(ctx))
		_ = stream.Send(&protoremote.RemoteMessage{}) // what went wrong comes from Recv
		_ = stream.Send(&protoremote.RemoteMessage{MessageType: &protoremote.RemoteMessage_ConnectRequest{}})
		_ = stream.Send(&protoremote.RemoteMessage{MessageType: &protoremote.RemoteMessage_MessageBatch{MessageBatch: malformed}})
		if _, err := stream.Recv(); err == nil || ctx.Err() != nil || status.Code(err) == codes.Internal {
			t.Errorf("%s was not refused: %v", name, err)
		}
		cancel()
	}
}

// visitor is a driver that says whatever a test has it say.
type visitor struct {
	*node.Port
	replies chan *wire.Message
}

func visit(t *testing.T, from *node.Node, worker string) *visitor {
	v := &visitor{replies: make(chan *wire.Message, 100)}
	v.Port = op.Must(from.Connect(t.Context(), worker, time.Minute, func(m *wire.Message) { v.replies <- m }))
	return v
}

// ask returns the failure that the worker replies with, or why it has closed the port.
func (v *visitor) ask(m wire.Message) error {
	m.ID = 1
	op.Check(v.Partner().Send(&m))
	return v.await()
}

func (v *visitor) await() error {
	select {
	case reply := <-v.replies:
		return reply.Failure.Err()
	case <-v.Context().Done():
		return v.Err()
	}
}

func (v *visitor) hello() wire.Message {
	return wire.Message{Hello: &wire.Hello{Version: wire.Version, Driver: v.Address(), Patience: time.Minute}}
}

func TestAWorkerSurvivesMalformedMessages(t *testing.T) {
	address := serving(t)
	from := op.Must(node.Start(node.Config{Listen: netip.MustParseAddrPort("127.0.0.1:0"), MessageBytes: 1 << 20}))
	defer from.Close()
	content := op.Must(os.ReadFile(small))
	file := wire.File{Name: "small.pbtxt", Hash: fmt.Sprintf("%x", sha256.Sum256(content)), Size: int64(len(content))}
	offer, piece := wire.Message{Offer: &file}, wire.Message{Piece: true, Data: content}
	open := func(change func(*wire.Open)) wire.Message {
		o := &wire.Open{Team: make([]wire.Address, 1), Program: wire.Program{Files: []wire.File{file}, Recipe: backend.Recipe{File: file.Name, Outputs: []string{"y"}}}}
		change(o)
		return wire.Message{Open: o}
	}
	opened := open(func(*wire.Open) {})
	begin := func(run uint64, x *tensor.Tensor) wire.Message {
		return wire.Message{Begin: &wire.Begin{Run: run}, Named: gerun.Feeds{"x": x}}
	}
	x := op.Must(tensor.New(tensor.Float32, 1, 2))
	first := visit(t, from, address)
	op.Check(first.ask(first.hello()))
	op.Check(first.ask(offer))
	op.Check(first.ask(piece))

	for words, messages := range map[string][]wire.Message{
		"no seat":             {begin(1, x)},
		"asks for nothing":    {offer, {}},
		"out of turn":         {offer, opened, begin(2, x), begin(2, x)},
		"has come out of":     {offer, piece},
		"bytes in the worker": {{Offer: &wire.File{Size: -1}}},
		"longer than":         {{Offer: &wire.File{Size: 1}}, piece},
		"has changed":         {{Offer: &wire.File{Size: file.Size}}, piece},
		"come out of turn":    {offer, open(func(o *wire.Open) { o.Program.Files[0].Hash = "other" })},
		"does not exist":      {offer, open(func(o *wire.Open) { o.Program.Recipe.File = "remote_test.go" })},
		"must be from":        {offer, open(func(o *wire.Open) { o.Program.Device.Devices = -1 })},
		"cannot be 1 devices": {offer, open(func(o *wire.Open) { o.Team = nil })},
		"not an ip:port":      {offer, open(func(o *wire.Open) { o.Team, o.Program.Device = make([]wire.Address, 2), streams.DeviceSpec{Devices: 2} })},
		"graph's inputs":      {offer, open(func(o *wire.Open) { o.Program.Usage = &passes.Usage{Batched: []string{"other"}} })},
		"must be float32":     {offer, opened, begin(1, tensor.Scalar("text"))},
		"generator":           {offer, opened, {Begin: &wire.Begin{Run: 1}, Generators: map[string][]byte{"g": {1}}}},
	} {
		v := visit(t, from, address)
		err := v.ask(v.hello())
		for _, m := range messages {
			op.Check(err)
			err = v.ask(m)
		}
		gt.ExpectError(t, err, words)
		v.Close(err)
	}

	old := visit(t, from, address)
	greeting := old.hello()
	greeting.Hello.Version = 0
	gt.ExpectError(t, old.ask(greeting), "version")

	random := rand.New(rand.NewPCG(1, 2))
	whole := bytes.Join(op.Must(wire.Encode(new(begin(1, x)))), nil)
	for range 20 {
		v := visit(t, from, address)
		op.Check(v.ask(v.hello()))
		v.Partner().SendEncoded(wire.Encoded{whole[:1+random.IntN(len(whole)-1)]})
		gt.ExpectError(t, v.await(), "malformed")
	}
}
